"""Trains, resumes and uses each family on JAX's default device, and checks that against a CPU.

    python -m benchmarks.accelerator --out results/accelerator

It needs no network. The pretrained families get random weights, of BART-base's size on an
accelerator and tiny on a CPU. It writes DEVICE.json, and fails if anything disagrees.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from paraphrase_rl import files

# A GPU multiplies float32 in a shorter format, and a TPU in bfloat16.
TOLERANCE = 0.05
_STEPS = 4
_DATA = {f"data.{split}": f"sample:{split}" for split in ("train", "valid")}
_SHARED = {
    **_DATA,
    "deterministic": True,
    "log.every": 1,
    "log.eval_limit": 8,
    "train.steps": _STEPS,
}
_SHARED |= {"train.schedule": "constant", "train.batch_size": 8, "checkpoint.use": "latest"}


def _cases(scratch: Path) -> dict[str, tuple[str, dict[str, Any]]]:
    bart = {"model.base": str(scratch / "bart"), "model.lora_rank": 8, "decode.detector": ""}
    # A run is resumed by raising its steps, which would change a rate that decays over them.
    rl = {"rl.steps": _STEPS, "rl.schedule": "constant"}
    return {
        "pointer": ("demo:tiny", rl),
        "transformer": ("quora:bart,tiny", bart | rl),
        "gnmt": ("dpil:gnmt1_nb,tiny", {}),
        "adapted": ("detector:tiny", {"model.base": str(scratch / "roberta")}),
    }


def _outputs(model: Path, task: str) -> list[float]:
    """The best beams' scores, or the probabilities of P."""
    import paraphrase_rl as prl

    pairs = [pair[:2] for pair in prl.read_pairs("sample:test")[:8]]
    if task == "detection":
        detector = prl.Detector.load(model, precision="float32")
        return [own.probabilities["P"] for own in detector.predict(pairs)]
    records = prl.Paraphraser.load(model).paraphrase([pair[0] for pair in pairs], decode="beam")
    return [own.paraphrases[0].score if own.paraphrases else 0.0 for own in records]


def _case(scratch: Path, name: str, side: str) -> dict[str, Any]:
    """The `device` side also resumes, and the `cpu` side uses the model that the other trained."""
    import paraphrase_rl as prl

    (config, own), root = _cases(scratch)[name], scratch / side
    overrides, last = _SHARED | own, "rl.steps" if "rl.steps" in own else "train.steps"
    start = time.perf_counter()
    run = prl.train(config, root / name, overrides=overrides)
    steps = [entry for entry in run.history if entry["split"] == "train"]
    # After RL's first step the losses depend on samples, which rounding can change.
    losses = [entry.get("loss/ce", entry["loss"]) for entry in steps[: _STEPS + 1]]
    result = {"losses": losses, "train_seconds": time.perf_counter() - start}
    result["seconds_a_step"] = {entry["phase"]: 1 / entry["steps_per_second"] for entry in steps}
    if side == "device":
        for count in (_STEPS // 2, _STEPS):
            again = prl.train(config, root / f"{name}-resumed", overrides=overrides | {last: count})
        weights = [(own.workdir / "weights.safetensors").read_bytes() for own in (run, again)]
        result["resumes_exactly"] = weights[0] == weights[1]
    start, task = time.perf_counter(), "generation" if "rl.steps" in own else "detection"
    result["outputs"] = _outputs(scratch / "device" / name, task)
    return result | {"predict_seconds": time.perf_counter() - start}


def _side(scratch: Path, side: str) -> None:
    import jax

    from benchmarks import random_models
    from paraphrase_rl.configs import loading
    from paraphrase_rl.settings import Settings
    from paraphrase_rl.training import devices

    devices.configure(Settings.of(loading.load("demo", {"deterministic": True})))
    device = jax.local_devices()[0]
    size = random_models.TINY if device.platform == "cpu" else random_models.BASE
    if side == "device":
        random_models.bart(scratch / "bart", size)
        random_models.roberta(scratch / "roberta", size)
    result = {
        "device": device.device_kind,
        "devices": jax.device_count(),
        "jax": jax.__version__,
        "size": size._asdict(),
        "cases": {name: _case(scratch, name, side) for name in _cases(scratch)},
        "device_peak_mb": (device.memory_stats() or {}).get("peak_bytes_in_use", 0) / 2**20,
        "host_peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    files.write_json(scratch / f"{side}.json", result)


def compared(ours: dict[str, Any], cpu: dict[str, Any]) -> dict[str, Any]:
    """One case's record, with its largest differences from the CPU's and whether it passes."""
    apart = {
        name: float(np.max(np.abs(np.subtract(ours[name], own)) / np.maximum(np.abs(own), 1)))
        for name in ("losses", "outputs")
        for own in [cpu[name]]
    }
    passed = ours["resumes_exactly"] and all(value <= TOLERANCE for value in apart.values())
    rest = {name: value for name, value in ours.items() if name not in apart}
    return rest | {
        "cpu_seconds_a_step": cpu["seconds_a_step"],
        "differences": apart,
        "passed": passed,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a folder")
    parser.add_argument("--side", choices=("device", "cpu"), help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.side:
        _side(args.out, args.side)
        return
    with tempfile.TemporaryDirectory() as folder:
        cache = {"JAX_COMPILATION_CACHE_DIR": f"{folder}/cache", "HF_HUB_OFFLINE": "1"}
        env = os.environ | cache | {"JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
        for side, own in (("device", {}), ("cpu", {"JAX_PLATFORMS": "cpu"})):
            command = [sys.executable, "-m", __spec__.name, f"--out={folder}", f"--side={side}"]
            subprocess.run(command, env=env | own, check=True, timeout=1200)
        result, cpu = (files.read_json(Path(folder) / f"{side}.json") for side in ("device", "cpu"))
    result["cases"] = {k: compared(own, cpu["cases"][k]) for k, own in result["cases"].items()}
    args.out.mkdir(parents=True, exist_ok=True)
    files.write_json(args.out / (re.sub(r"\W+", "-", result["device"].lower()) + ".json"), result)
    print(json.dumps(result, indent=1))
    if failed := [name for name, own in result["cases"].items() if not own["passed"]]:
        sys.exit(f"{', '.join(failed)}: differs from the CPU's results, or from itself on resuming")


if __name__ == "__main__":
    main()
