"""The result of evaluating either kind of model."""

import math
from typing import Any, NamedTuple

import numpy as np

from paraphrase_rl.metrics import classification, overlap


class Evaluation(NamedTuple):
    scores: dict[str, Any]  # What `evaluate --json` prints.
    statistics: dict[str, np.ndarray]  # One row a test pair, for resampling.
    examples: list[dict[str, Any]]  # A generator's first outputs; a detector's worst errors.


def summarise(statistics: dict[str, np.ndarray]) -> dict[str, float]:
    """The metrics of an evaluation's statistics, or of a resample of their rows."""
    if "confusion" not in statistics:
        return overlap.summarise(statistics)
    cells = statistics["confusion"].sum(0)
    return classification.summarise(cells.reshape(math.isqrt(len(cells)), -1))
