"""Orbax checkpoints, in checkpoints/PHASE/STEP. Steps count on from one phase to the next."""

import contextlib
import dataclasses
import errno
import glob
import json
import logging
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from flax import serialization, traverse_util

from paraphrase_rl.errors import UserError
from paraphrase_rl.settings import CheckpointSettings

_log = logging.getLogger(__name__)
PHASES = ("train", "rl")


@dataclasses.dataclass
class Progress:
    """What the loop must know, beside the train state, to go on as if it had not stopped."""

    step: int = 0
    best_step: int | None = None
    best_score: float | None = None
    stale: int = 0  # Validations since the best.


def _checksum(arrays: dict[str, np.ndarray]) -> int:
    total = 0
    for name in sorted(arrays):
        total = zlib.crc32(np.ascontiguousarray(arrays[name]).data, total)
    return total


@contextlib.contextmanager
def _orbax(path: Path) -> Iterator[ocp.Checkpointer]:
    """State is replicated, so each process reads alone and only the first writes."""
    me = jax.process_index()
    options = ocp.options.MultiprocessingOptions(
        primary_host=me, active_processes={me}, barrier_sync_key_prefix=f"p{me}"
    )
    # To finish an OCDBT checkpoint, Orbax globs its path without escaping it.
    plain = glob.escape(str(path)) == str(path)
    handler = ocp.PyTreeCheckpointHandler(use_ocdbt=plain, multiprocessing_options=options)
    absl = logging.getLogger("absl")
    absl.disabled, was = True, absl.disabled  # It logs a traceback for each error that it raises.
    try:
        yield ocp.Checkpointer(handler, multiprocessing_options=options)
    finally:
        absl.disabled = was


def _cause(error: Exception) -> str:
    """The system's own words, which TensorStore wraps in a long message."""
    wrapped = re.search(r"os_error_code='(\d+)'", str(error))
    number = int(wrapped[1]) if wrapped else getattr(error, "errno", None)
    if number:
        return "the disk is full" if number == errno.ENOSPC else os.strerror(number)
    return (str(error) or repr(error)).splitlines()[0][:120]


class Archive:
    """The checkpoints of one work directory. They hold host arrays, and so fit any devices."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()  # Orbax needs absolute paths.

    def steps(self, phase: str) -> list[int]:
        return sorted(int(p.name) for p in (self.root / phase).glob("*") if p.name.isdecimal())

    def all_steps(self) -> list[int]:
        return [step for phase in PHASES for step in self.steps(phase)]

    def path(self, step: int) -> Path:
        for phase in PHASES:
            if step in self.steps(phase):
                return self.root / phase / str(step)
        kept = ", ".join(map(str, self.all_steps())) or "none"
        raise UserError(f"{self.root.parent} has no checkpoint of step {step}; it keeps: {kept}")

    def save(self, phase: str, state: Any, progress: Progress) -> None:
        flat = traverse_util.flatten_dict(serialization.to_state_dict(state), sep=":")
        arrays = {name: np.asarray(value) for name, value in flat.items() if value is not None}
        note = json.dumps({"checksum": _checksum(arrays), **dataclasses.asdict(progress)})
        arrays["progress"] = np.frombuffer(note.encode(), np.uint8)
        path = self.root / phase / str(progress.step)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with _orbax(path) as checkpointer:
                checkpointer.save(path, arrays)
        except (OSError, ValueError) as error:
            raise UserError(
                f"could not save {path}: {_cause(error)}. Earlier checkpoints are intact; "
                "make room and run the same command to resume"
            ) from error

    def load(self, step: int) -> tuple[dict[str, np.ndarray], Progress]:
        path = self.path(step)
        try:
            with _orbax(path) as checkpointer:
                arrays = {name: np.asarray(x) for name, x in checkpointer.restore(path).items()}
            note = json.loads(arrays.pop("progress").tobytes())
            if note.pop("checksum") != _checksum(arrays):
                raise ValueError("its checksum differs")
            return arrays, Progress(**note)
        except Exception as error:  # Orbax and TensorStore raise many kinds.
            raise UserError(f"the checkpoint {path} is damaged ({_cause(error)})") from error

    def newest(self, steps: list[int]) -> tuple[dict[str, np.ndarray], Progress]:
        """The last of `steps` that is sound."""
        if not steps:
            raise UserError(f"{self.root.parent} has no checkpoint yet")
        for step in reversed(steps[1:]):
            try:
                return self.load(step)
            except UserError as error:
                _log.warning("%s; using the one before it", error)
        return self.load(steps[0])

    def params(self, which: int | str, phase: str | None = None) -> tuple[Any, int]:
        """The parameters of a step, or the "latest" or "best" of a phase (by default the last)."""
        if isinstance(which, int):
            arrays, progress = self.load(which)
        else:
            arrays, progress = self.newest(self.steps(phase) if phase else self.all_steps())
            best = progress.best_step
            if which == "best" and best and best != progress.step and best in self.all_steps():
                arrays, progress = self.load(best)
        return traverse_util.unflatten_dict(arrays, sep=":")["params"], progress.step

    def averaged(self, settings: CheckpointSettings, phase: str) -> list[int]:
        """The steps that `checkpoint.average` takes: the last, and regular saves before it. Saves
        made on an interruption have no part, so they cannot change the result."""
        first = self.steps("train")[-1] if phase == "rl" else 0
        *earlier, last = self.steps(phase)
        regular = [step for step in earlier if (step - first) % settings.every == 0]
        return [*regular, last][-settings.average :]

    def result(self, settings: CheckpointSettings, phase: str) -> tuple[Any, int]:
        """A finished phase's parameters and step, as `config.checkpoint` chooses them."""
        if settings.average == 1:
            return self.params(settings.use, phase)
        steps = self.averaged(settings, phase)
        if len(steps) < settings.average:
            _log.warning("only %d checkpoint(s) of %s are there to average", len(steps), phase)
        each = [self.params(step)[0] for step in steps]
        return jax.tree.map(lambda *arrays: np.mean(arrays, 0), *each), steps[-1]


def restore_into(state: Any, arrays: dict[str, np.ndarray]) -> Any:
    """`state`, or its shapes, with a checkpoint's arrays as its leaves."""
    template = serialization.to_state_dict(state)
    flat = traverse_util.flatten_dict(template, keep_empty_nodes=True, sep=":")
    return serialization.from_state_dict(
        state, traverse_util.unflatten_dict(flat | arrays, sep=":")
    )
