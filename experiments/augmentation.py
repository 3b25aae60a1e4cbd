"""`python -m experiments.augmentation DATA RUNS`: whether `augment` helps an intent classifier.

To suit a CPU, it takes at most 20 of a corpus's intents, and makes all five draws from 20 examples
of each. The paraphrases are kept in RUNS, so a stopped run goes on.
"""

import functools
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from experiments import results
from paraphrase_rl import Paraphraser, checksums
from paraphrase_rl.configs.base import EMBEDDER
from paraphrase_rl.data_prep import examples as example_files
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.examples import Example
from paraphrase_rl.editing import augmenting
from paraphrase_rl.editing.journal import Journal
from paraphrase_rl.generation.predictor import Options
from paraphrase_rl.judges.similarity import SentenceEmbedder
from paraphrase_rl.storage import store
from paraphrase_rl.text.protection import Protected

_TESTS = {"clinc150": "test", "snips": "valid"}
_INTENTS, _POOL, _DRAWS, _SIZES, _NEW = 20, 20, 5, (3, 10), 3
_CLASSIFIER_ENCODER = "sentence-transformers/all-MiniLM-L12-v2"  # Not the one that `augment` uses.


def _edited(text: str, rng: random.Random) -> str:
    """With a random word deleted, doubled elsewhere or swapped, once for each ten words."""
    words = text.split()
    for _ in range(max(1, round(len(words) / 10))):
        i, j, edit = rng.randrange(len(words)), rng.randrange(len(words)), rng.randrange(3)
        if edit == 0 and len(words) > 1:
            del words[i]
        elif edit == 1:
            words.insert(j, words[i])
        else:
            words[i], words[j] = words[j], words[i]
    return " ".join(words)


def _plain(examples: Sequence[Example]) -> list[Example]:
    return [Example(Protected(own.text).plain, own.label) for own in examples]


def _accuracy(features: Any, train: Sequence[Example], test: Sequence[Example]) -> float:
    model = make_pipeline(features, LogisticRegression(C=10, max_iter=2000))
    return 100 * model.fit(*zip(*train, strict=True)).score(*zip(*test, strict=True))


def _pools(examples: Sequence[Example]) -> list[list[Example]]:
    rng, labels = random.Random(0), sorted({own.label for own in examples})
    return [
        rng.sample([own for own in dict.fromkeys(examples) if own.label == label], _POOL)
        for label in rng.sample(labels, min(_INTENTS, len(labels)))
    ]


def _remembered(embed: SentenceEmbedder) -> Callable[[Sequence[str]], list[Any]]:
    known: dict[str, Any] = {}

    def vectors(texts: Sequence[str]) -> list[Any]:
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, embed(new), strict=True))
        return [known[text] for text in texts]

    return vectors


def main(data: str, runs: str) -> None:
    model, embed = Paraphraser.load(), SentenceEmbedder(EMBEDDER)
    paraphrase = model._guarded(_NEW + 1, Options.diversity, (), ())  # As `augment` asks.
    weights = checksums.of(model._predictor.stored.path / store.WEIGHTS)
    journal = Journal(Path(runs) / "augmentation", weights, paraphrase)
    features = {
        "tf-idf": functools.partial(TfidfVectorizer, ngram_range=(1, 2), sublinear_tf=True),
        "embeddings": functools.partial(
            FunctionTransformer, _remembered(SentenceEmbedder(_CLASSIFIER_ENCODER))
        ),
    }
    rows: dict[tuple[str, int, str], dict[str, list[float]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for corpus, held_out in _TESTS.items():
        train, test = (
            example_files.read(f"{data}/intents/{corpus}-{part}.tsv", ReadOptions()).examples
            for part in ("train", held_out)
        )
        pools = _pools(train)
        test = _plain([own for own in test if any(own.label == p[0].label for p in pools)])
        journal([own.text for pool in pools for own in pool])
        for size in _SIZES:
            for rng in map(random.Random, range(_DRAWS)):
                drawn = [own for pool in pools for own in rng.sample(pool, size)]
                added = zip(drawn, augmenting.choose(drawn, journal, embed, _NEW)[0], strict=True)
                plain = _plain(drawn)
                more = {
                    "none": [],
                    "copies": plain * _NEW,
                    "random edits": [Example(_edited(t, rng), label) for t, label in plain * _NEW],
                    "ours": _plain([Example(t, own.label) for own, texts in added for t in texts]),
                }
                for kind, make in features.items():
                    for name, new in more.items():
                        rows[corpus, size, kind][name].append(_accuracy(make(), plain + new, test))
    table = [
        {"corpus": corpus, "examples": size, "classifier": kind, "accuracy": own}
        for (corpus, size, kind), own in rows.items()
    ]
    print(results.stamped({"rows": table}, "experiments/general.sh augmentation"))


if __name__ == "__main__":
    main(*sys.argv[1:])
