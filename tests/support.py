"""Paths, settings and helpers that several test files use."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
FIXTURES = ROOT / "tests" / "fixtures"
COMMAND = [sys.executable, str(ROOT / "launch.py")]

# Both phases end in mid-epoch, with dropout on.
GENERATOR = [
    "--config=demo:tiny",
    "--config.train.steps=200",
    "--config.rl.steps=24",
    "--config.log.eval_every=100",
    "--config.log.every=4",
]
DETECTOR = ["--config=demo:compare,tiny", "--config.train.steps=200", "--config.log.eval_every=100"]


def start(*arguments, env=None, **options):
    command = [*COMMAND, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env={**os.environ, **(env or {})}, **pipes, **options)


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == status, err
    return out, err


def checkpoint(workdir, step=None):
    """Every array of a run's newest checkpoint, or of `step`."""
    from paraphrase_rl.storage.checkpoints import Archive

    archive = Archive(workdir / "checkpoints")
    return archive.load(step or archive.all_steps()[-1])[0]


def assert_bitwise_equal(first, second):
    assert first.keys() == second.keys()
    assert [name for name in first if first[name].tobytes() != second[name].tobytes()] == []
