"""Times `mine` on Quora's questions, and scores its clusters on the labelled test pairs.

With the default detector the list has 20,000 questions, none of which it was trained on. With
`--quick`, english-detector gets 100,000, most of which it was.
"""

import argparse
import itertools
import json
import tempfile
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import commands
from paraphrase_rl import files, read_pairs
from paraphrase_rl.configs.base import EMBEDDER
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.text.tokens import wording


def _scores(pairs: Sequence[Pair], together: Sequence[bool]) -> dict[str, Any]:
    found = [pair.label for pair, own in zip(pairs, together, strict=True) if own]
    right, wanted = found.count("P"), sum(pair.label == "P" for pair in pairs)
    return {
        "precision": 100 * right / len(found) if found else None,
        "recall": 100 * right / wanted,
        "f1": 200 * right / (len(found) + wanted),
    }


def _of_clusters(pairs: Sequence[Pair], cluster: Mapping[str, Hashable]) -> dict[str, Any]:
    """A pair counts as found if its two sentences share a cluster."""
    return _scores(pairs, [cluster.get(p.first, p.first) == cluster.get(p.second) for p in pairs])


def _embedder_alone(pairs: Sequence[Pair]) -> dict[str, Any]:
    """At its best threshold on these very pairs, and with no limit on a sentence's neighbours."""
    from paraphrase_rl.judges.similarity import SentenceEmbedder

    cosines = SentenceEmbedder(EMBEDDER).cosines([pair[:2] for pair in pairs])
    each = (_scores(pairs, list(cosines >= t)) | {"threshold": t} for t in np.arange(50, 100) / 100)
    return max(each, key=lambda scores: scores["f1"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds qqp/")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    model, count = ("english-detector", 100_000) if args.quick else ("general-detector", 20_000)
    test, *others = (read_pairs(args.data / f"qqp/{s}.tsv") for s in ("test", "valid", "train"))
    if not args.quick:
        from paraphrase_rl.storage import store

        seen = set(store.read_array(store.Stored.open(model).path / store.SEEN).tolist())
        test, *others = (
            [pair for pair in pairs if seen.isdisjoint(store.sentence_hashes(pair[:2]).tolist())]
            for pairs in (test, *others[:1])
        )
    every = dict.fromkeys(text for pair in itertools.chain(test, *others) for text in pair[:2])
    sentences = sorted(itertools.islice(every, count))
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as out:
        files.write_text(path := Path(folder) / "questions.txt", "\n".join(sentences))
        cost = commands.measure("mine", "--json", f"--model={model}", f"--input={path}", stdout=out)
        out.seek(0)
        clusters = json.load(out)["clusters"]
    numbers = {item["text"]: i for i, cluster in enumerate(clusters) for item in cluster}
    results = {
        "sentences": len(sentences),
        **cost,
        "clusters": len(clusters),
        "largest": len(clusters[0]),
        "pairs": len(test),
        **_of_clusters(test, numbers),
        "baselines": {
            "same_wording": _of_clusters(test, {text: wording(text) for text in sentences}),
            "one_cluster": _of_clusters(test, dict.fromkeys(sentences, 0)),
            **({} if args.quick else {"embedder": _embedder_alone(test)}),
        },
    }
    files.write_json(args.out, results)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
