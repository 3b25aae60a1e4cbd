"""A file of labelled examples, and the same file with more. New rows follow the last old one."""

import csv
import functools
import io
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from paraphrase_rl.data_prep import documents, rasa, reader, streams, structured, writer
from paraphrase_rl.data_prep.columns import Layout, ReadOptions
from paraphrase_rl.data_prep.delimited import Dialect
from paraphrase_rl.data_prep.documents import Document
from paraphrase_rl.data_prep.headers import key
from paraphrase_rl.data_prep.structured import as_text
from paraphrase_rl.errors import UserError, require

_LABELS = ("intent", "label", "class", "category", "tag", "topic", "target")
_QUOTABLE = re.compile(r'^"|[\t\r\n]')

Rows = list[list[Any]]


class Example(NamedTuple):
    text: str
    label: str


class Examples(NamedTuple):
    examples: list[Example]
    extended: Callable[[Sequence[Sequence[str]]], bytes]  # From each example's new texts.


def _label_column(name: str, layout: Layout, options: ReadOptions) -> int | None:
    if options.label_column:
        return layout.label
    others = [i for i in range(len(layout.names)) if i not in (*layout.sentences, layout.id)]
    usual = [i for label in _LABELS for i in others if key(layout.names[i]) == label]
    if len(others) > 1 and not usual:
        raise UserError(
            f"{name}: cannot tell which of {', '.join(layout.names[i] for i in others)} is the "
            "label; name it with --label-column, or give --label-column none"
        )
    return next(iter(usual or others), None)


def _after(document: Document, lines: str) -> bytes:
    """The document with further lines, which come before any empty ones at its end."""
    body = document.text.rstrip("\r\n")
    lines = "".join(document.newline + line for line in lines.split("\n")[:-1])
    return (body + lines + document.text[len(body) :]).encode(document.encoding)


def _delimited(
    document: Document, dialect: Dialect, column: int, is_csv: bool, rows: Rows
) -> bytes:
    out = io.StringIO()
    for row in rows:
        row[column] = writer.inert(row[column]) if is_csv else row[column]
        # Most readers of TSV take a quote inside a cell for text.
        bare = dialect.delimiter == "\t" and not is_csv and not any(map(_QUOTABLE.search, row))
        if (dialect.quoted and not bare) or dialect.delimiter in row[column]:
            # A single column is read with tabs, and a spreadsheet would split it at commas.
            delimiter = "," if is_csv and len(row) == 1 else dialect.delimiter
            csv.writer(out, delimiter=delimiter, lineterminator="\n").writerow(row)
        else:
            out.write(dialect.delimiter.join(row) + "\n")
    return _after(document, out.getvalue())


def _json_lines(document: Document, rows: Rows) -> bytes:
    lines = document.text.removeprefix("\ufeff").split(document.newline[-1])
    records = structured.as_records([json.loads(line) for line in lines if line.strip()], rows)
    return _after(document, "".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records))


def _json(document: Document, rows: Rows) -> bytes:
    text = document.text.removeprefix("\ufeff")
    indent = re.search(r"\n([ \t]*)\S", text)
    value = structured.extended_json(json.loads(text), rows)
    written = json.dumps(value, ensure_ascii=False, indent=indent[1] if indent else None)
    written = written.replace("\n", document.newline) + text[len(text.rstrip()) :]
    return (document.text.removesuffix(text) + written).encode(document.encoding)


def _workbook(name: str, data: bytes, rows: Rows) -> bytes:
    openpyxl, out = require("openpyxl", "xlsx"), io.BytesIO()
    title = structured.choose_sheet(name, io.BytesIO(data), 1).title
    book = openpyxl.load_workbook(io.BytesIO(data), rich_text=True)
    sheet = book[title]
    filled = [row for row in sheet.iter_rows() if any(cell.value is not None for cell in row)]
    # The reader gives text, so numbers and dates are looked up in their columns.
    columns = zip(*filled, strict=True)
    known = [{as_text(c.value): c for c in own if c.data_type in "nbd"} for own in columns]
    for number, row in enumerate(rows, filled[-1][0].row + 1):
        for column, text in enumerate(row):
            cell = sheet.cell(number, column + 1)
            if like := known[column].get(text):
                cell.value, cell.number_format = like.value, like.number_format
            else:
                cell.value, cell.data_type = text, "s"  # Never a formula.
    book.save(out)
    return out.getvalue()


def read(path: str, options: ReadOptions) -> Examples:
    name, suffix = streams.display_name(path), reader.suffix_of(path)
    if suffix in rasa.SUFFIXES:
        nlu = rasa.Nlu(name, documents.read(path, options.encoding))
        return Examples([Example(*own) for own in nlu.examples], nlu.extended)
    with streams.open_bytes(path) as stream:
        form, records = reader.read_opened(path, stream, options)
        stream.seek(0)
        if form == "xml":
            raise UserError(f"{name}: DPIL's XML holds pairs; save its sentences as CSV or TSV")
        if form == "xlsx":
            write = functools.partial(_workbook, name, stream.read())
        else:
            document = documents.decode(name, stream, options.encoding)
    layout = records[0].layout or Layout(["1"], (0,), None, None, 0, False)
    (column,), label = layout.sentences, _label_column(name, layout, options)
    if isinstance(form, Dialect):
        write = functools.partial(_delimited, document, form, column, suffix == ".csv")
    elif form != "xlsx":
        write = functools.partial({"json": _json, "jsonl": _json_lines}[form], document)
    records = [record for record in records if record.sentences[0]]
    if not records:
        raise UserError(f"{name}: holds no sentence")

    def extended(added: Sequence[Sequence[str]]) -> bytes:
        rows = []
        for record, texts in zip(records, added, strict=True):
            for number, text in enumerate(texts, 1):
                rows.append(row := list(record.cells or [""]))
                row[column] = text
                if layout.id is not None and row[layout.id] not in ("", None):
                    row[layout.id] = f"{as_text(row[layout.id])}_p{number}"
        return write(rows)

    labels = ("" if label is None else as_text(r.cells[label]).strip() for r in records)
    texts = (record.sentences[0] for record in records)
    return Examples(list(map(Example, texts, labels)), extended)
