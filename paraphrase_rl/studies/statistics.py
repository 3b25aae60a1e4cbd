"""Bootstrap intervals and paired tests over test pairs. Seeded, so the same in every process."""

from collections.abc import Sequence

import numpy as np

from paraphrase_rl.metrics import evaluation

RESAMPLES = 1000

Statistics = dict[str, np.ndarray]


def resample(runs: Sequence[Statistics], count: int = RESAMPLES) -> dict[str, np.ndarray]:
    """Each metric's mean over `runs` in each of `count` resamples of the test pairs.

    The draws depend on the number of pairs alone, so two systems' resamples are paired.
    """
    size = len(next(iter(runs[0].values())))
    rng, draws = np.random.default_rng(0), []
    for _ in range(count):
        rows = rng.integers(size, size=size)
        draws.append([evaluation.summarise({k: v[rows] for k, v in run.items()}) for run in runs])
    return {
        name: np.array([[scores[name] for scores in draw] for draw in draws]).mean(1)
        for name in draws[0][0]
    }


def interval(draws: np.ndarray) -> list[float]:
    """The 95% percentile interval."""
    return np.percentile(draws, (2.5, 97.5)).tolist()


def p_value(differences: np.ndarray) -> float:
    """Two-sided: twice the share of paired resamples on the rarer side of zero."""
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return min(1.0, 2 * (int(rarer) + 1) / (len(differences) + 1))
