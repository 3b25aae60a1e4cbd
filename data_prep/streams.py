"""Paths, pipes and gzip to text, within stated limits."""

import contextlib
import gzip
import io
import itertools
import logging
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import chardet

from paraphrase_rl import checksums, files
from paraphrase_rl.errors import UserError

_log = logging.getLogger(__name__)
MAX_LINE = 1_000_000  # Characters in a line, a cell or an XML element.
MAX_NESTING = 32
MAX_JSON = 256 << 20  # A JSON document is read whole; JSON Lines streams.
MAX_UNPACKED = 8 << 30
MAX_RATIO = 200  # Unpacked size over packed size, for anything that unpacks to over 32 MiB.
_BLOCK = 1 << 20
_NAME_IT = "save it as UTF-8, or name its encoding (--encoding, data.encoding)"
# One Latin code page only: a few accents cannot tell Windows-1252 from the others.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949"),
)


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > min(MAX_UNPACKED, max(32 << 20, MAX_RATIO * packed)):
        raise UserError(
            f"{name}: unpacks to more than the limit of {MAX_UNPACKED >> 30} GiB or "
            f"{MAX_RATIO} times its size; unpack it yourself if you trust it"
        )


def _gunzip(name: str, packed: IO[bytes], unpacked: IO[bytes]) -> None:
    size = packed.seek(0, io.SEEK_END)
    packed.seek(0)
    try:
        with gzip.open(packed) as source:
            while block := source.read(_BLOCK):
                unpacked.write(block)
                check_unpacked(name, size, unpacked.tell())
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UserError(f"{name}: damaged gzip file ({error})") from error


@contextlib.contextmanager
def open_bytes(path: str) -> Iterator[IO[bytes]]:
    """A seekable, unpacked stream. Pipes and gzip go through a temporary file, so that a dialect
    can be checked against the whole input in constant memory."""
    files.refuse_url(path)
    with contextlib.ExitStack() as stack:
        stream: IO[bytes]
        try:
            stream = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}") from error
        if checksums.differs(Path(path)):  # Only a warning, since people edit prepared data.
            message = "%s was damaged or edited: its hash is not the one in %s"
            _log.warning(message, path, checksums.LIST)
        if path == "-" or not stream.seekable():
            pipe, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, stream)
            stream.seek(0)
        if stream.read(2) == b"\x1f\x8b":
            packed, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            _gunzip(display_name(path), packed, stream)
        stream.seek(0)
        yield stream


def _detect(name: str, stream: IO[bytes]) -> str:
    """chardet's answer for the 64 KiB from where the stream stops being plain ASCII."""
    blocks = iter(lambda: stream.read(256), b"")
    rest = itertools.dropwhile(lambda block: block.isascii() and 0 not in block, blocks)
    found = chardet.detect(
        next(rest, b"") + stream.read(1 << 16),
        max_bytes=1 << 16,
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )
    if not (encoding := found["encoding"]) or found["confidence"] < 0.001:
        raise UserError(f"{name}: not text in a known encoding; {_NAME_IT}")
    if not encoding.startswith("utf-8"):
        _log.info("%s: reading it as %s; --encoding names another", name, encoding)
    return encoding


class Text:
    """A stream's lines, which can be read more than once."""

    def __init__(self, name: str, stream: IO[bytes], encoding: str = "") -> None:
        self.name, self._stream = name, stream
        stream.seek(0)
        self.encoding = encoding or _detect(name, stream)
        try:
            "".encode(self.encoding)
        except LookupError as error:
            raise UserError(f"unknown encoding '{encoding}'") from error

    @contextlib.contextmanager
    def reader(self, newline: str | None = None) -> Iterator[IO[str]]:
        self._stream.seek(0)
        reader = io.TextIOWrapper(self._stream, self.encoding, "surrogateescape", newline)
        try:
            if reader.read(1) != "\ufeff":
                reader.seek(0)
            yield reader
        except UnicodeError as error:
            raise UserError(f"{self.name}: not {self.encoding} text; {_NAME_IT}") from error
        finally:
            if not self._stream.closed:
                reader.detach()

    def check(self, text: str, line: int) -> str:
        if "\0" in text:
            raise UserError(f"{self.name}, line {line}: holds a NUL character, so it is not text")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            where = f"{self.name}, line {line}"
            raise UserError(f"{where}: not {self.encoding} text; {_NAME_IT}") from error
        return text

    def _lines(self, newline: str | None) -> Iterator[str]:
        with self.reader(newline) as reader:
            for number, line in enumerate(iter(lambda: reader.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise UserError(
                        f"{self.name}, line {number}: longer than the limit of "
                        f"{MAX_LINE:,} characters"
                    )
                yield self.check(line, number)

    def __iter__(self) -> Iterator[str]:
        return self._lines(None)

    def plain_lines(self) -> Iterator[str]:
        """Lines without their endings. A lone carriage return is a space, unless such returns
        are over twice as many as the line feeds."""
        with self.reader("") as reader:
            head = reader.read(MAX_LINE)
        old_mac = head.count("\r") - head.count("\r\n") > 2 * head.count("\n")
        for line in self._lines(None if old_mac else "\n"):
            yield line.rstrip("\r\n").replace("\r", " ")


def read_lines(path: str, encoding: str = "") -> Iterator[str]:
    """Every line of a plain text file, blank ones too, without its line ending."""
    with open_bytes(path) as stream:
        yield from Text(display_name(path), stream, encoding).plain_lines()
