"""The one reader behind every command: any supported source to records."""

import contextlib
import dataclasses
import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from paraphrase_rl import assets
from paraphrase_rl.data_prep import columns, delimited, labels, streams, structured, tfds
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.structured import Row, as_text
from paraphrase_rl.errors import UserError
from paraphrase_rl.text.tokens import normalize

_log = logging.getLogger(__name__)
_DEFAULTS = ReadOptions()
TABLE_SUFFIXES = (".tsv", ".csv", ".jsonl", ".ndjson", ".json", ".xlsx", ".xml")


class OnlyHeader(UserError):
    """A table has no rows, as when `prepare` is asked for a part of size 0."""


class Pair(NamedTuple):
    first: str
    second: str
    label: str = ""  # P, SP, NP, or empty in a file without labels.


@dataclasses.dataclass(frozen=True)
class Record:
    """One input of `generate`, `detect` or `mine`."""

    sentences: tuple[str, ...]
    id: str | int
    fields: dict[str, Any]
    label: str = ""  # As the file spells it.
    where: str = ""
    # A table's whole row, and what its columns hold.
    cells: Sequence[Any] = dataclasses.field(default=(), compare=False)
    layout: columns.Layout | None = dataclasses.field(default=None, compare=False)


class Skips(Counter[str]):
    """Rows left out, by cause."""

    def report(self, name: str) -> None:
        if +self:
            causes = ", ".join(f"{count} {cause}" for cause, count in (+self).items())
            _log.warning("%s: skipped %d row(s): %s", name, self.total(), causes)


def suffix_of(path: str) -> str:
    return Path(path.lower().removesuffix(".gz")).suffix


def _parallel(spec: str, encoding: str) -> Iterator[Row]:
    paths = spec.split(",")
    if len(paths) != 2:
        raise UserError(f"parallel:{spec}: expected two files, as in parallel:a.txt,b.txt")
    first, second = aligned_lines(paths, encoding)
    yield 0, ["source", "target"]
    yield from enumerate(map(list, zip(first, second, strict=True)), 1)


def aligned_lines(paths: Sequence[str], encoding: str = "") -> list[list[str]]:
    """The lines of files that must have equally many."""
    files = [list(streams.read_lines(path, encoding)) for path in paths]
    if len(set(map(len, files))) > 1:
        counts = ", ".join(f"{p} has {len(f)}" for p, f in zip(paths, files, strict=True))
        raise UserError(f"the files must have the same number of lines: {counts}")
    return files


class _Table(NamedTuple):
    rows: Iterator[Row]
    keyed: bool  # Whether the first row is certainly a header.
    unit: str  # What a row's number counts.
    form: str | delimited.Dialect = ""  # A file's: xlsx, xml, json, jsonl, or a dialect.


def _file_table(
    path: str, stream: IO[bytes], count: int, options: ReadOptions, plain: bool
) -> _Table | streams.Text:
    name, suffix = streams.display_name(path), suffix_of(path)
    magic = stream.read(5)
    if magic.startswith(b"PK\x03\x04"):
        return _Table(structured.read_xlsx(name, stream, count), False, "row", "xlsx")
    if magic.startswith((b"\xd0\xcf\x11\xe0", b"PAR1\x15", b"%PDF-")):
        raise UserError(f"{name}: xls, Parquet and PDF are not read; save it as xlsx or CSV")
    text = streams.Text(name, stream, options.encoding)
    if plain and not delimited.starts_with_header(text):
        return text
    with text.reader() as reader:
        head = reader.read(streams.MAX_LINE).lstrip()
    if suffix == ".xml" or re.match(r"<(\?xml|!DOCTYPE|Data\b)", head):
        return _Table(*structured.read_xml(text), "record", "xml")
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\{\s*"|\[\s*[{\["]', head):
        lines = suffix in (".jsonl", ".ndjson") and not head.startswith("[")
        if lines or re.match(r"[{\[].*[}\]]\s*\n\s*[{\[]", head):
            return _Table(*structured.read_json_lines(text), "line", "jsonl")
        return _Table(*structured.read_json(text), "record", "json")
    rows, dialect = delimited.read_delimited(text, suffix, count, options)
    return _Table(rows, False, "line", dialect)


@contextlib.contextmanager
def _open(
    path: str, count: int, options: ReadOptions, plain: bool = False
) -> Iterator[_Table | streams.Text]:
    """A source's table; or, with `plain`, its text if it does not start with a usual header."""
    scheme, _, rest = path.partition(":")
    if scheme == "tfds":
        yield _Table(tfds.read_rows(rest), True, "record")
    elif scheme == "parallel":
        yield _Table(_parallel(rest, options.encoding), True, "line")
    else:
        with streams.open_bytes(assets.sample(rest) if scheme == "sample" else path) as stream:
            yield _file_table(path, stream, count, options, plain)


def _filled(rows: Iterator[Row], skips: Skips) -> Iterator[tuple[int, list[Any], list[str]]]:
    """The rows that are not empty, each with its cells as text, up to the last that is filled."""
    for number, cells in rows:
        texts = [as_text(cell) for cell in cells]
        while texts and not texts[-1].strip():
            texts.pop()
        if texts:
            yield number, cells, texts
        else:
            skips["empty"] += 1


def _records(
    name: str, table: _Table, count: int, options: ReadOptions, skips: Skips
) -> Iterator[Record]:
    rows = _filled(table.rows, skips)
    head = list(itertools.islice(rows, 200))
    if not head:
        raise UserError(f"{name}: the file is empty")
    sample = [texts for _, _, texts in head]
    layout = columns.find_layout(name, sample, count, options, table.keyed)
    skips["above the table"] += layout.start - layout.has_header
    width, header = len(layout.names), sample[layout.start - 1] if layout.has_header else None
    position = 0
    for number, cells, texts in itertools.chain(head[layout.start :], rows):
        where = f"{name}, {table.unit} {number}"
        if texts == header and not table.keyed:
            skips["repeating the header"] += 1
            continue
        if len(texts) > width or (table.unit == "line" and len(cells) <= max(layout.sentences)):
            raise UserError(
                f"{where}: {len(texts)} field(s) where the table has {width}; "
                "a field that holds the delimiter or a line break needs quotes"
            )
        cells, texts = ((own + [""] * width)[:width] for own in (cells, texts))
        for i in layout.sentences:
            if isinstance(cells[i], dict | list):
                raise UserError(
                    f"{where}: '{layout.names[i]}' holds a list or an object, not a sentence; "
                    "write a record for each sentence or pair"
                )
        position += 1
        yield Record(
            sentences=tuple(normalize(texts[i]) for i in layout.sentences),
            id=position if layout.id is None or not texts[layout.id] else cells[layout.id],
            fields={
                column: cells[i]
                for i, column in enumerate(layout.names)
                if i not in (*layout.sentences, layout.id)
            },
            label="" if layout.label is None else texts[layout.label],
            where=where,
            cells=cells,
            layout=layout,
        )
    if not position:
        what = "pair of sentences" if count == 2 else "sentence"
        raise OnlyHeader(f"{name}: holds a header and no {what}")


def _contents(
    path: str, source: _Table | streams.Text, count: int, options: ReadOptions, skips: Skips | None
) -> Iterator[Record]:
    name, own_skips = streams.display_name(path), Skips() if skips is None else skips
    if isinstance(source, _Table):
        yield from _records(name, source, count, options, own_skips)
    else:
        number = 0
        for number, line in enumerate(source.plain_lines(), 1):
            yield Record((normalize(line),), number, {})
        if not number:
            raise UserError(f"{name}: the file is empty")
    if skips is None:
        own_skips.report(name)


def _read(
    path: str, count: int, options: ReadOptions, skips: Skips | None, plain: bool = False
) -> Iterator[Record]:
    with _open(path, count, options, plain) as source:
        yield from _contents(path, source, count, options, skips)


def _may_be_plain(path: str, options: ReadOptions) -> bool:
    return suffix_of(path) not in TABLE_SUFFIXES and not options.first_column


def read_records(
    path: str, count: int, options: ReadOptions = _DEFAULTS, skips: Skips | None = None
) -> Iterator[Record]:
    """Streams a table's rows, with `count` sentences each. Only wholly empty rows are left out."""
    return _read(path, count, options, skips)


def read_sentences(path: str, options: ReadOptions = _DEFAULTS) -> Iterator[Record]:
    """One sentence a record: a table's column, or the lines of any other file."""
    return _read(path, 1, options, None, _may_be_plain(path, options))


def read_opened(
    path: str, stream: IO[bytes], options: ReadOptions
) -> tuple[str | delimited.Dialect, list[Record]]:
    """`read_sentences` from the file's open stream, with the form that the file has."""
    source = _file_table(path, stream, 1, options, _may_be_plain(path, options))
    form = source.form if isinstance(source, _Table) else delimited.Dialect("\n", False)
    return form, list(_contents(path, source, 1, options, None))


def read_pairs(path: str, options: ReadOptions = _DEFAULTS) -> list[Pair]:
    """A file's usable pairs: all of them labelled, or none. Skipped rows are reported."""
    skips, pairs = Skips(), []
    for record in read_records(path, 2, options, skips):
        label = labels.parse_label(record.label)
        if label is None:
            raise UserError(
                f"{record.where}: unknown label '{record.label[:40]}'; labels are P/SP/NP, 1/0, "
                "true/false or Y/N (--label-column none ignores them)"
            )
        if not all(record.sentences):
            skips["with an empty sentence"] += 1
        elif label == labels.UNDECIDED:
            skips["with 3 votes of 6"] += 1
        else:
            pairs.append(Pair(record.sentences[0], record.sentences[1], label))
    if labelled := [pair for pair in pairs if pair.label]:
        skips["without a label"] += len(pairs) - len(labelled)
        pairs = labelled
    skips.report(streams.display_name(path))
    if not pairs:
        raise UserError(f"{streams.display_name(path)}: holds no pair of sentences")
    return pairs


def read_paraphrases(path: str, options: ReadOptions = _DEFAULTS) -> list[Pair]:
    """The pairs a generator can use: of a labelled file, only its paraphrases."""
    pairs = read_pairs(path, options)
    kept = [pair for pair in pairs if pair.label in ("", "P")]
    Skips({"not labelled as paraphrases": len(pairs) - len(kept)}).report(path)
    if not kept:
        raise UserError(f"{path}: no pair is labelled as a paraphrase")
    return kept


def read_labelled(path: str, options: ReadOptions = _DEFAULTS) -> list[Pair]:
    pairs = read_pairs(path, options)
    if not pairs[0].label:
        raise UserError(
            f"{path}: has no labels, which training or evaluating a detector needs; name their "
            "column with --label-column (data.label_column), or use `detect` to predict them"
        )
    return pairs
