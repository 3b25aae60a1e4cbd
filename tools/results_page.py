"""Fills the tables of the README and docs/ from results/. `make results` runs it.

A table stands between `<!-- table:NAME -->` and `<!-- end -->`.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tabulate import tabulate

from paraphrase_rl.studies import published

ROOT = Path(__file__).parents[1]
PAGES = ("README.md", "docs/results.md", "docs/performance.md")
_LANGUAGES = ("Tamil", "Malayalam", "Hindi", "Punjabi")
_TITLES = {
    "bleu2": "BLEU-2",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "meteor": "METEOR",
    "emb_average": "Emb A",
    "emb_extrema": "Emb E",
    "emb_greedy": "Emb G",
    "bleu_ori1": "BLEU-ori-1",
    "ibleu": "iBLEU",
    "copy_rate": "copies, %",
}
# Boosted trees on 22 overlap and length features, as quoted with the corpora.
_TREES_CV = {1: (96.0, 91.0, 91.9, 99.5), 2: (80.5, 75.0, 86.6, 98.8)}
_TREES_TEST = {"tamil": 82.2, "hindi": 91.0, "qqp": 67.7, "mrpc": 74.2, "paws": None}

Grid = list[list[Any]]


def _path(name: str) -> Path:
    return ROOT / "results" / f"{name}.json"


def _result(name: str) -> Any:
    return json.loads(_path(name).read_text("utf-8"))


def _quora(test: str, metrics: tuple[str, ...] = tuple(_TITLES)) -> Grid:
    rows = {f"`{row}`": _result(f"quora/{row}.{test}") for row in ("pnet", "pnet_all")}
    trivial = rows["`pnet_all`"]["baselines"]
    rows |= {"copy the input": trivial["copy"], "look it up in training": trivial["lookup"]}
    if test == "test":
        paper = next(iter(published.tables("generation").values()))
        rows |= {"paper: PNet": paper["pnet"], "paper: PNet + all": paper["pnet_all"]}
    return [["", *map(_TITLES.get, metrics)], *([k, *map(v.get, metrics)] for k, v in rows.items())]


def _spread(cell: dict[str, Any]) -> str:
    return f"{cell['mean']:.2f} ± {cell['std']:.2f}"


def _dpil() -> Grid:
    grid: Grid = [["subtask", "model", *_LANGUAGES]]
    for task in (1, 2):
        folds = [_result(f"dpil/compare.{name}-{task}")["tests"]["folds"] for name in _LANGUAGES]
        grid.append(
            [task, "`compare`", *(_spread(f["rows"]["compare"]["accuracy"]) for f in folds)]
        )
        grid.append(["", "boosted trees", *map(str, _TREES_CV[task])])
        grid.append(["", "majority", *(f["baselines"]["majority"]["accuracy"] for f in folds)])
    return grid


def _detectors(metric: str = "accuracy") -> Grid:
    def scored(model: str, test: str) -> dict[str, Any]:
        name = f"detection/{model}.{test}"
        return _result(name) if _path(name).exists() else {metric: "not run"}

    scores = {m: [scored(m, test) for test in _TREES_TEST] for m in ("compare", "pretrained")}
    grid: Grid = [["", "Tamil", "Hindi", "QQP", "MRPC", "PAWS"]]
    grid += [[f"`{model}`", *(own[metric] for own in each)] for model, each in scores.items()]
    if metric == "accuracy":
        grid.append(["boosted trees", *(value and str(value) for value in _TREES_TEST.values())])
        grid.append(
            ["majority", *(own["baselines"]["majority"][metric] for own in scores["compare"])]
        )
    return grid


def _speed() -> Grid:
    b = _result("benchmark")

    def ratio(name: str) -> str:
        return "{:.2f} ({:.2f} to {:.2f})".format(b["ratios"][name], *b["ratio_ranges"][name])

    step, rate, compiling = b["seconds_a_step"], b["sentences_a_second"], b["compile_seconds"]
    return [
        ["work", "ours", "peer", "ratio (range)", "target", "compiling"],
        [
            "cross-entropy step",
            f"{step['train']:.3f} s",
            f"{step['peer_train']:.3f} s",
            ratio("train"),
            "1.75 or more",
            f"{compiling['train']:.0f} s",
        ],
        [
            "beam 5, sentences a second",
            f"{rate['decode']:.0f}",
            f"{rate['peer_decode']:.0f}",
            ratio("decode"),
            "3 or more",
            f"{compiling['decode']:.0f} s",
        ],
        [
            "RL step, in cross-entropy steps",
            f"{step['rl']:.3f} s",
            f"ours, {step['typical']:.3f} s",
            ratio("rl_step"),
            "4.5 or less",
            f"{compiling['rl']:.0f} s",
        ],
        [
            "gNMT step",
            f"{step['gnmt']:.3f} s",
            f"{step['peer_gnmt']:.3f} s",
            ratio("gnmt"),
            "1.5 or more",
            f"{compiling['gnmt']:.0f} s",
        ],
    ]


def _costs() -> Grid:
    b = _result("benchmark")
    timed = b["commands"]
    return [
        ["", "measured", "target"],
        ["host rewards, share of an RL step", f"{b['host_rewards_percent']:.1f}%", "under 5%"],
        [
            f"cross-entropy step, share of the matmul rate of {b['matmul_gflops']:.0f} GFLOP/s",
            f"{b['train_share_of_matmul_percent']:.0f}%",
            "",
        ],
        ["`--help`", f"{timed['help']['seconds']:.2f} s", "0.5 s"],
        [
            "`generate`, one sentence, second time",
            f"{timed['generate_one']['seconds']:.1f} s",
            "4 s",
        ],
        [
            "peak memory, both phases of Quora training at the longest length",
            f"{timed['train_quora']['peak_mb']:.0f} MB",
            "2,048 MB",
        ],
    ]


def _scaling() -> Grid:
    grid: Grid = [["command", "rows", "seconds", "peak MB"]]
    for name, sizes in _result("benchmark")["commands"].items():
        if name.startswith("scaling_"):
            seconds, memory = (
                [own[key] for own in sizes.values()] for key in ("seconds", "peak_mb")
            )
            command = f"`{name.removeprefix('scaling_')}`"
            grid.append(
                [
                    command,
                    " → ".join(sizes),
                    "{:.1f} → {:.1f}".format(*seconds),
                    "{:.0f} → {:.0f}".format(*memory),
                ]
            )
    return grid


_TABLES: dict[str, Callable[[], Grid]] = {
    "headline": lambda: _quora("test", ("bleu2", "rouge1", "meteor", "bleu_ori1", "ibleu")),
    "quora-test": lambda: _quora("test"),
    "quora-unseen": lambda: _quora("test-unseen"),
    "dpil": _dpil,
    "detectors": _detectors,
    "calibration": lambda: _detectors("calibration_error"),
    "speed": _speed,
    "costs": _costs,
    "scaling": _scaling,
}


def fill(text: str) -> str:
    def table(match: re.Match[str]) -> str:
        header, *rows = (
            [f"{c:.2f}" if isinstance(c, float) else c or "" for c in row]
            for row in _TABLES[match[1]]()
        )
        body = tabulate(rows, header, "github", disable_numparse=True)
        return f"<!-- table:{match[1]} -->\n{body}\n<!-- end -->"

    return re.sub(r"<!-- table:([\w-]+) -->.*?<!-- end -->", table, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        (ROOT / page).write_text(fill((ROOT / page).read_text("utf-8")), "utf-8")
