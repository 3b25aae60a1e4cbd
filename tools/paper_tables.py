"""The tables of docs/papers.md: our studies beside the papers' figures, and a verdict a claim."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from paraphrase_rl.studies import published
from paraphrase_rl.studies.tables import mean_and_spread
from tools import results
from tools.results import Grid

_SIGNIFICANT = 0.05
_TITLES = {
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    **{f"recall_{label}": f"recall, {label}" for label in ("P", "NP")},
}
_TAMIL_TEST = "tamil-task1-test-half"


class Claim(NamedTuple):
    """That `higher` scores above `lower`."""

    text: str
    higher: str
    lower: str
    metric: str


def _folds(task: int) -> dict[str, Any]:
    return results.load(f"papers/tamil-{task}")["tests"]["folds"]


def _paper(number: int) -> published.Table:
    return published.table("detection", number)[1]


def _beside(study: dict[str, Any], paper: published.Table, metrics: Sequence[str]) -> Grid:
    """Each metric's mean and spread, with the paper's figure in brackets."""

    def cell(row: str, metric: str) -> str:
        theirs = f" ({paper[row][metric]:.2f})" if metric in paper[row] else ""
        return mean_and_spread(study["rows"][row][metric]) + theirs

    majority = study["baselines"]["majority"]
    return [
        ["", *(_TITLES[metric] for metric in metrics)],
        *([f"`{row}`", *(cell(row, metric) for metric in metrics)] for row in paper),
        ["majority", *(f"{majority[metric]:.2f}" for metric in metrics)],
    ]


def _subtask_1() -> Grid:
    return _beside(_folds(1), _paper(3), ("accuracy", "precision", "recall", "f1"))


def _tamil_test() -> Grid:
    study = results.load("papers/tamil-1")["tests"][_TAMIL_TEST]
    paper: published.Table = {row: {} for row in study["rows"]}
    return _beside(study, paper | {"gnmt3_nb": {"accuracy": 55.6}}, ("accuracy", "f1"))


def _optimisers() -> Grid:
    tests = results.load("papers/tamil-1")["tests"]
    adam = [
        tests[name]["rows"]["gnmt3_nb"]["accuracy"]["runs"][0] for name in ("folds", _TAMIL_TEST)
    ]
    sgd = [results.load(f"papers/tamil-1-sgd.{name}") for name in ("fold0", "test")]
    return [
        ["", "best step", "the fold's accuracy", "test accuracy"],
        ["SGD at 1.0", sgd[0]["step"], *(own["accuracy"] for own in sgd)],
        ["Adam at 0.001", tests["folds"]["steps"]["gnmt3_nb"][0], *adam],
        ["majority", None, *(own["baselines"]["majority"]["accuracy"] for own in sgd)],
    ]


def verdict(difference: float, p_value: float) -> str:
    if p_value >= _SIGNIFICANT:
        return "not shown"
    return "held" if difference > 0 else "reversed"


def _judge(claim: Claim, study: dict[str, Any], paper: published.Table) -> list[Any]:
    text, higher, lower, metric = claim
    ours, other = (study["rows"][row][metric] for row in (higher, lower))
    difference, p_value = ours["mean"] - other["mean"], ours["p_values"][lower]
    return [
        text,
        f"`{higher}` - `{lower}`, {_TITLES[metric]}",
        f"{paper[higher][metric] - paper[lower][metric]:+.2f}",
        f"{difference:+.2f}",
        f"{p_value:.3f}",
        verdict(difference, p_value),
    ]


def _tamil_claims() -> Grid:
    claims = (
        Claim("subtask 1: deeper gNMT beats GRU", "gnmt3_nb", "gru_nb", "accuracy"),
        Claim("", "gnmt3_nb", "gru_sl", "accuracy"),
        Claim("subtask 1: Bahdanau beats Luong in gNMT", "gnmt1_nb", "gnmt1_sl", "accuracy"),
        Claim("", "gnmt1_nb", "gnmt1_sl", "f1"),
    )
    return [
        ["claim", "difference", "paper", "ours", "p", "verdict"],
        *(_judge(claim, _folds(1), _paper(3)) for claim in claims),
    ]


TABLES: dict[str, Callable[[], Grid]] = {
    "tamil-claims": _tamil_claims,
    "senthil-3": _subtask_1,
    "senthil-5": lambda: _beside(_folds(1), _paper(5), ("recall_P", "recall_NP")),
    "tamil-test": _tamil_test,
    "tamil-optimisers": _optimisers,
}
