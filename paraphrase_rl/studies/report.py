"""One self-contained HTML page for runs and studies."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paraphrase_rl import files, runs
from paraphrase_rl.errors import UserError, require
from paraphrase_rl.generation import predictor as generation
from paraphrase_rl.generation.scoring import Resources
from paraphrase_rl.storage import store
from paraphrase_rl.studies import plots, published, runner, tables
from paraphrase_rl.training import data, writers

_log = logging.getLogger(__name__)
_MOST_PAIRS = 2000
_PLOTS = {
    "loss": ("train loss_per_token", "train loss", "valid loss"),
    "validation": tuple(
        f"valid {name}"
        for name in ("bleu2", "rouge1", "bleu_ori1", "ibleu", "reward", "accuracy", "f1")
    ),
    "rewards of samples": ("train reward/",),
    "objectives' weights": ("train weight/",),
    "gradient norms at the last layer": ("train grad_norm/",),
}


def _curves(path: Path) -> list[str]:
    series: dict[str, list[tuple[int, float]]] = {}
    for entry in writers.read_log(path):
        for name, value in entry.items():
            if isinstance(value, float):
                series.setdefault(f"{entry['split']} {name}", []).append((entry["step"], value))
    if "train loss_per_token" in series:
        del series["train loss"]  # It is summed over a sentence, and the others are per token.
    images = []
    for title, wanted in _PLOTS.items():
        lines = {
            name.partition("/")[2] or name: points
            for name, points in series.items()
            if "".join(name.partition("/")[:2]) in wanted
        }
        images += [plots.curves(title, lines)] if lines else []
    return images


def _run(path: Path) -> dict[str, Any]:
    stored = store.Stored.open(path)
    task = stored.config.task
    section: dict[str, Any] = {
        "title": str(path),
        "task": task,
        "images": _curves(path),
        "tables": {},
    }
    try:
        name, pairs = "test", runs.test_pairs(stored)
    except UserError as reason:
        _log.info("%s; the report uses the validation data", reason)
        name, pairs = "validation", stored.pairs("valid") or []
    if not pairs:
        return section
    shown = data.spread(pairs, _MOST_PAIRS)
    scores, _, examples = runs.evaluate(
        stored, shown, runs.EvaluateOptions(resources=Resources(vectors=None, meteor=False))
    )
    systems = {"this run": scores} | tables.baselines(scores)
    caption = (
        f"{len(shown)} of {len(pairs)} {name} pairs, at step {scores['step']}; "
        f"{scores['sources_seen']:.1f}% of their sources occur in training"
    )
    section |= {"tables": {caption: tables.scores_grid(task, systems)}, "examples": examples[:20]}
    if task == "detection":
        return section | {"confusion": scores["confusion"]}
    section["images"].append(plots.fidelity_against_diversity(systems))
    predictor = generation.Predictor(stored)
    return section | {"maps": [predictor.attention(pair.first) for pair in shown[:3]]}


def _study(path: Path) -> list[dict[str, Any]]:
    """The study's tables, and then the first run of each row, where the runs are at hand."""
    summary = files.read_json(path / runner.SUMMARY)
    section: dict[str, Any] = {
        "title": str(path),
        "task": summary["task"],
        "images": [],
        "tables": {},
    }
    rows: dict[str, Any] = {}
    for test, result in summary["tests"].items():
        caption = f"{test}; {result['sources_seen']:.1f}% of its sources occur in training"
        section["tables"][caption], rows = tables.grid(summary, test), result["rows"]
        if summary["task"] == "generation":
            means = {
                row: {k: cell["mean"] for k, cell in cells.items()} for row, cells in rows.items()
            }
            section["images"].append(plots.fidelity_against_diversity(means | result["baselines"]))
    firsts = (sorted((path / row).glob(f"*/{store.META}"))[:1] for row in rows)
    return [section, *(_run(meta.parent) for first in firsts for meta in first)]


def render(folders: Sequence[Path]) -> str:
    jinja = require("jinja2", "report")
    sections = []
    for folder in folders:
        sections += _study(folder) if (folder / runner.SUMMARY).is_file() else [_run(folder)]
    papers = {
        title: tables.scores_grid(task, rows)
        for task in dict.fromkeys(section["task"] for section in sections)
        for title, rows in published.tables(task).items()
    }
    template = Path(__file__).with_name("report.html").read_text("utf-8")
    return (
        jinja.Environment(autoescape=True)
        .from_string(template)
        .render(sections=sections, papers=papers)
    )
