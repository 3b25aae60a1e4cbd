import json
import shutil

import numpy as np
import pytest
from support import GENERATOR, checkpoint

from paraphrase_rl.studies import runner, statistics, summary, tables


def outcomes(right):
    """The statistics of a detector that is right on some pairs, all of class P."""
    return {"confusion": np.eye(4, dtype=np.int8)[1 - np.array(right, int)]}


def test_the_interval_matches_the_normal_approximation_and_is_seeded():
    draws = statistics.resample([outcomes(np.arange(400) < 320)])["accuracy"]
    assert statistics.interval(draws) == pytest.approx([80 - 3.92, 80 + 3.92], abs=0.5)
    assert np.array_equal(draws, statistics.resample([outcomes(np.arange(400) < 320)])["accuracy"])


def test_the_test_is_paired():
    base, better, other = (
        statistics.resample([outcomes(right)])["accuracy"]
        for right in (np.arange(400) < 200, np.arange(400) < 210, np.arange(400) >= 190)
    )
    assert statistics.p_value(better - base) < 0.01 < 0.3 < statistics.p_value(other - base)
    assert statistics.p_value(base - base) == 1


def test_every_row_is_tested_against_every_other():
    scores = {"accuracy": 50.0, "baselines": {}, "step": 1, "sources_seen": 0, "signature": {}}
    runs = [
        summary.Run(row, 0, scores, outcomes(np.arange(100) < right))
        for row, right in (("base", 50), ("good", 70), ("twin", 70))
    ]
    cell = summary.summarise(runs, "base", False)["rows"]["good"]["accuracy"]
    assert cell["p_values"] == {"base": cell["p_value"], "twin": 1} and cell["p_value"] < 0.01


def test_names_stay_text_in_every_table(tmp_path):
    name = "=a_b&<i>|"
    scores = {"accuracy": 50.0, "baselines": {}, "step": 1, "sources_seen": 0, "signature": {}}
    result = summary.summarise([summary.Run(name, 0, scores, outcomes([0, 1]))], name, False)
    tables.write({"task": "detection", "baseline": name, "tests": {"t": result}}, tmp_path)
    assert r"=a_b&\<i\>\|" in (tmp_path / "table.md").read_text()
    assert r"=a\_b\&\textless{}i\textgreater{}" in (tmp_path / "table.tex").read_text()
    assert f"t,'{name},accuracy,50.0" in (tmp_path / "table.csv").read_text()


def test_the_paper_s_rows_need_two_pretrainings(tmp_path):
    def pretrainings(**fields):
        jobs = runner.plan(
            "quora:table", {f"study.{k}": v for k, v in fields.items()}, tmp_path
        ).jobs
        return len(jobs), len({job.pretraining.path for job in jobs})

    assert pretrainings() == (6, 2)
    assert pretrainings(seeds="0,1,2") == (18, 6)
    assert pretrainings(seeds="0,1,2", reseed="rl") == (18, 2)


def test_cross_validation_in_shards(cli, tmp_path):
    study = (
        "study",
        "--config=demo:compare,tiny",
        "--config.study.folds=2",
        "--workdir",
        tmp_path,
        "--json",
    )
    assert cli(*study, "--shard=1/2").json == {"missing": ["compare+tiny/seed0-fold0"]}
    finished = cli(*study)
    assert "fold0" in finished.err and "fold1" not in finished.err
    cell = finished.json["tests"]["folds"]["rows"]["compare+tiny"]["accuracy"]
    held = cli("evaluate", "--model", tmp_path / "compare+tiny" / "seed0-fold1", "--json").json
    assert cell["runs"][1] == held["accuracy"] and cell["mean"] == pytest.approx(
        np.mean(cell["runs"])
    )
    assert cell["interval"][0] < cell["mean"] < cell["interval"][1]
    assert cli(*study) == (0, finished.out, "")
    assert cli(*study, "--config.model.hidden_size=4").refused("model.hidden_size")
    stale = cli(*study, "--shard=2/3", "--config.train.steps=70").json
    assert len(stale["missing"]) == 2  # Another share's results of other settings are not used.
    assert cli("report", tmp_path, "--out", tmp_path / "page.html").status == 0
    assert "majority (baseline)" in (tmp_path / "page.html").read_text()


def test_generator_rows_share_their_pretraining(cli, tmp_path):
    rows = ("--config.study.variants=pnet,pnet_rouge_ref+fixed_weights", "--config.rl.steps=2")
    result = cli("study", *GENERATOR, *rows, "--workdir", tmp_path, "--no-meteor")
    assert result.status == 0, result.err
    assert len(list((tmp_path / "pretraining").iterdir())) == 1 and "copy (baseline)" in result.out
    rows = json.loads((tmp_path / "study.json").read_text())["tests"]["test"]["rows"]
    first, second = (own["rouge1"] for own in rows.values())
    assert "p_value" not in first  # The baseline.
    assert second["p_value"] > 0.05 and abs(first["mean"] - second["mean"]) < 2  # Two steps apart.
    weights = checkpoint(tmp_path / "pnet_rouge_ref+fixed_weights" / "seed0")["extra:log_weights"]
    assert weights.tolist() == [0, 0]


def test_the_report_is_self_contained_and_escapes_text(cli, generator, detector, tmp_path):
    data = tmp_path / "test.tsv"
    data.write_text(
        "".join(f"<script>x</script> தமிழ்\t<script> மொழி\t{label}\n" for label in "01"), "utf-8"
    )
    for source in (generator, detector):
        meta = shutil.copytree(source, tmp_path / source.name) / "model.json"
        meta.write_text(meta.read_text().replace("sample:test", str(data)))
    page = tmp_path / "page.html"
    result = cli("report", tmp_path / "generator", tmp_path / "detector", "--out", page)
    assert result.status == 0 and "--vectors" not in result.err
    html = page.read_text("utf-8")
    assert "&lt;script&gt;x&lt;/script&gt; தமிழ்" in html and "<script" not in html
    assert html.count("src=") == html.count('src="data:') == 8
    assert all(
        text in html for text in ("Attention and copy gate", "Worst errors", "Confusion", "44.63")
    )
