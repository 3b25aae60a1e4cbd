"""The generators' tables in docs/."""

import json
from collections.abc import Callable
from typing import Any

from experiments import results
from experiments.results import GENERATION, TITLES, Grid
from paraphrase_rl.studies import published

_BRIEF = ("bleu2", "rouge1", "bleu_ori1", "ibleu", "copy_rate")
_RUNS = {
    "`pnet`": "pnet",
    "`pnet_all`": "pnet_all",
    "`best`": "best",
    "`best`, guarded": "best-guarded",
    "`bart`": "bart",
}
_CHANGES = {
    "small": "none",
    "full_softmax": "the full softmax, in place of 1,024 sampled words",
    "embeddings": "DistilBERT's word vectors (kept)",
    "reverse": "reversed pairs (kept)",
    "implied": "two implied pairs a sentence (kept)",
    "qqp": "the paraphrases of `qqp/train` (kept)",
    "smoothing": "label smoothing 0.1",
    "subwords": "subwords",
    "averaging": "the mean of four checkpoints",
    "no_rl": "no RL",
    "paper": "the paper's three rewards, with GradNorm",
    "leave_one_out": "`rouge_ref`, four samples, leave-one-out",
    "ngrams": "the same with `ngram_ref+0.2*ngram_ori` (kept)",
    "detector": "the same, plus `0.1*detector`",
}


def _grid(rows: dict[str, Any], metrics: tuple[str, ...], corner: str = "") -> Grid:
    header = [corner, *map(TITLES.get, metrics)]
    return [header, *([name, *map(scores.get, metrics)] for name, scores in rows.items())]


def quora_rows(test: str) -> dict[str, Any]:
    rows = {title: results.load(f"quora/{name}.{test}") for title, name in _RUNS.items()}
    trivial = rows["`pnet_all`"]["baselines"]
    rows |= {"copy the input": trivial["copy"], "look it up in `quora/train`": trivial["lookup"]}
    if test == "test":
        paper = published.table("generation", 2)[1]
        rows |= {"paper: PNet": paper["pnet"], "paper: PNet + all": paper["pnet_all"]}
    return rows


def _quora(test: str, metrics: tuple[str, ...] = GENERATION) -> Grid:
    return _grid(quora_rows(test), metrics)


def _targets() -> Grid:
    grid: Grid = [["test set and decoding", "metric", "target", "`best`", "copying"]]
    for where, name, metric, target in (
        ("`test`, beam", "best.test", "bleu2", "44.63"),
        ("", "best.test", "rouge1", "64.66"),
        ("", "best.test", "bleu_ori1", "at most 70"),
        ("`test`, guarded", "best-guarded.test", "ibleu", "15"),
        ("`test-unseen`, guarded", "best-guarded.test-unseen", "ibleu", "12.5"),
        ("", "best-guarded.test-unseen", "rouge1", "58"),
        ("", "best-guarded.test-unseen", "copy_rate", "at most 5"),
    ):
        own = results.load(f"quora/{name}")
        grid.append([where, TITLES[metric], target, own[metric], own["baselines"]["copy"][metric]])
    return grid


def _question_marks() -> Grid:
    rows = {}
    for test in ("test", "test-unseen"):
        plain = results.load(f"quora/bart.{test}")
        for how, own in (("", plain), (' with "?"', plain["with_question_mark"])):
            rows[f"`{test}`{how}: `bart`"] = own
            rows[f"`{test}`{how}: copy the input"] = own["baselines"]["copy"]
    return _grid(rows, _BRIEF)


def _ablation(study: str) -> Grid:
    tests = results.load(f"ablations/{study}")["tests"]
    columns = [("valid", metric) for metric in _BRIEF[:-1]]
    columns += [("valid-unseen", metric) for metric in ("rouge1", "ibleu")]

    def cell(row: str, test: str, metric: str) -> str:
        own = tests[test]["rows"][row][metric]
        return f"{own['mean']:.2f}" + " †" * (own.get("p_value", 1) < 0.05)

    return [
        ["change", *(TITLES[m] + ", unseen" * (test != "valid") for test, m in columns)],
        *([_CHANGES[row], *(cell(row, *c) for c in columns)] for row in tests["valid"]["rows"]),
        ["copy the input", *(tests[test]["baselines"]["copy"][m] for test, m in columns)],
    ]


def _decoding(part: str, corner: str) -> Grid:
    found = results.load("ablations/decoding")
    return _grid(found[part] | {"copy the input": found["copy"]}, _BRIEF, corner)


def examples(name: str = "examples") -> Grid:
    def best(record: dict[str, Any]) -> str:
        return record["paraphrases"][0]["text"] if record["paraphrases"] else "(no answer)"

    lines = results.path(name).with_suffix(".jsonl").read_text("utf-8").splitlines()
    return [["input", "output"], *([r["source"], best(r)] for r in map(json.loads, lines))]


TABLES: dict[str, Callable[[], Grid]] = {
    "quora-test": lambda: _quora("test"),
    "quora-unseen": lambda: _quora("test-unseen"),
    "targets": _targets,
    "question-marks": _question_marks,
    "ablate-pretraining": lambda: _ablation("pretraining"),
    "ablate-rl": lambda: _ablation("rl"),
    "ablate-decoding": lambda: _decoding("recipes", "decoding"),
    "diversity": lambda: _decoding("diversity", "`--diversity`"),
    "examples": examples,
}
