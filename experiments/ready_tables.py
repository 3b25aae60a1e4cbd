"""The tables of docs/detect.md."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

from experiments import results
from experiments.results import Grid

_SYSTEMS = {
    "general-detector": "`general-detector`",
    "untuned": "untuned",
    "english-detector": "`english-detector`",
}
_PANEL = {"similarity": "STS-B", "word_swaps": "word swaps (PAWS)", "qqp": "QQP"}


def _load(name: str) -> Any:
    return results.load(f"detectors/{name}")


def _cells(*values: float | None) -> list[str]:
    return ["" if value is None else f"{value:.1f}" for value in values]


def _row(title: str, sets: list[Any], systems: list[str]) -> list[str]:
    def mean(system: str, metric: str = "accuracy") -> float | None:
        found = [own["systems"][system][metric] for own in sets if system in own["systems"]]
        return fmean(found) if found else None

    majority, error = fmean(own["majority"] for own in sets), mean(systems[0], "calibration_error")
    pairs = sum(own["pairs"] for own in sets)
    return [title, f"{pairs:,}", *_cells(*map(mean, systems), majority, error)]


def _panel() -> dict[str, Any]:
    return {k: own for k, own in _load("english")["sets"].items() if "untuned" in own["systems"]}


def _english() -> Grid:
    panel, systems = _panel(), list(_SYSTEMS)
    tests = {name: own for name, own in _load("english")["sets"].items() if name not in panel}
    return [
        ["", "pairs", *_SYSTEMS.values(), "majority", "calibration error"],
        *(_row(_PANEL.get(name, name), [own], systems) for name, own in panel.items()),
        _row("**mean of the panel**", list(panel.values()), systems),
        *(_row(f"{name}, test", [own], systems) for name, own in tests.items()),
    ]


def _indic() -> Grid:
    rows = (_row(name, [own], ["indic-detector"]) for name, own in _load("indic")["sets"].items())
    return [["", "pairs", "`indic-detector`", "majority", "calibration error"], *rows]


def _mining() -> Grid:
    own = _load("mining")
    rows = {"`mine`": own, "the embedder alone": own["baselines"]["embedder"]}
    rows["everything in one cluster"] = own["baselines"]["one_cluster"]
    return [
        ["", "precision", "recall", "F1", "seconds", "peak MB"],
        *(
            [name, *_cells(row["precision"], row["recall"], row["f1"])]
            + [f"{row[key]:,.0f}" if key in row else "" for key in ("seconds", "peak_mb")]
            for name, row in rows.items()
        ),
    ]


def _matching() -> Grid:
    own = _load("matching")
    titles = "right", "right, unseen intents", "right, with the threshold", "in scope, rejected"
    return [
        ["%", *titles, "out of scope, rejected"],
        ["`match`", *_cells(*own["match"].values())],
        ["the embedder alone", *_cells(*own["embedder"].values())],
    ]


def _precision() -> Grid:
    panel, tamil = _panel().values(), _load("indic")["sets"]["Tamil"]["systems"]
    english = (
        fmean(own["systems"][system]["accuracy"] for own in panel)
        for system in ("float32", "general-detector")
    )
    indic = (tamil[system]["accuracy"] for system in ("float32", "indic-detector"))
    return [
        ["accuracy", "float32", "int8"],
        ["`general-detector`, mean of the panel", *_cells(*english)],
        ["`indic-detector`, Tamil", *_cells(*indic)],
    ]


TABLES: dict[str, Callable[[], Grid]] = {
    "english-detectors": _english,
    "indic-detectors": _indic,
    "default-mining": _mining,
    "matching": _matching,
    "precision": _precision,
}
