"""A generator that is one new file trains, decodes and exports through the common code."""

import math

from support import FIXTURES

from paraphrase_rl.generation import families
from paraphrase_rl.training import writers


def test_a_family_in_one_file(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(families, "__path__", [*families.__path__, str(FIXTURES)])
    flags = "--config.model.name=bag", "--config.text.max_length=70", "--config.rl.steps=2"
    result = cli("train", "--config=demo:tiny", *flags, "--workdir", tmp_path / "run")
    assert result.status == 0, result.err
    last = writers.read_log(tmp_path / "run")[-1]
    assert last["phase"] == "rl" and last["loss"] < 0.6 * math.log(256)
    assert cli("export", "--model", tmp_path / "run", "--out", tmp_path / "model").status == 0
    record = cli("generate", "--model", tmp_path / "model", "--decode=beam", "--json", "Why?").json
    assert record["paraphrases"][0]["text"][0] in "WH"  # The sample's questions start so.


def test_an_unknown_family_is_refused(cli, tmp_path):
    result = cli("train", "--config=demo:tiny", "--config.model.name=bag", "--workdir", tmp_path)
    assert result.refused("'bag'", "pointer, transformer")
