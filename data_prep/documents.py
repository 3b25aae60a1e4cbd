"""A file's whole text, and the way to write an edited text as the file was written."""

import codecs
import io
from typing import IO, NamedTuple

from paraphrase_rl.data_prep import streams
from paraphrase_rl.errors import UserError

MARKDOWN = (".md", ".markdown", ".mdx")
MAX_DOCUMENT = 64 << 20
_BINARY = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"{\\rtf", b"\x89PNG", b"\xff\xd8\xff")


class Document(NamedTuple):
    text: str  # With its line endings, and its byte-order mark if it has one.
    encoding: str

    @property
    def newline(self) -> str:
        first = io.StringIO(self.text, newline="").readline()
        return first[len(first.rstrip("\r\n")) :] or "\n"


def decode(name: str, stream: IO[bytes], encoding: str = "") -> Document:
    if stream.seek(0, io.SEEK_END) > MAX_DOCUMENT:
        raise UserError(f"{name}: over the limit of {MAX_DOCUMENT >> 20} MiB; split it")
    stream.seek(0)
    data = stream.read()
    if data.startswith(_BINARY):
        raise UserError(f"{name}: not a text file; save it as plain text or Markdown")
    text = streams.Text(name, stream, encoding)
    for _ in text:  # Names the line of any fault.
        pass
    # These three codecs would drop the mark, and write their own.
    encoding = codecs.lookup(text.encoding).name.removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        little = not data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        encoding += "-le" if little else "-be"
    return Document(data.decode(encoding), encoding)


def read(path: str, encoding: str = "") -> Document:
    with streams.open_bytes(path) as stream:
        return decode(streams.display_name(path), stream, encoding)
