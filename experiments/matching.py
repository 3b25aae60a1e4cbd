"""`match` with five entries for each of CLINC150's intents, beside its embedder alone.

    python -m experiments.matching DATA [--tune]

A question is right if its best match has its intent. `--tune` reads the validation questions, with
other entries, and compares settings of the weights.
"""

import argparse
import itertools
import random
from pathlib import Path
from typing import Any

import numpy as np

from experiments import results
from experiments.detector_mix import Utterances, unseen_intents, utterances
from paraphrase_rl import Detector, runs
from paraphrase_rl.configs.base import EMBEDDER
from paraphrase_rl.judges.similarity import SentenceEmbedder
from paraphrase_rl.retrieval.matching import Matcher, Weights

ENTRIES, THRESHOLD = 5, 0.5


def _entries(rows: Utterances, seed: int) -> Utterances:
    rng, intents = random.Random(seed), sorted({intent for _, intent in rows})
    return [row for i in intents for row in rng.sample([r for r in rows if r[1] == i], ENTRIES)]


def _summary(right: np.ndarray, scores: np.ndarray, asked: Utterances, least: float) -> Any:
    inside = np.array([intent != "oos" for _, intent in asked])
    unseen = unseen_intents([row for row in asked if row[1] != "oos"])
    new = np.array([intent in unseen for _, intent in asked])
    shares = {
        "right": right[inside],
        "right_unseen_intents": right[new],
        "right_at_threshold": (right & (scores >= least))[inside],
        "in_scope_rejected": (scores < least)[inside],
        "out_of_scope_rejected": (scores < least)[~inside],
    }
    return {name: 100 * float(own.mean()) for name, own in shares.items()}


def tune(entries: Utterances, asked: Utterances) -> None:
    judge = runs.load_judge("general-detector")
    assert judge
    matcher = Matcher([text for text, _ in entries], SentenceEmbedder(EMBEDDER), judge)
    found, evidence = matcher.evidence([text for text, _ in asked], 1)
    right = np.array([i for _, i in entries])[found] == np.array([[i] for _, i in asked])
    total = Weights().cosine + Weights().neighbourhood
    for near, detector, bias in itertools.product((0, 4, 6, 8), (0, 0.1, 0.2, 0.4), (-5, -6)):
        odds = evidence @ (weights := Weights(total - near, near, detector, bias))
        best = right[np.arange(len(asked)), odds.argmax(1)]
        print(*weights, *(f"{v:.1f}" for v in _summary(best, odds.max(1), asked, 0).values()))


def measure(entries: Utterances, asked: Utterances) -> dict[str, Any]:
    """The embedder's threshold is set to reject as many in-scope questions as `match` does."""
    (listed, intents), (texts, truth) = (zip(*rows, strict=True) for rows in (entries, asked))
    best = [own.matches[0] for own in Detector.load().match(texts, listed, 1, threshold=0)]
    right = np.array([intents[int(own.id) - 1] for own in best]) == truth
    ours = _summary(right, np.array([own.score for own in best]), asked, THRESHOLD)
    embed = SentenceEmbedder(EMBEDDER)
    cosines = embed(texts) @ embed(listed).T
    least = np.percentile(cosines.max(1)[np.array(truth) != "oos"], ours["in_scope_rejected"])
    alone = _summary(np.array(intents)[cosines.argmax(1)] == truth, cosines.max(1), asked, least)
    return {"match": ours, "embedder": alone, "entries": len(entries), "questions": len(asked)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tune", action="store_true")
    args = parser.parse_args()
    train, valid, test, outside = (
        utterances(args.data / f"intents/clinc150-{name}.tsv")
        for name in ("train", "valid", "test", "out-of-scope")
    )
    if args.tune:
        tune(_entries(train, 1), valid[::2] + outside[:200])
    else:
        print(
            results.stamped(
                measure(_entries(train, 0), test + outside[200:]), "experiments.matching"
            )
        )


if __name__ == "__main__":
    main()
