"""`evaluate` and `compare`."""

import os
from typing import Any, TypedDict, Unpack

from paraphrase_rl import runs
from paraphrase_rl.api.host import logging_untouched
from paraphrase_rl.api.inputs import model_name
from paraphrase_rl.api.pairs import Pairs, checked_pairs
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation.predictor import Options
from paraphrase_rl.generation.scoring import Resources
from paraphrase_rl.metrics.evaluation import Evaluation
from paraphrase_rl.storage import store
from paraphrase_rl.studies import summary

Model = str | os.PathLike[str]


class How(TypedDict, total=False):
    """The flags of the command `evaluate`."""

    decode: str
    diversity: float
    seed: int
    detector: str | None
    threshold: float | None
    precision: str | None
    meteor: bool
    vectors: str
    bertscore: str


def _measure(stored: store.Stored, pairs: list[Pair], step: store.Step, how: How) -> Evaluation:
    if unknown := how.keys() - How.__optional_keys__:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    if how.get("threshold") is not None and stored.config.task == "generation":
        raise UserError(f"--threshold is for detectors, and {stored.name} is a generator")
    diversity, seed = how.get("diversity", Options.diversity), how.get("seed", 0)
    options = runs.EvaluateOptions(
        Options(how.get("decode", "beam"), diversity=diversity, seed=seed),
        Resources(str(how.get("vectors", "")), how.get("bertscore", ""), how.get("meteor", True)),
        how.get("detector"),
        how.get("threshold"),
        how.get("precision"),
    )
    return runs.evaluate(stored, pairs, options, step)


def _test_set(stored: store.Stored, pairs: Pairs | None) -> list[Pair]:
    return runs.test_pairs(stored) if pairs is None else checked_pairs(pairs, stored.config.task)


@logging_untouched()
def evaluate(
    model: Model,
    pairs: Pairs | None = None,
    *,
    step: int | str | None = None,
    prompt: str | None = None,
    **how: Unpack[How],
) -> dict[str, Any]:
    """What `evaluate --json` prints, on `pairs` or else the run's own test data."""
    stored = runs.open_model(model_name(model), prompt=prompt)
    return _measure(stored, _test_set(stored, pairs), step, how).scores


@logging_untouched()
def compare(
    first: Model, second: Model, pairs: Pairs | None = None, **how: Unpack[How]
) -> dict[str, Any]:
    """Two models on `pairs`, or else on the first one's test data. For each metric it gives both
    scores, the second less the first, that difference's 95% interval, and a paired p-value.

    METEOR has no interval, and so is left out unless `meteor` asks for it.
    """
    models = [runs.open_model(model_name(model)) for model in (first, second)]
    if len({own.config.task for own in models}) > 1:
        kinds = " and ".join(f"{own.name} is a {own.config.task} model" for own in models)
        raise UserError(f"only models of one kind compare: {kinds}")
    test, how["meteor"] = _test_set(models[0], pairs), how.get("meteor", False)
    return summary.paired(*(_measure(own, test, None, how) for own in models))
