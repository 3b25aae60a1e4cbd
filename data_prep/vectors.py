"""Word vectors in GloVe's or word2vec's formats."""

import contextlib
import io
import zipfile
from collections.abc import Container, Iterator
from typing import IO

import numpy as np

from paraphrase_rl.data_prep import reader, streams
from paraphrase_rl.errors import UserError


def _binary_entries(stream: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    count, size = map(int, stream.readline(100).split())
    for _ in range(count):
        word = bytearray()
        while (byte := stream.read(1)) not in (b" ", b""):
            word += byte
        yield word.decode(errors="replace").strip(), stream.read(4 * size)


def _parse(path: str, stream: IO[bytes], words: Container[str]) -> dict[str, np.ndarray]:
    vectors: dict[str, np.ndarray] = {}
    if reader.suffix_of(path) == ".bin":
        for word, data in _binary_entries(stream):
            if word.lower() in words:
                vectors.setdefault(word.lower(), np.frombuffer(data, "<f4"))
        return vectors
    size = 0
    for line in streams.Text(path, stream, "utf-8"):
        size = size or (line.strip().count(" ") if line.strip().count(" ") > 1 else 0)
        if size and line.partition(" ")[0].lower() in words:
            word, *values = line.strip().rsplit(" ", size)
            vectors.setdefault(word.lower(), np.array(values, np.float32))
    return vectors


def read_vectors(path: str, words: Container[str]) -> dict[str, np.ndarray]:
    """The vectors of the lower-case `words` in a file: text, .bin, gzip or a zip of one."""
    try:
        with streams.open_bytes(path) as stream, contextlib.ExitStack() as stack:
            if zipfile.is_zipfile(stream):
                archive = stack.enter_context(zipfile.ZipFile(stream))
                if len(entries := archive.infolist()) != 1:
                    raise UserError(f"{path}: holds {len(entries)} files; unpack the one to use")
                streams.check_unpacked(path, stream.seek(0, io.SEEK_END), entries[0].file_size)
                stream = stack.enter_context(archive.open(entries[0]))
            stream.seek(0)
            vectors = _parse(path, stream, words)
    except UserError:
        raise
    except (ValueError, zipfile.BadZipFile) as error:
        raise UserError(f"{path}: not a GloVe or word2vec file ({error})") from error
    if len({len(vector) for vector in vectors.values()}) != 1:
        raise UserError(
            f"{path}: has no vectors, or none of one length, for the words of this data"
        )
    return vectors
