"""Whole commands, timed from outside: start-up, peak memory, and growth with the input."""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any


def measure(*arguments: object, stdout: Any = subprocess.DEVNULL) -> dict[str, float]:
    command = [sys.executable, "-m", "paraphrase_rl", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"failed: {' '.join(command)}")
    return {"seconds": time.perf_counter() - start, "peak_mb": usage.ru_maxrss / 1024}


def run(data: Path, scratch: Path) -> dict[str, Any]:
    """Compilations that the cache can keep are made before anything is timed."""

    def head(source: str, count: int) -> Path:
        with (data / source).open("rb") as lines:
            (path := scratch / f"{count}.tsv").write_bytes(
                b"".join(itertools.islice(lines, count + 1))
            )
        return path

    model = scratch / "quora"
    short = (
        "--config.train.steps=20",
        "--config.rl.steps=4",
        "--config.text.buckets=",
        "--config.log.eval_limit=256",
    )
    results: dict[str, Any] = {
        "help": measure("--help"),
        "train_quora": measure(
            "train",
            "--config=quora:pnet_all",
            f"--config.data.dir={data / 'quora'}",
            *short,
            "--workdir",
            model,
        ),
    }
    for _ in range(2):
        results["generate_one"] = measure(
            "generate", "--model=english-generator", "How can I improve my English?"
        )
    for _ in range(2):
        results["generate_default"] = measure("generate", "Please cancel my subscription.")
    tiny = (
        "--config=quora:pnet,tiny",
        "--config.train.steps=0",
        "--config.train.epochs=1",
        "--config.data.limit=0",
    )
    quiet = (
        "--config.log.eval_every=0",
        "--config.log.every=100",
        "--config.checkpoint.every=10000",
    )
    for name, source, small, flags in (
        ("prepare", "qqp/train.tsv", 9000, ("prepare", "{input}", "--out={out}")),
        (
            "train",
            "quora/train.tsv",
            2000,
            ("train", *tiny, *quiet, "--config.data.train={input}", "--workdir={out}"),
        ),
        (
            "generate",
            "quora/train.tsv",
            1024,
            ("generate", f"--model={model}", "--decode=greedy", "--input={input}"),
        ),
        (
            "detect",
            "qqp/train.tsv",
            2048,
            ("detect", "--model=english-detector", "--input={input}"),
        ),
    ):
        for i, count in enumerate((small, small, 10 * small)):
            paths = {"input": head(source, count), "out": scratch / f"{name}{i}"}
            results.setdefault(f"scaling_{name}", {})[count] = measure(
                *(flag.format(**paths) for flag in flags)
            )
    return results
