"""The tables of general-generator, `augment` and `rewrite`."""

from collections.abc import Callable
from statistics import fmean, stdev
from typing import Any

from experiments import results
from experiments.generation_tables import examples
from experiments.results import Grid

_DEFAULT = {"`general-generator`": "guarded"}
_SYSTEMS = _DEFAULT | {
    "`general-generator`, beam": "beam",
    "before RL, beam": "no_rl-beam",
    "FLAN-T5-base, beam": "flan-t5",
}
_ABLATIONS = {
    "the start: `general-generator`": "start",
    "RL, every reward": "all",
    "the same, another seed": "another_seed",
    "fixed weights, no GradNorm": "fixed_weights",
    "best of six samples, no REINFORCE": "best_sample",
    **{
        f"without `{reward}`": f"no_{reward}"
        for reward in ("entailment", "similarity", "guards", "novelty", "plainness", "kl")
    },
}
_DIVERSITIES = ("0", "0.5", "1")
_PARTS = ("usable", "answered", "meaning", "novelty", "fluency")


def _load(name: str) -> Any:
    return results.load(f"general/{name}")


def _usable(corner: str, systems: dict[str, str], folder: str = "") -> Grid:
    found = {title: _load(folder + name) for title, name in systems.items()}
    rows = (
        [title, *(f"{own[part]:.1f}" for part in _PARTS), own["distance"]]
        for title, own in found.items()
    )
    copy = ["copy the input", "0.0", "100.0", "100.0", "0.0", "100.0", "0.00"]
    return [[corner, *_PARTS, "edit distance"], *rows, copy]


def _ablations() -> Grid:
    read = _load("ablations/read")
    right = [f"{100 * len(read['right'][n]) / len(read['rows']):.0f}" for n in _ABLATIONS.values()]
    grid = _usable("%", _ABLATIONS, "ablations/")
    return [[*row, own] for row, own in zip(grid, ["read as right", *right, "0"], strict=True)]


def _domains() -> Grid:
    found = {title: _load(name)["domains"] for title, name in _SYSTEMS.items()}
    rows = ([title, *(f"{d['usable']:.1f}" for d in own.values())] for title, own in found.items())
    return [["usable, %", *_load("guarded")["domains"]], *rows]


def _augmentation() -> Grid:
    rows = _load("augmentation")["rows"]
    return [
        ["corpus", "examples", "classifier", *rows[0]["accuracy"]],
        *(
            [row["corpus"], str(row["examples"]), row["classifier"]]
            + [f"{fmean(own):.1f} ± {stdev(own):.1f}" for own in row["accuracy"].values()]
            for row in rows
        ),
    ]


def _spans() -> Grid:
    found = _load("spans")["answered"]
    return [["", *found], ["answered, %", *(f"{share:.0f}" for share in found.values())]]


def _rewriting() -> Grid:
    pages = _load("rewriting")["pages"]
    return [
        ["", "words of prose", "sentences", "reworded, %", "seconds", "peak MB"],
        *([name, *(f"{value:,.0f}" for value in own.values())] for name, own in pages.items()),
    ]


TABLES: dict[str, Callable[[], Grid]] = {
    "usable": lambda: _usable("%", _DEFAULT),
    "usable-systems": lambda: _usable("%", _SYSTEMS),
    "usable-diversity": lambda: _usable(
        "`--diversity`", {d: d for d in _DIVERSITIES}, "diversity/"
    ),
    "usable-ablations": _ablations,
    "usable-domains": _domains,
    "general-examples": lambda: examples("general/examples"),
    "augmentation": _augmentation,
    "spans": _spans,
    "rewriting": _rewriting,
}
