"""The tables of general-generator, `augment` and `rewrite`."""

from collections.abc import Callable
from statistics import fmean, stdev
from typing import Any

from experiments import results
from experiments.generation_tables import examples
from experiments.results import Grid

_SYSTEMS = {"`general-generator`": "guarded"}
_PARTS = ("usable", "answered", "meaning", "novelty", "fluency")


def _load(name: str) -> Any:
    return results.load(f"general/{name}")


def _percentages(name: str) -> list[str]:
    return [f"{_load(name)[part]:.1f}" for part in _PARTS]


def _usable() -> Grid:
    rows = [[title, *_percentages(name)] for title, name in _SYSTEMS.items()]
    return [["%", *_PARTS], *rows, ["copy the input", "0.0", "100.0", "100.0", "0.0", "100.0"]]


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
    "usable": _usable,
    "usable-domains": _domains,
    "general-examples": lambda: examples("general/examples"),
    "augmentation": _augmentation,
    "spans": _spans,
    "rewriting": _rewriting,
}
