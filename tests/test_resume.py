"""Stopping, killing and resuming must change no bit, and faults must lose nothing."""

import errno
import random
import resource
import shutil
import signal
import time

import jax
import numpy as np
import pytest
from support import (
    DETECTOR,
    GENERATOR,
    TRANSFORMER,
    assert_bitwise_equal,
    checkpoint,
    finish,
    start,
)

from paraphrase_rl import Detector
from paraphrase_rl.detection import steps
from paraphrase_rl.storage import checkpoints, store, workdir
from paraphrase_rl.training import writers


def wait_for(process, condition):
    deadline = time.monotonic() + 500
    while not condition():
        assert process.poll() is None, process.communicate()[1]
        assert time.monotonic() < deadline
        time.sleep(0.002)


def logged_step(path):
    return max((entry["step"] for entry in writers.read_log(path)), default=0)


def test_sigkill_in_both_phases_and_in_mid_save(generator, tmp_path):
    command = ("train", *GENERATOR, "--config.checkpoint.every=7", "--workdir", tmp_path)
    first, second = random.randrange(10, 90), random.randrange(208, 216)
    print(f"killing after steps {first} and {second}")
    for moment in (
        lambda: logged_step(tmp_path) >= first,
        lambda: logged_step(tmp_path) > 120 and any(tmp_path.glob("checkpoints/train/*tmp*")),
        lambda: logged_step(tmp_path) >= second,
    ):
        process = start(*command)
        try:
            wait_for(process, moment)
        finally:
            process.kill()
        finish(process, -signal.SIGKILL)
    assert "resuming rl" in finish(start(*command))[1]
    assert_bitwise_equal(checkpoint(tmp_path), checkpoint(generator))
    assert any("extra:log_weights" in name for name in checkpoint(tmp_path))
    entries = [(entry["step"], entry["split"]) for entry in writers.read_log(tmp_path)]
    assert entries == [(entry["step"], entry["split"]) for entry in writers.read_log(generator)]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_first(cli, detector, tmp_path, monkeypatch, number):
    write = writers.Writer.write

    def write_then_signal(self, step, *arguments):
        write(self, step, *arguments)
        if step == 35:
            signal.raise_signal(number)

    monkeypatch.setattr(writers.Writer, "write", write_then_signal)
    assert cli("train", *DETECTOR, "--workdir", tmp_path).status == 128 + number
    assert checkpoints.Archive(tmp_path / "checkpoints").all_steps() == [36]
    assert "resuming train from step 36" in cli("train", *DETECTOR, "--workdir", tmp_path).err
    assert_bitwise_equal(checkpoint(tmp_path), checkpoint(detector))


@pytest.fixture
def copy(detector, tmp_path):
    return shutil.copytree(detector, tmp_path / "run")


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:10], lambda data: data[:900] + bytes(len(data) - 1800) + data[-900:]],
)
def test_a_damaged_newest_checkpoint_is_set_aside(cli, copy, detector, damage):
    largest = max(copy.glob("checkpoints/train/200/**/d/*"), key=lambda p: p.stat().st_size)
    largest.write_bytes(damage(largest.read_bytes()))
    assert cli("evaluate", "--model", copy, "--step=200").refused("damaged")
    result = cli("train", *DETECTOR, "--workdir", copy)
    assert "damaged" in result.err and "from step 100" in result.err
    assert_bitwise_equal(checkpoint(copy), checkpoint(detector))


def test_a_phase_without_a_sound_checkpoint_starts_again(cli, copy, detector):
    for path in copy.glob("checkpoints/train/*/manifest.ocdbt"):
        path.write_bytes(b"")
    assert "starting this phase again" in cli("train", *DETECTOR, "--workdir", copy).err
    assert_bitwise_equal(checkpoint(copy), checkpoint(detector))


def test_a_full_disk_leaves_the_last_checkpoint(cli, copy, detector, monkeypatch):
    def save(self, path, *_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(checkpoints.ocp.Checkpointer, "save", save)
    assert cli("train", *DETECTOR, "--config.train.steps=210", "--workdir", copy).refused(
        "disk is full"
    )
    pair = [("a b", "a c")]
    assert Detector.load(copy).predict(pair) == Detector.load(detector).predict(pair)


def test_a_write_that_the_system_refuses_is_reported(copy, detector):
    process = start("train", *DETECTOR, "--config.train.steps=210", "--workdir", copy)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (40_000, 40_000))
    err = finish(process, 2)[1]
    assert "error: could not save" in err and "File too large" in err and "Traceback" not in err
    assert_bitwise_equal(checkpoint(copy), checkpoint(detector))


def test_losses_that_stay_infinite_stop_the_run(cli, copy, detector, monkeypatch):
    monkeypatch.setattr(steps.optax, "softmax_cross_entropy", lambda logits, _: logits[:, 0] / 0)
    result = cli("train", *DETECTOR, "--config.train.steps=300", "--workdir", copy)
    assert result.refused("not finite for 20 steps")
    assert writers.read_log(copy)[-1]["skipped"] == 20
    assert_bitwise_equal(checkpoint(copy), checkpoint(detector))


def test_a_second_writer_is_refused(copy):
    with workdir.locked(copy):
        assert "in use by another run" in finish(start("train", *DETECTOR, "--workdir", copy), 2)[1]


def test_another_run_is_refused_by_name(cli, copy, detector, tmp_path):
    train = ("train", *DETECTOR, "--workdir", copy)
    assert cli(*train, "--config.model.hidden_size=8").refused("model.hidden_size was 16, now 8")
    assert cli(*train, "--config.data.train=sample:test").refused("data.train has other pairs")
    assert cli("train", *GENERATOR, "--workdir", copy).refused("task was detection")
    assert cli("train", *DETECTOR, "--workdir", tmp_path).refused("holds other files")
    assert (copy / "model.json").read_text() == (detector / "model.json").read_text()


def test_a_run_repeats_from_its_own_record(cli, detector, tmp_path):
    assert cli("train", "--config", detector / "model.json", "--workdir", tmp_path).status == 0
    assert (tmp_path / "weights.safetensors").read_bytes() == (
        detector / "weights.safetensors"
    ).read_bytes()


@pytest.mark.parametrize(
    ("family", "flags"), [("generator", GENERATOR), ("transformer", TRANSFORMER)]
)
def test_cross_entropy_goes_on_from_a_finished_model(cli, request, family, flags, tmp_path):
    model, run = tmp_path / "model", tmp_path / "run"
    assert cli("export", "--model", request.getfixturevalue(family), "--out", model).status == 0
    before = store.Stored.open(model).params()[0]
    (tmp_path / "mine.tsv").write_text(
        "".join(f"Ann has {n} yaks\tAnn owns {n}\n" for n in range(40))
    )
    train = (
        *("train", *flags, f"--config.train.init_from={model}", "--config.rl.rewards="),
        *(f"--config.data.train={tmp_path / 'mine.tsv'}", "--config.train.learning_rate=1e-6"),
    )
    other = "--config.model.layers=3" if family == "generator" else "--config.model.lora_rank=3"
    assert cli(*train, other, "--workdir", run).refused("config.train.init_from", "differs: model.")
    assert cli(*train, "--config.train.steps=2", "--workdir", run).status == 0
    shutil.rmtree(model)  # The work directory stands alone.
    assert cli(*train, "--config.train.steps=4", "--workdir", run).status == 0
    after, step = store.Stored.open(run).params()
    moved = jax.tree.leaves(jax.tree.map(lambda a, b: np.abs(a - b).max(), before, after))
    assert step == 4 and 0 < max(moved) < 1e-4
