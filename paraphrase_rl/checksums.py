"""Hashes of a stored folder's files, in a list that `sha256sum -c` can check too.

A file that the list does not name passes, as do all of a folder from before there were lists.
"""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

from paraphrase_rl import files

LIST = "checksums.sha256"


def of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _listed(folder: Path) -> dict[str, str]:
    path = folder / LIST
    lines = path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def _write(folder: Path, digests: dict[str, str]) -> None:
    lines = (f"{digest}  {name}\n" for name, digest in sorted(digests.items()) if name)
    files.write_text(folder / LIST, "".join(lines))


@contextlib.contextmanager
def listed(path: Path) -> Iterator[Path]:
    """`files.atomic` for a file whose hash joins its folder's list."""
    with files.atomic(path) as scratch:
        yield scratch
        _write(path.parent, _listed(path.parent) | {path.name: of(scratch)})


def list_all(folder: Path) -> None:
    _write(folder, {p.name: of(p) for p in folder.iterdir() if p.is_file() and p.name != LIST})


def differs(path: Path) -> bool:
    expected = _listed(path.parent).get(path.name)
    return expected is not None and expected != of(path)
