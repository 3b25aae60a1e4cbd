"""`python -m experiments.decoding_study MODEL PAIRS OUT` measures guarded decoding's parts, and its
curve of diversity."""

import dataclasses
import functools
import sys
from pathlib import Path
from typing import Any

from paraphrase_rl import files, runs
from paraphrase_rl.generation import evaluation
from paraphrase_rl.generation.predictor import Options, Predictor
from paraphrase_rl.generation.scoring import Resources
from paraphrase_rl.generation.selection import Recipe
from paraphrase_rl.storage import store

_METRICS = ("bleu2", "rouge1", "bleu_ori1", "bleu_ori4", "ibleu", "copy_rate")


class _Remembering:
    """Decodes a source once for each kind of search, since most rows only rerank."""

    def __init__(self, searcher: Any) -> None:
        self._searcher = searcher
        self._found: dict[Any, Any] = {}

    def __call__(self, sources: Any, how: Any, seed: int, *steering: Any) -> Any:
        if any((how, source.text) not in self._found for source in sources):
            found = self._searcher(sources, how, seed, *steering)
            self._found |= {(how, s.text): own for s, own in zip(sources, found, strict=True)}
        return [self._found[how, source.text] for source in sources]


def remembering(stored: store.Stored) -> Predictor:
    predictor: Any = Predictor(stored)
    remembering = _Remembering(predictor.searcher("float32"))
    predictor.searcher = lambda precision: remembering
    return predictor


def main(model: str, path: str, out: str) -> None:
    stored = store.Stored.open(model, "generation")
    predictor, pairs = remembering(stored), runs.test_pairs(stored, path)
    judge, usual = runs.load_judge(stored.config.decode.detector), Recipe()

    @functools.cache
    def scores(options: Options, recipe: Recipe = usual, judged: bool = True) -> Any:
        predictor.recipe = recipe
        resources = Resources(meteor=False)
        return evaluation.evaluate(predictor, pairs, options, resources, judge if judged else None)

    recipes = {
        "guarded": scores(Options()),
        "without minimum Bayes risk": scores(Options(), dataclasses.replace(usual, consensus=0)),
        "without fidelity": scores(Options(), dataclasses.replace(usual, fidelity=0)),
        "without the charge for odd phrases": scores(
            Options(), dataclasses.replace(usual, unattested=0)
        ),
        "without the detector": scores(Options(), judged=False),
        "with diverse beams": scores(Options(), dataclasses.replace(usual, sibling_penalty=0.3)),
        "a plain beam of 5": scores(Options("beam")),
    }
    curve = {str(d): scores(Options(diversity=d)) for d in (0, 0.25, 0.5, 0.75, 1)}
    results: dict[str, Any] = {
        part: {name: {key: own.scores[key] for key in _METRICS} for name, own in rows.items()}
        for part, rows in (("recipes", recipes), ("diversity", curve))
    }
    copy = recipes["guarded"].scores["baselines"]["copy"]
    files.write_json(Path(out), results | {"copy": copy, "pairs": len(pairs)})


if __name__ == "__main__":
    main(*sys.argv[1:])
