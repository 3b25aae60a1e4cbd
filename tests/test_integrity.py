"""A finished model is never replaced by another, and damage is reported by the file's name."""

import os
import shutil

import pytest
from support import DETECTOR, FIXTURES, GENERATOR, assert_bitwise_equal, checkpoint, finish, start

from paraphrase_rl.cli import process
from paraphrase_rl.storage import workdir


def half_zeroed(path):
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))


@pytest.mark.parametrize(
    ("lost", "flag"),
    [
        ("checkpoints", "--config.seed=1"),
        ("checkpoints", "--config.train.steps=3"),
        ("checkpoints/rl", "--config.rl.rewards=rouge_ref"),
    ],
)
def test_a_finished_model_without_checkpoints_stays(cli, generator, tmp_path, lost, flag):
    run = shutil.copytree(generator, tmp_path / "run")
    shutil.rmtree(run / lost)
    assert cli("train", *GENERATOR, flag, "--workdir", run).refused("finished model", "--workdir")
    for name in ("weights.safetensors", "model.json"):
        assert (run / name).read_bytes() == (generator / name).read_bytes()


def test_a_work_directory_may_have_brackets_in_its_path(cli, detector, tmp_path):
    run = tmp_path / "exp[1]" / "run"
    shutil.copytree(detector, run)
    shutil.rmtree(run / "checkpoints/train/200")
    (run / "weights.safetensors").unlink()
    result = cli("train", *DETECTOR, "--workdir", run)
    assert result.status == 0 and "from step 100" in result.err and "damaged" not in result.err
    assert_bitwise_equal(checkpoint(run), checkpoint(detector))


@pytest.mark.parametrize("name", ["weights.safetensors", "vocab.json", "phrases.npy"])
@pytest.mark.parametrize("exported", [False, True])
def test_damage_is_reported_by_name(cli, generator, tmp_path, name, exported):
    model = tmp_path / "model"
    if exported:  # Of format 1, which had no list of its own.
        assert cli("export", "--model", "english-generator", "--out", model).status == 0
    else:
        shutil.copytree(generator, model)
    half_zeroed(model / name)
    assert cli("generate", "--model", model, "How are you?").refused(name, "its hash is not")
    assert cli("export", "--model", model, "--out", tmp_path / "again").refused(name)


def test_training_again_mends_damaged_weights(cli, detector, tmp_path):
    run = shutil.copytree(detector, tmp_path / "run")
    half_zeroed(run / "weights.safetensors")
    assert cli("train", *DETECTOR, "--workdir", run).status == 0
    assert (
        cli("detect", "--model", run, "a", "b").out
        == cli("detect", "--model", detector, "a", "b").out
        != ""
    )


def test_cut_training_pairs_of_format_1_are_named(cli, tmp_path):
    run = shutil.copytree(FIXTURES / "format-1/workdir", tmp_path / "run")
    os.truncate(run / "train_pairs.json.gz", 200)
    result = cli("evaluate", "--model", run, "--data=sample:test", "--no-meteor", "--decode=greedy")
    assert result.refused("train_pairs.json.gz is damaged")


def test_changed_prepared_data_gets_a_warning(cli, tmp_path):
    assert cli("prepare", "sample:train", "--out", tmp_path).status == 0
    audit = "audit", tmp_path / "train.tsv", tmp_path / "test.tsv"
    assert "damaged" not in cli(*audit).err
    (tmp_path / "test.tsv").write_text((tmp_path / "test.tsv").read_text().replace("How", "Hoe"))
    result = cli(*audit)
    assert result.status == 0 and result.err.count("damaged") == 1 and "test.tsv was" in result.err


def test_resuming_refuses_a_changed_reward(cli, generator, tmp_path):
    code = tmp_path / "mine.py"
    code.write_text("def reward(rollouts): return (rollouts.hypotheses > 9).mean(1)")
    flags = f"--config.rl.init_from={generator}", f"--config.rl.rewards={code}:reward"
    train = "train", *GENERATOR, *flags, "--workdir", tmp_path / "run"
    assert cli(*train, "--config.rl.steps=1").status == 0
    code.write_text(code.read_text().replace("9", "8"))
    assert cli(*train, "--config.rl.steps=2").refused("mine.py:reward", "changed since")


def test_resuming_refuses_a_changed_encoder(cli, tmp_path):
    encoder = shutil.copytree(FIXTURES / "encoders/bert", tmp_path / "encoder")
    flags = f"--config.model.encoder={encoder}", "--config.data.train=sample:test"
    train = "train", "--config=mrpc:pretrained,tiny", *flags, "--workdir", tmp_path / "run"
    assert cli(*train, "--config.train.steps=1").status == 0
    weights = encoder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert cli(*train, "--config.train.steps=2").refused("config.model.encoder changed")


def test_a_wait_for_another_run_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(workdir, "_PATIENCE_HOURS", 1e-5)
    with workdir.locked(tmp_path), pytest.raises(ValueError, match="in use by another run"):
        workdir.locked(tmp_path, wait=True).__enter__()


def test_damaged_compiled_code_is_made_again(tmp_path):
    env = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    command = "detect", "--model", FIXTURES / "format-1/gnmt", "a b", "a c"
    first = finish(start(*command, env=env))
    largest = max(tmp_path.iterdir(), key=os.path.getsize)
    os.truncate(largest, 20)
    assert finish(start(*command, env=env)) == first and os.path.getsize(largest) > 1000


def test_an_accelerator_alone_gets_the_cpu_for_callbacks(monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "tpu")
    monkeypatch.setattr(process.warnings, "showwarning", process.warnings.showwarning)
    process.configure_jax()
    assert os.environ["JAX_PLATFORMS"] == "tpu,cpu"
