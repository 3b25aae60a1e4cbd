"""CSV and TSV: finds the delimiter, and whether quotes are syntax or text."""

import csv
import itertools
import logging
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from paraphrase_rl.data_prep import headers
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.streams import MAX_LINE, Text
from paraphrase_rl.errors import UserError

_log = logging.getLogger(__name__)
_DELIMITERS = "\t,;|"

Row = tuple[int, list[str]]  # The line where a record starts, and its cells.


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool  # Whether quotes are syntax.


def _head(text: Text) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    return list(itertools.islice((line for line in text if line.strip()), 200))


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]


def starts_with_header(text: Text) -> bool:
    """Whether text whose name does not say so is a table, as a spreadsheet's .txt is."""
    lines = _head(text)
    for delimiter in _DELIMITERS if lines else "":
        rows = _split(lines, delimiter)
        if len(rows[0]) > 1 and f"{delimiter} " not in lines[0]:
            return headers.usual_header(rows, 1) == 0
    return False


def _delimiter(lines: list[str], suffix: str, count: int, options: ReadOptions) -> str:
    """The one that gives a usual header, or else rows of one width. A single column gets a tab."""
    tables = {delimiter: _split(lines, delimiter) for delimiter in _DELIMITERS}
    found = {d: headers.usual_header(rows, count, options.names()) for d, rows in tables.items()}
    if widths := {d: len(tables[d][i]) for d, i in found.items() if i is not None}:
        return max(widths, key=lambda delimiter: widths[delimiter])
    if sum("\t" in line for line in lines) > len(lines) / 2 or suffix not in (".csv", ".tsv", ""):
        return "\t"
    if count == 1 and not options.first_column:  # A mark before a space is a sentence's own.
        tables = {d: _split([line.replace(f"{d} ", " ") for line in lines], d) for d in tables}

    def regularity(delimiter: str) -> tuple[int, bool]:
        widths = Counter(len(row) for row in tables[delimiter] if len(row) > 1)
        return max(widths.values(), default=0), delimiter != ","

    best = max(_DELIMITERS[1:], key=regularity)
    # Prose has commas too, so only a .csv file is split on the evidence of a few lines.
    needed = len(lines) / 2 if suffix == ".csv" else 0.9 * len(lines)
    return best if regularity(best)[0] > needed else "\t"


def _quoted_rows(text: Text, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(text, delimiter=delimiter, strict=True, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{text.name}, line {line}: broken quoting ({error}); put a field that holds a quote "
            'between quotes and double those inside, as in "say ""hi"""'
        ) from error


def _bare_rows(text: Text, delimiter: str) -> Iterator[Row]:
    for number, line in enumerate(text, 1):
        yield number, line.removesuffix("\n").split(delimiter)


def _quotes_are_text(text: Text, delimiter: str) -> bool:
    """True if every line is a whole record and some quote stands where no CSV writer puts one."""
    widths: Counter[int] = Counter()
    stray = False
    for _, cells in _bare_rows(text, delimiter):
        if len(cells) > 1 or (widths and '"' in cells[0]):
            widths[len(cells)] += 1
        for cell in map(str.strip, cells):
            if '"' in cell and not stray:
                enclosed = len(cell) > 1 and cell[0] == cell[-1] == '"'
                stray = not enclosed or '"' in cell[1:-1].replace('""', "")
    if not stray:
        return False
    try:
        rows = (cells for _, cells in _quoted_rows(text, delimiter) if len(cells) > 1)
        if delimiter != "\t":
            return not sum(1 for _ in rows)
        # Two stray quotes can pair up and swallow the records between them.
        swallowed = [cell for cells in rows for cell in cells if "\t" in cell]
    except UserError:
        return delimiter == "\t" or len(widths) == 1
    if len(widths) == 1 and any("\n" in cell for cell in swallowed):
        _log.warning("%s: reading quotes as text, since they would join whole rows", text.name)
    return bool(swallowed) and len(widths) == 1


def _check_joined_lines(text: Text, suffix: str) -> None:
    """In a single column, two stray quotes look just like a cell of several lines."""
    for number, cells in _quoted_rows(text, "\t"):
        if len(cells) == 1 and "\n" in cells[0]:
            joined = f"{text.name}, line {number}: quotes join this line to the next"
            if suffix != ".csv":
                raise UserError(
                    f"{joined}; name the file .txt if each line is a sentence, or .csv if a "
                    "sentence may span lines"
                )
            _log.warning("%s; name the file .txt if each line is a sentence", joined)
            return


def read_delimited(
    text: Text, suffix: str, count: int, options: ReadOptions
) -> tuple[Iterator[Row], Dialect]:
    head = _head(text)
    if not head:
        return iter(()), Dialect("\t", True)
    declared = head[0].strip(" \n") in (f"sep={d}" for d in _DELIMITERS + ":^~")  # Excel's hint.
    delimiter = head[0].lstrip()[4] if declared else _delimiter(head, suffix, count, options)
    read = _bare_rows if _quotes_are_text(text, delimiter) else _quoted_rows
    if read is _quoted_rows and delimiter == "\t" and count == 1:
        _check_joined_lines(text, suffix)
    rows = itertools.islice(read(text, delimiter), declared, None)
    return rows, Dialect(delimiter, read is _quoted_rows)
