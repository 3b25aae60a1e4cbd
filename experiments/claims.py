"""A study's figures beside a paper's, and a verdict on each of the paper's claims."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from experiments.results import BASELINES, TITLES, Grid
from paraphrase_rl.studies import published
from paraphrase_rl.studies.tables import mean_and_spread

_SIGNIFICANT = 0.05

Test = dict[str, Any]  # One test set's part of a study.json.


class Best(NamedTuple):
    """Whichever of `rows` scores highest, in our figures and in the paper's apart."""

    name: str
    rows: Sequence[str]


class Claim(NamedTuple):
    """That `higher` scores above `lower`. An empty text goes on with the claim before."""

    text: str
    higher: str | Best
    lower: str | Best
    metric: str


def on(metrics: Sequence[str], text: str, higher: str | Best, lower: str | Best) -> list[Claim]:
    """One claim, judged on each of several metrics."""
    return [Claim("" if i else text, higher, lower, metric) for i, metric in enumerate(metrics)]


def beside(test: Test, paper: published.Table, metrics: Sequence[str]) -> Grid:
    """Each row's mean and spread, with the paper's figure in brackets, and the baselines."""

    def cell(row: str, metric: str) -> str:
        theirs = paper.get(row, {}).get(metric)
        ours = mean_and_spread(test["rows"][row][metric])
        return ours if theirs is None else f"{ours} ({theirs:.2f})"

    return [
        ["", *(TITLES[metric] for metric in metrics)],
        *([f"`{row}`", *(cell(row, metric) for metric in metrics)] for row in test["rows"]),
        *([BASELINES[name], *map(own.get, metrics)] for name, own in test["baselines"].items()),
    ]


def _verdict(difference: float, p_value: float) -> str:
    if p_value >= _SIGNIFICANT:
        return "not shown"
    return "**held**" if difference > 0 else "**reversed**"


def _compare(claim: Claim, scores: Mapping[str, float]) -> tuple[str, str, float]:
    """The two rows that the claim is about, and their difference."""
    higher, lower = (
        side if isinstance(side, str) else max(side.rows, key=scores.__getitem__)
        for side in (claim.higher, claim.lower)
    )
    return higher, lower, scores[higher] - scores[lower]


def _ours(claim: Claim, test: Test) -> str:
    cells = {row: own[claim.metric] for row, own in test["rows"].items()}
    higher, lower, difference = _compare(claim, {row: own["mean"] for row, own in cells.items()})
    p_value = cells[higher]["p_values"][lower]
    return f"{difference:+.2f}, p {p_value:.3f}: {_verdict(difference, p_value)}"


def by_run(claim: Claim, test: Test) -> str:
    """The claim's difference in each seed or fold."""
    runs = {row: own[claim.metric]["runs"] for row, own in test["rows"].items()}
    scores = (dict(zip(runs, own, strict=True)) for own in zip(*runs.values(), strict=True))
    return ", ".join(f"{_compare(claim, own)[2]:+.2f}" for own in scores)


def judge(claims: Sequence[Claim], tests: Mapping[str, Test], paper: published.Table) -> Grid:
    """A line a claim, with the paper's difference if it has one, and ours on each test set."""
    grid: Grid = [["claim", "difference", *["paper"] * bool(paper), *tests]]
    for claim in claims:
        sides = (f"`{s}`" if isinstance(s, str) else s.name for s in (claim.higher, claim.lower))
        line = [claim.text, f"{' - '.join(sides)}, {TITLES[claim.metric]}"]
        if paper:
            theirs = {row: own[claim.metric] for row, own in paper.items()}
            line.append(f"{_compare(claim, theirs)[2]:+.2f}")
        grid.append([*line, *(_ours(claim, test) for test in tests.values())])
    return grid
