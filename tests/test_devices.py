"""Several devices and hosts give one device's result, and every step lowers for CUDA and TPU."""

import functools
import os
import shutil
import signal
import socket

import jax
import numpy as np
import pytest
from jax.interpreters import mlir
from support import (
    DETECTOR,
    FIXTURES,
    GENERATOR,
    GENERATORS,
    TRANSFORMER,
    checkpoint,
    finish,
    start,
)

from paraphrase_rl import runs
from paraphrase_rl.configs import loading
from paraphrase_rl.detection import families, inference
from paraphrase_rl.detection import trainer as detection
from paraphrase_rl.generation import rewards, search
from paraphrase_rl.generation import trainer as generation
from paraphrase_rl.settings import Settings
from paraphrase_rl.training import devices, writers

SHORT = {
    "generator": [*GENERATOR, "--config.train.steps=4", "--config.rl.steps=3"],
    "transformer": [*TRANSFORMER, "--config.train.steps=4", "--config.rl.steps=3"],
    "detector": [*DETECTOR, "--config.train.steps=6"],
}


def assert_close(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], rtol=2e-3, atol=2e-4, err_msg=name)


def two_hosts(*flags, devices=2):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    hosts = [f"--config.distributed.coordinator={address}", "--config.distributed.processes=2"]
    env = {
        "JAX_NUM_CPU_DEVICES": str(devices),
        "GLOO_SOCKET_IFNAME": "lo",
        "JAX_COORDINATOR_BIND_ADDRESS": address,
    }
    return [
        start("train", *flags, *hosts, f"--config.distributed.process_id={i}", env=env)
        for i in range(2)
    ]


def finish_all(processes, status=0):
    try:
        return [finish(process, status) for process in processes]
    finally:
        for process in processes:
            process.kill()


def test_a_reward_that_fails_on_one_host_stops_both(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import jax\ndef reward(r): return [1 / jax.process_index()] * len(r.hypotheses)"
    )
    flags = f"--config.rl.rewards={tmp_path}/mine.py:reward", f"--workdir={tmp_path}/run"
    first, second = finish_all(two_hosts(*SHORT["generator"], *flags, devices=1), 2)
    assert "ZeroDivisionError" in first[1] and "failed in another process" in second[1]


def test_sigterm_ends_the_wait_for_other_hosts(tmp_path):
    first, second = two_hosts(*DETECTOR, f"--workdir={tmp_path}", devices=1)
    second.kill()
    finish(second, -signal.SIGKILL)
    assert "waiting up to 300 s" in first.stderr.readline()
    first.terminate()
    finish(first, -signal.SIGTERM)


@pytest.mark.parametrize("task", SHORT)
def test_two_hosts_of_two_devices_equal_one_device(cli, task, tmp_path):
    outputs = [
        out for out, _ in finish_all(two_hosts(*SHORT[task], "--workdir", tmp_path / "four"))
    ]
    assert "workdir" in outputs[0] and "workdir" not in outputs[1]
    assert '"4 x cpu"' in (tmp_path / "four" / "model.json").read_text()
    assert cli("train", *SHORT[task], "--workdir", tmp_path / "one").status == 0
    assert_close(checkpoint(tmp_path / "four"), checkpoint(tmp_path / "one"))
    four, one = (
        writers.read_log(tmp_path / name)[-2] | {"steps_per_second": 0, "phase": 0, "split": 0}
        for name in ("four", "one")
    )
    assert four == pytest.approx(one, rel=1e-3, abs=1e-5)


def test_a_checkpoint_moves_between_device_counts(cli, detector, tmp_path):
    moved, stayed = (shutil.copytree(detector, tmp_path / name) for name in ("moved", "stayed"))
    constant = [*DETECTOR, "--config.train.steps=300"]
    finish(start("train", *constant, "--workdir", moved, env={"JAX_NUM_CPU_DEVICES": "2"}))
    assert cli("train", *constant, "--workdir", stayed).status == 0
    for path in (moved, stayed):
        assert cli("train", *DETECTOR, "--config.train.steps=303", "--workdir", path).status == 0
    assert_close(checkpoint(moved), checkpoint(stayed))


def lower(function, *arguments):
    traced = jax.jit(function).trace(*arguments)
    for platform in ("cuda", "tpu"):
        assert "stablehlo.dot_general" in traced.lower(lowering_platforms=(platform,)).as_text()


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("base", [None, "bart", "flan-t5"])
def test_the_generators_lower_for_accelerators(base, dtype, monkeypatch):
    # Lowering a host callback registers it with the target's runtime. The CPU's stands in.
    monkeypatch.setattr(mlir.ModuleContext, "get_backend", lambda *_, **__: jax.devices()[0].client)
    flags = {"dtype": dtype, "rl.scoring": "callback", "rl.rewards": "rouge_ref,novelty+0.1*kl"}
    if base:
        flags |= {"model.base": str(GENERATORS / base), "data.train": "sample:test"}
    config = Settings.of(loading.load("quora:bart,tiny" if base else "demo:tiny", flags))
    trainer = generation.Trainer(config, runs.load_data(config))
    family, pretraining = trainer.family, trainer.pretraining()
    params, objectives = pretraining.init().params, rewards.resolve(config.rl, family.codec, {})
    for phase in (pretraining, trainer.reinforcement(params, 0, objectives)):
        lower(phase.step, phase.init(), phase.batch(0), jax.random.key(0), phase.frozen)
    source = pretraining.batch(0).source
    masks = source > 9, np.zeros(family.network.vocab_size, bool)
    for method in ("beam", "greedy", "sample"):
        how = search.Search(method, 5, 14)
        decode = functools.partial(search.decode_batch, family.network, how)
        lower(decode, (family.frozen, params), source, np.zeros(len(source), np.uint32), masks)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("variant", ["gru_sl", "bilstm_nb", "gnmt1_nb", "compare", "pretrained"])
def test_the_detectors_lower_for_accelerators(variant, dtype):
    encoder = (
        {"model.encoder": str(FIXTURES / "encoders" / "bert")} if variant == "pretrained" else {}
    )
    config = loading.load(
        f"dpil:{variant},tiny", {"data.train": "sample:test", "dtype": dtype, **encoder}
    )
    config = Settings.of(config)
    data = runs.load_data(config)
    family = families.create(config, 2, data.train)[0]
    phase = detection.Trainer(config, data, family).phase()
    state = phase.init()
    lower(phase.step, state, phase.batch(0), jax.random.key(0))
    lower(
        functools.partial(inference.batch_logits, family.module),
        state.params,
        phase.batch(0).inputs,
    )


def test_the_deterministic_setting_reaches_xla_and_does_not_stay(monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--other")
    at_compilation = []
    monkeypatch.setattr(
        jax, "jit", lambda _: lambda: at_compilation.append(os.environ["XLA_FLAGS"])
    )
    devices.configure(Settings.of(loading.load("quora", {"deterministic": True})))
    assert at_compilation == ["--other --xla_gpu_deterministic_ops=true"]
    assert os.environ["XLA_FLAGS"] == "--other"
