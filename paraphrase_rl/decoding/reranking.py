"""Minimum-Bayes-risk reranking, with a charge for staying close to the source."""

from collections.abc import Sequence

import numpy as np

from paraphrase_rl.objectives.rewards import rouge
from paraphrase_rl.text import batching


def _overlap(a: np.ndarray, b: np.ndarray, orders: Sequence[int]) -> np.ndarray:
    """The mean ROUGE-n F1 [A, B] of every row of a with every row of b."""
    left, right = np.repeat(a, len(b), 0), np.tile(b, (len(a), 1))
    return np.mean([rouge(left, right, n) for n in orders], 0).reshape(len(a), len(b))


def utilities(
    candidates: Sequence[Sequence[str]],
    samples: Sequence[Sequence[str]],
    source: Sequence[str],
    diversity: float,
) -> np.ndarray:
    """How good each candidate is [N]: its expected overlap with the model's samples, which stand
    in for the unknown reference, less `diversity` times its overlap with the source."""
    numbers: dict[str, int] = {}
    sentences = [*candidates, *samples, source]
    rows = [[numbers.setdefault(word, len(numbers) + 2) for word in words] for words in sentences]
    ids = batching.pad(rows, max(4, *map(len, rows)))
    own = ids[: len(candidates)]
    expected = _overlap(own, ids[len(candidates) : -1], (1, 2, 3)).mean(1)
    return expected - diversity * _overlap(own, ids[-1:], (2, 3, 4))[:, 0]
