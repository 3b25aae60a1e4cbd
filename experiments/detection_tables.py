"""The detectors' tables in docs/results.md."""

from collections.abc import Callable

from experiments import results
from experiments.results import Grid
from paraphrase_rl.studies.tables import mean_and_spread

_LANGUAGES = ("Tamil", "Malayalam", "Hindi", "Punjabi")
# Boosted trees on 22 overlap and length features, as quoted with the corpora.
_TREES_CV = {1: (96.0, 91.0, 91.9, 99.5), 2: (80.5, 75.0, 86.6, 98.8)}
_TREES_TEST = {"tamil": 82.2, "hindi": 91.0, "qqp": 67.7, "mrpc": 74.2, "paws": None}


def _dpil() -> Grid:
    grid: Grid = [["subtask", "model", *_LANGUAGES]]
    for task in (1, 2):
        folds = [
            results.load(f"dpil/compare.{name}-{task}")["tests"]["folds"] for name in _LANGUAGES
        ]
        grid.append(
            [task, "`compare`", *(mean_and_spread(f["rows"]["compare"]["accuracy"]) for f in folds)]
        )
        grid.append(["", "boosted trees", *map(str, _TREES_CV[task])])
        grid.append(["", "majority", *(f["baselines"]["majority"]["accuracy"] for f in folds)])
    return grid


def _detectors(metric: str = "accuracy") -> Grid:
    scores = {
        model: [results.load(f"detection/{model}.{test}") for test in _TREES_TEST]
        for model in ("compare", "pretrained")
    }
    grid: Grid = [["", "Tamil", "Hindi", "QQP", "MRPC", "PAWS"]]
    grid += [[f"`{model}`", *(own[metric] for own in each)] for model, each in scores.items()]
    if metric == "accuracy":
        grid.append(["boosted trees", *(value and str(value) for value in _TREES_TEST.values())])
        grid.append(
            ["majority", *(own["baselines"]["majority"][metric] for own in scores["compare"])]
        )
    return grid


def _tamil_encoders() -> Grid:
    encoders = {"multilingual DistilBERT (default)": "pretrained", "multilingual MiniLM": "minilm"}
    rows = {
        title: [results.load(f"detection/{name}.{part}") for part in ("tamil-valid", "tamil")]
        for title, name in encoders.items()
    }
    rows["majority"] = [own["baselines"]["majority"] for own in next(iter(rows.values()))]
    return [
        ["encoder", "validation", "test"],
        *([title, *(own["accuracy"] for own in both)] for title, both in rows.items()),
    ]


def _mining() -> Grid:
    own = results.load("mining")
    trivial = own["baselines"]
    rows = {
        "`mine`": own,
        "equal wordings only": trivial["same_wording"],
        "everything in one cluster": trivial["one_cluster"],
    }
    return [
        ["", "precision", "recall", "seconds", "largest cluster"],
        *(
            [
                name,
                row["precision"],
                row["recall"],
                round(row.get("seconds", 0)),
                row.get("largest"),
            ]
            for name, row in rows.items()
        ),
    ]


TABLES: dict[str, Callable[[], Grid]] = {
    "dpil": _dpil,
    "detectors": _detectors,
    "calibration": lambda: _detectors("calibration_error"),
    "tamil-encoders": _tamil_encoders,
    "mining": _mining,
}
