"""RL from end to end, in each family."""

import numpy as np
import pytest
from support import GENERATOR, TRANSFORMER, checkpoint

from paraphrase_rl import assets
from paraphrase_rl.storage import store
from paraphrase_rl.training import writers

FAMILIES = {"generator": GENERATOR, "transformer": TRANSFORMER}
PLAIN = (
    *("--config.rl.cross_entropy=false", "--config.rl.select_by=reward"),
    *("--config.rl.samples=4", "--config.rl.shared_samples=true", "--config.rl.gumbel=false"),
    *("--config.rl.baseline=leave_one_out", "--config.rl.temperature=1"),
)
BREVITY = """
def brevity(rollouts):
    return [1 - len(output) / 100 for output, _, _ in rollouts.natural()]
"""


@pytest.fixture
def sentences(tmp_path):
    with open(assets.sample("test"), encoding="utf-8") as file:
        lines = [line.split("\t")[0] for line in file][1:]
    (tmp_path / "mine.txt").write_text("\n".join(["Zoltan keeps 3 yaks.", *lines]))
    return f"--config.data.sentences={tmp_path / 'mine.txt'}"


@pytest.mark.parametrize("family", FAMILIES)
def test_rl_on_plain_sentences_raises_a_reward(cli, request, family, sentences, tmp_path):
    (tmp_path / "mine.py").write_text(BREVITY)
    reward = f"{tmp_path / 'mine.py'}:brevity+0.001*kl"
    assert cli("export", "--model", request.getfixturevalue(family), "--out", tmp_path / "m").out
    flags = (
        *(f"--config.data.{split}=" for split in ("train", "valid", "test")),
        *(f"--config.rl.init_from={tmp_path / 'm'}", f"--config.rl.rewards={reward}"),
        *("--config.rl.steps=40", "--config.rl.learning_rate=0.01"),
    )
    result = cli("train", *FAMILIES[family], *PLAIN, sentences, *flags, "--workdir", tmp_path / "w")
    assert result.status == 0, result.err
    log = [entry for entry in writers.read_log(tmp_path / "w") if entry["split"] == "train"]
    assert log[-1][f"reward/{reward}"] > log[0][f"reward/{reward}"] + 0.1
    assert store.Stored.open(tmp_path / "w").sources_seen(["Zoltan keeps 3 yaks."]) == 100


@pytest.mark.parametrize("family", FAMILIES)
def test_scoring_in_a_callback_gives_the_same_weights(cli, request, family, tmp_path):
    run = request.getfixturevalue(family)
    flags = f"--config.rl.init_from={run}", "--config.rl.scoring=callback"
    assert cli("train", *FAMILIES[family], *flags, "--workdir", tmp_path).status == 0
    ours, theirs = checkpoint(tmp_path), checkpoint(run)
    for name in (name for name in theirs if name.startswith("params")):
        np.testing.assert_allclose(ours[name], theirs[name], atol=1e-5, err_msg=name)


def test_mistakes(cli, generator, sentences, tmp_path):
    train = ("train", *GENERATOR, "--workdir", tmp_path / "w")
    assert cli(*train, sentences).refused("no references", "rl.cross_entropy=false")
    assert cli(*train, *PLAIN, sentences).refused("rouge_ref", "need references")
    alone = "--config.data.train=", "--config.rl.rewards=novelty"
    assert cli(*train, *PLAIN, sentences, *alone).refused("set config.rl.init_from")
    (tmp_path / "bad.py").write_text("def bad(rollouts):\n    return 1 / 0\n")
    bad = f"--config.rl.init_from={generator}", f"--config.rl.rewards={tmp_path / 'bad.py'}:bad"
    assert cli(*train, *bad).refused("bad' failed: ZeroDivisionError")
