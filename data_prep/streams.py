"""Paths, pipes and gzip to text, within stated limits."""

import codecs
import contextlib
import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from paraphrase_rl.errors import UserError

MAX_LINE = 1_000_000  # Characters in a line, a cell or an XML element.
MAX_NESTING = 32
MAX_JSON = 256 << 20  # A JSON document is read whole; JSON Lines streams.
MAX_UNPACKED = 8 << 30
MAX_RATIO = 200  # Unpacked size over packed size, for anything that unpacks to over 32 MiB.
_BLOCK = 1 << 20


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
    with contextlib.ExitStack() as stack:
        stream: IO[bytes]
        try:
            stream = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}") from error
        if path == "-" or not stream.seekable():
            pipe, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, stream)
            stream.seek(0)
        if stream.read(2) == b"\x1f\x8b":
            packed, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            _gunzip(display_name(path), packed, stream)
        stream.seek(0)
        yield stream


def _guess_encoding(stream: IO[bytes]) -> str:
    """UTF-16 by its mark or its zero bytes; Windows-1252 if the first non-ASCII is not UTF-8."""
    head = stream.read(4096)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-32" if head.startswith(codecs.BOM_UTF32_LE) else "utf-16"
    if head.count(0) > len(head) / 20:
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    while head and head.isascii():
        head = stream.read(_BLOCK)
    text = (head + stream.read(4)).decode("utf-8", "replace")
    broken = text.count("\ufffd") - head.count("\ufffd".encode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - broken
    return "cp1252" if broken > valid else "utf-8"


class Text:
    """A stream's lines, which can be read more than once."""

    def __init__(self, name: str, stream: IO[bytes], encoding: str = "") -> None:
        self.name, self._stream = name, stream
        stream.seek(0)
        self.encoding = encoding or _guess_encoding(stream)
        try:
            "".encode(self.encoding)
        except LookupError as error:
            raise UserError(f"unknown encoding '{encoding}'") from error

    @contextlib.contextmanager
    def reader(self) -> Iterator[IO[str]]:
        self._stream.seek(0)
        reader = io.TextIOWrapper(self._stream, self.encoding, "surrogateescape")
        try:
            if reader.read(1) != "\ufeff":
                reader.seek(0)
            yield reader
        except UnicodeError as error:
            raise self._undecodable(self.name) from error
        finally:
            if not self._stream.closed:
                reader.detach()

    def _undecodable(self, where: str) -> UserError:
        return UserError(
            f"{where}: not {self.encoding} text; save it as UTF-8, or name its encoding "
            "(--encoding, data.encoding)"
        )

    def check(self, text: str, line: int) -> str:
        if "\0" in text:
            raise UserError(f"{self.name}, line {line}: holds a NUL character, so it is not text")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise self._undecodable(f"{self.name}, line {line}") from error
        return text

    def __iter__(self) -> Iterator[str]:
        with self.reader() as reader:
            for number, line in enumerate(iter(lambda: reader.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise UserError(
                        f"{self.name}, line {number}: longer than the limit of "
                        f"{MAX_LINE:,} characters"
                    )
                yield self.check(line, number)


def read_lines(path: str, encoding: str = "") -> Iterator[str]:
    """Every line of a plain text file, blank ones too, without its line ending."""
    with open_bytes(path) as stream:
        for line in Text(display_name(path), stream, encoding):
            yield line.removesuffix("\n")
