"""The detectors through their commands and their API."""

import dataclasses

import numpy as np
import pytest
from support import DETECTOR

from paraphrase_rl import Detector
from paraphrase_rl.configs import loading
from paraphrase_rl.data_prep import reader
from paraphrase_rl.detection import calibration
from paraphrase_rl.detection.families.encoder_decoder import Joined
from paraphrase_rl.settings import Settings
from paraphrase_rl.text.vocabulary import BOS, EOL, EOS, Vocabulary
from paraphrase_rl.training import writers

A, B = "How do I fix my kettle?", "How can I repair my kettle?"


def test_compare_beats_the_majority(cli, detector):
    scores = cli("evaluate", "--model", detector, "--json").json
    assert scores["accuracy"] > scores["baselines"]["majority"]["accuracy"] + 5
    assert sum(sum(row.values()) for row in scores["confusion"].values()) == scores["pairs"]
    assert cli("evaluate", "--model", detector, "--json", "--threshold=0").json["recall"] == 100
    assert cli("evaluate", "--model", detector, "--json", "--step=latest").json == scores
    assert "as NP" in cli("evaluate", "--model", detector).out


def test_swapping_changes_nothing(detector):
    model, pairs = Detector.load(detector), [pair[:2] for pair in reader.read_pairs("sample:test")]
    assert model.predict(pairs) == model.predict([(b, a) for a, b in pairs])


def test_detect_and_its_threshold(cli, detector):
    record = cli("detect", "--model", detector, A, B, "--json").json
    assert record == dataclasses.asdict(Detector.load(detector).predict([(A, B)])[0])
    assert sum(record["probabilities"].values()) == pytest.approx(1)
    for shift, label in ((-1e-6, "P"), (1e-6, "NP")):
        threshold = record["probabilities"]["P"] + shift
        assert (
            cli("detect", "--model", detector, A, B, "--json", "--threshold", threshold).json[
                "label"
            ]
            == label
        )
    assert cli("detect", "--model", detector, A).refused("two sentences")
    assert cli("detect", "--model", detector, A, B, "--threshold=2").refused("between 0 and 1")


def test_the_quick_detector_warns_of_another_script(cli, detector):
    tamil = ("தமிழ் ஒரு மொழி", "தமிழ் பழைய மொழி")
    quick = "detect", "--model=english-detector"
    assert "is not English" in cli(*quick, *tamil).err
    assert cli(*quick, "Is the café open?", "What does மொழி mean?").err == ""
    assert cli("detect", "--model", detector, *tamil).err == ""


def test_unlabelled_xml_keeps_ids_and_order(cli, detector, tmp_path):
    rows = [("T9", "தமிழ் மொழி", "தமிழ்"), ("T2", "", "x"), ("T5", "word " * 99, "?")]
    element = '<Paraphrase pID="{}"><Sentence1>{}</Sentence1><Sentence2>{}</Sentence2>'
    element += "<Class>XX</Class></Paraphrase>"
    path = tmp_path / "test.xml"
    path.write_text(f"<Data>{''.join(element.format(*row) for row in rows)}</Data>", "utf-8")
    records = cli("detect", "--model", detector, "--input", path, "--json").records
    assert [(r["id"], r["label"] is None, r["truncated"]) for r in records] == [
        ("T9", False, False), ("T2", True, False), ("T5", False, True),
    ]  # fmt: skip
    assert cli("evaluate", "--model", detector, "--data", path).refused("no labels")


def test_all_steps_makes_one_table(cli, detector):
    command = ("evaluate", "--model", detector, "--all-steps")
    rows = [line.split() for line in cli(*command).out.splitlines()]
    for own in cli(*command, "--json").json["steps"]:
        assert ["step", str(own["step"]), f"{own['accuracy']:.2f}"] in [row[:3] for row in rows]
    assert ["majority", "(baseline)"] in [row[:2] for row in rows]


def test_an_export_keeps_its_calibration(cli, detector, tmp_path):
    assert cli("export", "--model", detector, "--out", tmp_path / "m", "--step=100").status == 0
    assert Detector.load(tmp_path / "m").predict([(A, B)]) == Detector.load(
        detector, step=100
    ).predict([(A, B)])


def test_the_paper_s_model_learns_three_classes_and_stops_early(cli, tmp_path):
    lines = [
        f"{word} {i}\tx\t{label}\n"
        for label, word in (("P", "a"), ("SP", "b"), ("NP", "c"))
        for i in range(30)
    ]
    (tmp_path / "train.tsv").write_text("".join(lines))
    flags = (
        "--config.train.steps=2000",
        "--config.train.patience=4",
        "--config.text.max_length=8",
        "--config.model.init_scale=0.5",
    )
    result = cli(
        "train",
        "--config=dpil:gnmt1_nb,tiny",
        f"--config.data.dir={tmp_path}",
        *flags,
        "--workdir",
        tmp_path / "w",
        "--json",
    )
    assert result.json["valid_accuracy"] == 100
    assert writers.read_log(tmp_path / "w")[-1]["step"] == result.json["step"] + 4 * 20
    assert [
        d.label for d in Detector.load(tmp_path / "w").predict([(w + " 1", "x") for w in "abc"])
    ] == ["P", "SP", "NP"]


def test_one_class_is_refused(cli, tmp_path):
    (tmp_path / "a.tsv").write_text("a b\tc d\t1\n" * 5)
    assert cli(
        "train", *DETECTOR, f"--config.data.train={tmp_path / 'a.tsv'}", "--workdir", tmp_path / "w"
    ).refused("two classes")


def test_a_long_pair_is_cut_evenly():
    family = Joined(Settings.of(loading.load("dpil", {"text.max_length": 9})), 2, Vocabulary("ab"))
    examples = family.encode([("a " * 20, "b " * 20), ("a " * 20, "b"), ("a", "b")])
    assert examples.batch(np.arange(3), 9)["ids"].tolist() == [
        [BOS, 5, 5, 5, EOL, 6, 6, 6, EOS],
        [BOS, 5, 5, 5, 5, 5, EOL, 6, EOS],
        [BOS, 5, EOL, 6, EOS, 0, 0, 0, 0],
    ]
    assert examples.truncated.tolist() == [True, True, False]


def test_calibration_recovers_a_known_distortion():
    rng = np.random.default_rng(0)
    true = rng.normal(0, 2, (20000, 2))
    labels = (true + rng.gumbel(size=true.shape)).argmax(1)
    assert calibration.fit(4 * true, labels, "temperature")["scale"] == pytest.approx(
        0.25, rel=0.05
    )
    shifted = 4 * true + [3, 0]
    mended = calibration.probabilities(shifted, calibration.fit(shifted, labels, "bias"))
    np.testing.assert_allclose(mended, calibration.probabilities(true), atol=0.03)
