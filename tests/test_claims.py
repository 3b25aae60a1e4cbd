"""The verdicts of docs/papers.md follow from a study's figures."""

import json

import numpy as np
import pytest

from experiments import bleu_parts, claims, rl_log
from experiments.claims import Best, Claim
from paraphrase_rl.metrics import overlap


def study(p_values, **means):
    cells = {row: {"mean": mean, "std": None, "p_values": p_values} for row, mean in means.items()}
    rows = {row: {"rouge1": cell} for row, cell in cells.items()}
    return {"rows": rows, "baselines": {"copy": {"rouge1": 59.5}}}


@pytest.mark.parametrize(
    ("score", "p_value", "expected"),
    [
        (3, 0.01, "+1.00, p 0.010: **held**"),
        (1, 0.01, "-1.00, p 0.010: **reversed**"),
        (3, 0.05, "+1.00, p 0.050: not shown"),
    ],
)
def test_a_claim_needs_the_sign_and_significance(score, p_value, expected):
    tests = {"test": study({"b": p_value}, a=score, b=2)}
    assert claims.judge([Claim("a leads", "a", "b", "rouge1")], tests, {}) == [
        ["claim", "difference", "test"],
        ["a leads", "`a` - `b`, ROUGE-1", expected],
    ]


def test_the_best_rival_is_found_in_each_set_of_figures():
    ours = study({"b": 0.5, "c": 0.002}, a=5, b=4, c=7)
    paper = {"a": {"rouge1": 9}, "b": {"rouge1": 8.5}, "c": {"rouge1": 1}}
    claim = Claim("a leads", "a", Best("the best other", ("b", "c")), "rouge1")
    assert claims.judge([claim], {"test": ours}, paper)[1][1:] == [
        "`a` - the best other, ROUGE-1",
        "+0.50",
        "-2.00, p 0.002: **reversed**",
    ]


def test_a_difference_is_given_for_each_seed():
    rows = {"a": {"rouge1": {"runs": [3, 1]}}, "b": {"rouge1": {"runs": [2, 1.5]}}}
    assert claims.by_run(Claim("a leads", "a", "b", "rouge1"), {"rows": rows}) == "+1.00, -0.50"


def test_a_table_has_the_papers_figures_and_the_baselines():
    assert claims.beside(study({}, a=5, b=4), {"a": {"rouge1": 9}}, ["rouge1"]) == [
        ["", "ROUGE-1"],
        ["`a`", "5.00 (9.00)"],
        ["`b`", "4.00"],
        ["copy the input", 59.5],
    ]


def test_the_log_summary_has_both_ends_of_each_rl_phase(tmp_path):
    def write(row, *entries):
        (tmp_path / row / "seed0").mkdir(parents=True)
        lines = (json.dumps(entry) + "\n" for entry in entries)
        (tmp_path / row / "seed0" / "metrics.jsonl").write_text("".join(lines))

    pretraining = {"phase": "train", "split": "train", "loss": 9}
    steps = [{"phase": "rl", "split": "train", "loss": 1, "reward/a": i} for i in range(10)]
    write("plain", pretraining)
    write("tuned", pretraining, *steps, {"phase": "rl", "split": "valid", "loss": 2})
    assert rl_log.summarise(tmp_path) == {"tuned": {"reward/a": [1.5, 7.5]}}


def test_bleu_parts_count_the_outputs_words(tmp_path):
    output, reference, source = ([text.split()] for text in ("a b c d", "a v w x y", "a b c z"))
    np.savez(tmp_path / "counts.npz", **overlap.statistics(output, reference, source))
    expected = {"length": 80, "in_reference": 25, "in_source": 75}
    assert bleu_parts.parts(tmp_path / "counts.npz") == expected
