"""A study's runs on one test set, as a mean, spread, interval and paired test for each row."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paraphrase_rl.generation import scoring
from paraphrase_rl.metrics.evaluation import Evaluation
from paraphrase_rl.studies import statistics

_DETECTION = ("accuracy", "precision", "recall", "f1", "macro_f1", "one_vs_rest_accuracy")
_METRICS = (*scoring.METRICS, "bertscore", "bert_ibleu", *_DETECTION)


class Run(NamedTuple):
    row: str
    seed: int
    scores: dict[str, Any]
    statistics: dict[str, np.ndarray]


def _metrics(scores: dict[str, Any]) -> dict[str, float]:
    flat = {name: scores[name] for name in _METRICS if scores.get(name) is not None}
    for label, own in scores.get("per_class", {}).items():
        flat |= {f"{name}_{label}": own[name] for name in ("recall", "f1")}
    return flat


def _columns(runs: Sequence[dict[str, Any]]) -> dict[str, list[float]]:
    flat = [_metrics(scores) for scores in runs]
    return {
        name: [own[name] for own in flat] for name in flat[0] if all(name in own for own in flat)
    }


def _resample(runs: Sequence[Run], folds: bool) -> dict[str, np.ndarray]:
    """A seed's folds together make one test set."""
    if not folds:
        return statistics.resample([run.statistics for run in runs])
    seeds = [list(group) for _, group in itertools.groupby(runs, lambda run: run.seed)]
    return statistics.resample(
        [
            {k: np.concatenate([run.statistics[k] for run in own]) for k in own[0].statistics}
            for own in seeds
        ]
    )


def summarise(runs: Sequence[Run], baseline: str, folds: bool) -> dict[str, Any]:
    """Intervals cover the choice of test pairs; `std` is the spread over seeds and folds."""
    groups = {row: list(group) for row, group in itertools.groupby(runs, lambda run: run.row)}
    draws = {row: _resample(group, folds) for row, group in groups.items()}
    rows: dict[str, Any] = {}
    for row, group in groups.items():
        rows[row] = {}
        for name, values in _columns([run.scores for run in group]).items():
            spread = float(np.std(values, ddof=1)) if len(values) > 1 else None
            cell: dict[str, Any] = {"mean": float(np.mean(values)), "std": spread, "runs": values}
            if name in draws[row]:
                cell["interval"] = statistics.interval(draws[row][name])
                against = {
                    other: statistics.p_value(draws[row][name] - theirs[name])
                    for other, theirs in draws.items()
                    if other != row
                }
                if row != baseline:
                    cell["p_value"] = against[baseline]
                cell["p_values"] = against
            rows[row][name] = cell
    first = groups[baseline]
    trivial = {
        system: {
            k: float(np.mean(v))
            for k, v in _columns([r.scores["baselines"][system] for r in first]).items()
        }
        for system, scores in first[0].scores["baselines"].items()
        if scores
    }
    return {
        "rows": rows,
        "baselines": trivial,
        "steps": {row: [run.scores["step"] for run in group] for row, group in groups.items()},
        "sources_seen": float(np.mean([run.scores["sources_seen"] for run in first])),
        "signature": first[0].scores["signature"],
    }


def paired(first: Evaluation, second: Evaluation) -> dict[str, Any]:
    """Two evaluations on the same pairs. A difference is the second's score less the first's."""
    a, b = (_metrics(own.scores) for own in (first, second))
    ours, theirs = (statistics.resample([own.statistics]) for own in (first, second))
    metrics = {}
    for name in (name for name in a if name in b):
        cell: dict[str, Any] = {
            "first": a[name],
            "second": b[name],
            "difference": b[name] - a[name],
        }
        cell |= {"interval": None, "p_value": None}
        if name in ours and name in theirs:
            draws = theirs[name] - ours[name]
            cell |= {"interval": statistics.interval(draws), "p_value": statistics.p_value(draws)}
        metrics[name] = cell
    return {
        "first": first.scores["model"],
        "second": second.scores["model"],
        "pairs": first.scores["pairs"],
        "metrics": metrics,
        "baselines": {k: _metrics(own) for k, own in first.scores["baselines"].items() if own},
        "sources_seen": [own.scores["sources_seen"] for own in (first, second)],
    }
