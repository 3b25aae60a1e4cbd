"""The run's logs: metrics.jsonl and TensorBoard events.

clu's writers import TensorFlow, so the events come from tensorboardX.
"""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from paraphrase_rl import files

LOG = "metrics.jsonl"


def read_log(workdir: Path) -> list[dict[str, Any]]:
    path = workdir / LOG
    lines = path.read_text("utf-8", "replace").split("\n") if path.is_file() else []
    entries = []
    for line in lines:
        try:
            entries.append(json.loads(line))
        except ValueError:
            continue  # A line that a kill or a full disk cut short.
    return entries


def _line(entry: Mapping[str, Any]) -> str:
    return json.dumps(entry, ensure_ascii=False) + "\n"


class Writer:
    """Logs from `step` on. Entries after it, of steps that a kill undid, are dropped."""

    def __init__(self, workdir: Path, phase: str, step: int) -> None:
        from tensorboardX import SummaryWriter

        kept = [entry for entry in read_log(workdir) if entry["step"] <= step]
        files.write_text(workdir / LOG, "".join(map(_line, kept)))
        self._path, self._phase = workdir / LOG, phase
        self._events = SummaryWriter(str(workdir / "tensorboard"), purge_step=step + 1)

    def write(
        self,
        step: int,
        split: str,
        scalars: Mapping[str, float],
        samples: Sequence[Mapping[str, str]] = (),
    ) -> None:
        entry: dict[str, Any] = {"step": step, "phase": self._phase, "split": split}
        entry |= {name: value if math.isfinite(value) else None for name, value in scalars.items()}
        if samples:
            entry["samples"] = list(samples)
            text = "\n\n".join("\n".join(f"    {k}: {v}" for k, v in s.items()) for s in samples)
            self._events.add_text(f"{split}/samples", text, step)
        with self._path.open("a", encoding="utf-8") as log:
            log.write(_line(entry))
        for name, value in scalars.items():
            if math.isfinite(value):
                self._events.add_scalar(f"{split}/{name}", value, step)

    def close(self) -> None:
        self._events.close()
