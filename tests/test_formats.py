"""Every release must open what earlier ones stored. Never regenerate these fixtures: add others."""

import json
import shutil

import pytest
from support import FIXTURES

from paraphrase_rl import Detector, Paraphraser, assets

V1 = FIXTURES / "format-1"
QUESTION, OTHER = "How can I improve my English?", "How do I get better at English?"


@pytest.fixture(scope="module")
def expected():
    return json.loads((V1 / "expected.json").read_text())


@pytest.mark.parametrize(
    ("name", "step"), [("workdir", None), ("workdir", "latest"), ("export", None)]
)
def test_generators_answer_as_they_did(expected, name, step):
    (answer,) = Paraphraser.load(V1 / name, step=step).paraphrase([QUESTION], decode="greedy")
    assert answer.paraphrases[0].text == expected["paraphrase"]["text"]
    assert answer.paraphrases[0].score == pytest.approx(expected["paraphrase"]["score"], abs=1e-4)


@pytest.mark.parametrize("name", ["compare", "gnmt", "pretrained"])
def test_detectors_answer_as_they_did(expected, name):
    (answer,) = Detector.load(V1 / name).predict([(QUESTION, OTHER)])
    assert answer.probabilities == pytest.approx(expected[name], abs=1e-5)


def test_a_work_directory_resumes(cli, tmp_path):
    run = shutil.copytree(V1 / "workdir", tmp_path / "run")
    result = cli(
        "train", "--config", run / "model.json", "--config.rl.steps=12", "--workdir", run, "--json"
    )
    assert "resuming rl from step 50" in result.err and result.json["step"] == 52


def test_the_bundled_detector_is_the_default_and_has_a_card():
    pairs = [("How can I learn to swim?", "How do I learn swimming?"), (QUESTION, "Where is Oslo?")]
    assert [answer.label for answer in Detector.load("english-detector").predict(pairs)] == [
        "P",
        "NP",
    ]
    folders = assets.models().values()
    assert all((folder / "README.md").is_file() for folder in folders)
    assert sum(path.stat().st_size for folder in folders for path in folder.iterdir()) < 40e6
