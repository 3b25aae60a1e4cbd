"""A work directory, opened for training: its lock, its record, and the rules of resuming."""

import contextlib
import gzip
import importlib.metadata
import json
import logging
import platform
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np

import paraphrase_rl
from paraphrase_rl import checksums, files
from paraphrase_rl.configs.loading import flatten
from paraphrase_rl.data_prep.splits import Data
from paraphrase_rl.errors import UserError
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage import store

_log = logging.getLogger(__name__)
_LOCK = ".lock"
_PATIENCE_HOURS = 48  # For another shard of a study to finish a shared pre-training.
_LIBRARIES = ("jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "numpy", "regex", "tokenizers")
# Fields that may change when a run resumes. The data is compared by its hash, not by its path.
_FREE = (
    "data.",
    "log.",
    "checkpoint.",
    "distributed.",
    "decode.",
    "study.",
    "deterministic",
    "precision",
    "rl.init_from",
    "rl.scoring",
)
_ENDS = (".epochs", ".steps", ".patience", "checkpoint.use", "checkpoint.average")


@contextlib.contextmanager
def locked(path: Path, wait: bool = False) -> Iterator[None]:
    """Makes this process the folder's only writer. The system frees the lock if it dies."""
    if jax.process_index():
        yield
        return
    files.refuse_url(path)
    path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path / _LOCK)
    try:
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(blocking=False)
        if not lock.is_locked:
            if wait:
                _log.info("waiting up to %d hours for the run in %s", _PATIENCE_HOURS, path)
            lock.acquire(timeout=wait * _PATIENCE_HOURS * 3600)
    except filelock.Timeout as error:
        raise UserError(f"{path} is in use by another run; wait, or choose another") from error
    try:
        yield
    finally:
        lock.release()


def differences(
    stored: store.Stored,
    config: Settings,
    data: Data,
    free: tuple[str, ...] = (),
    exact: bool = False,
) -> list[str]:
    """What sets a run apart from a stored one, leaving out fields that start with `free`, and
    unless `exact` those that only say where it ends."""
    old, new = flatten(stored.config.to_dict()), flatten(config.to_dict())
    if old["task"] != new["task"]:
        return [f"task was {old['task']}, now {new['task']}"]
    changed = [
        f"{name} was {old.get(name)!r}, now {value!r}"
        for name, value in new.items()
        if old.get(name) != value
        if (exact if name.endswith(_ENDS) else not name.startswith(_FREE + free))
    ]
    hashes, none = data.hashes(), {"pairs": 0}
    for split in ("train", "valid") if "rl." in free else ("train", "valid", "sentences"):
        was, now = stored.meta["data"].get(split, none), hashes.get(split, none)
        if was != now:
            kind = "sentences" if split == "sentences" else "pairs"
            changed.append(f"data.{split} has other {kind} ({was['pairs']}, now {now['pairs']})")
    return changed


def _has_only_weights(stored: store.Stored) -> bool:
    """Whether a finished model has lost the checkpoint that it could be made again from."""
    try:
        return (
            store.read_weights(stored.path / store.WEIGHTS)[1]
            not in stored.checkpoints().all_steps()
        )
    except (UserError, FileNotFoundError):
        return False


def open_existing(path: Path, config: Settings, data: Data) -> store.Stored | None:
    """The run already in `path`, if there is one and `config` may resume it."""
    if not (path / store.META).is_file():
        names = {p.name for p in path.glob("*") if not p.name.startswith((".partial-", _LOCK))}
        names.discard(checksums.LIST)
        if names and store.PAIRS.format("train") not in names:  # `record` writes that first.
            raise UserError(f"{path} holds other files and no run; choose an empty or new folder")
        return None
    stored = store.Stored.open(path)
    if not (path / store.PAIRS.format("train")).is_file():
        raise UserError(f"{path} is an export, which cannot be trained; choose another folder")
    if (changed := differences(stored, config, data, exact=True)) and _has_only_weights(stored):
        raise UserError(
            f"{path} holds a finished model without its checkpoints, which this run would replace: "
            f"{'; '.join(changed)}. Use a new --workdir"
        )
    free: tuple[str, ...] = () if (path / store.CHECKPOINTS / "rl").is_dir() else ("rl.",)
    if changed := differences(stored, config, data, free):
        if not stored.checkpoints().all_steps():
            return None  # Nothing was learned yet, so nothing is lost by starting again.
        raise UserError(f"{path} holds another run: {'; '.join(changed)}. Use a new --workdir")
    return stored


def require_same(stored: store.Stored | None, phase: str, inputs: Mapping[str, str]) -> None:
    """Refuses to go on with a phase if a reward or a model that it read has another hash now."""
    if stored and stored.checkpoints().steps(phase):
        before = stored.meta.get("inputs", {})
        if changed := [name for name, now in inputs.items() if before.get(name, now) != now]:
            raise UserError(
                f"{stored.path} cannot resume: {' and '.join(changed)} changed since the run "
                "began. Restore it, or use a new --workdir"
            )


def record(
    path: Path,
    config: Settings,
    data: Data,
    notes: Mapping[str, Any],
    contents: Mapping[str, Any],
    origin: store.Stored | None = None,
) -> None:
    """Writes all but the weights. model.json comes last: it marks the folder as a run.

    What `origin`, the model that the run goes on from, has seen stays seen.
    """
    if jax.process_index():
        return
    for split in ("train", "valid"):
        rows = getattr(data, split)
        if not all(pair.label for pair in rows):  # Rows of one kind, so that `audit` can read them.
            rows = [pair[:2] for pair in rows]
        with checksums.listed(path / store.PAIRS.format(split)) as scratch:
            pairs = json.dumps(rows, ensure_ascii=False).encode()
            scratch.write_bytes(gzip.compress(pairs, compresslevel=3, mtime=0))
    texts = {text for pair in data.train + data.sentences for text in pair[:2] if text}
    earlier = [store.read_array(origin.path / store.SEEN)] if origin else []
    seen = np.unique(np.concatenate([store.sentence_hashes(texts), *earlier]))
    for name, content in {**contents, store.SEEN: seen}.items():
        with checksums.listed(path / name) as scratch:
            if isinstance(content, str):
                scratch.write_text(content, encoding="utf-8", newline="")
            else:
                np.save(scratch, content)
    versions = {"paraphrase-rl": paraphrase_rl.__version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    meta = {
        "format_version": store.FORMAT_VERSION,
        "config": config.to_dict(),
        "data": data.hashes(),
        "versions": versions,
        "devices": f"{jax.device_count()} x {jax.local_devices()[0].device_kind}",
        **notes,
    }
    files.write_json(path / store.META, meta)
