"""Output that is written whole or not at all. Every output goes through `atomic`."""

import contextlib
import errno
import json
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from paraphrase_rl.errors import UserError

_SCRATCH = ".partial-"
_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+):/")  # `Path` has made one slash of the two.


def refuse_url(path: str | Path) -> None:
    if url := _URL.match(Path(path).as_posix() + "/"):
        raise UserError(
            f"{url[1]}://{Path(path).as_posix()[url.end() :]} is a URL, and only local paths are "
            "read and written; copy to or from a local folder, or mount the storage"
        )


def refuse_overwrite(output: Path, inputs: Iterable[str | Path]) -> None:
    """Refuses an output that is one of `inputs`, or that standard input is redirected from."""
    if not os.path.isfile(output):
        return
    names = [str(name) for name in inputs]
    names += [part for name in names for part in name.removeprefix("parallel:").split(",")]
    sources = [os.stat(name) for name in names if os.path.exists(name)]
    with contextlib.suppress(AttributeError, OSError, ValueError):  # It may be closed or absent.
        sources.append(os.fstat(sys.stdin.fileno()))
    if any(os.path.samestat(output.stat(), source) for source in sources):
        raise UserError(f"{output} is also an input; choose another output path")


def require_empty(folder: Path) -> None:
    refuse_url(folder)
    if folder.exists() and (
        not folder.is_dir() or any(not p.name.startswith(_SCRATCH) for p in folder.iterdir())
    ):
        raise UserError(f"{folder} already exists and is not an empty folder; choose another")


def _remove(path: Path) -> None:
    if os.path.isdir(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def _fill(folder: Path, scratch: Path) -> None:
    """Moves the contents in. A folder that exists may be a mount point or a shell's current one,
    so it is never replaced."""
    if not scratch.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    with contextlib.ExitStack() as undo:
        require_empty(folder)
        for child in list(scratch.iterdir()):
            undo.callback(_remove, folder / child.name)
            child.rename(folder / child.name)
        undo.pop_all()


def _replace(path: Path, scratch: Path) -> None:
    if scratch.is_file():
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
    if path.is_file():
        with contextlib.suppress(AttributeError, OSError):  # Where the system allows it.
            os.chown(scratch, -1, path.stat().st_gid)
            os.chown(scratch, path.stat().st_uid, -1)
        with contextlib.suppress(PermissionError):  # Some file systems have no modes.
            shutil.copymode(path, scratch)
    scratch.replace(path)


@contextlib.contextmanager
def atomic(path: Path, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """Yields a scratch path, for a file or a folder, that becomes `path` if the block succeeds.

    A file that is replaced keeps its mode. A URL, a read-only file and any of `inputs` are refused.
    """
    refuse_url(path)
    refuse_overwrite(path, inputs)
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # A device or a pipe must be written to, not replaced.
        return
    if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise UserError(f"{path} is read-only; make it writable, or choose another output path")
    path = Path(os.path.realpath(path))
    inside = path.is_dir()
    scratch = (path if inside else path.parent) / f"{_SCRATCH}{os.getpid()}-{path.name[-50:]}"
    new_folders = [folder for folder in path.parents if not folder.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove(scratch)  # A killed process may have had this one's id.
        if path.is_file():
            scratch.touch(0o600)  # What replaces a private file is never public.
        yield scratch
        (_fill if inside else _replace)(path, scratch)
        new_folders.clear()
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        _remove(scratch)
        with contextlib.suppress(OSError):
            for folder in new_folders:
                folder.rmdir()


def write_text(path: Path, text: str, inputs: Iterable[str | Path] = ()) -> None:
    with atomic(path, inputs) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}") from error
