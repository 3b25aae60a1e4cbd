"""CSV and TSV: finds the delimiter, and whether quotes are syntax or text."""

import csv
import itertools
from collections import Counter
from collections.abc import Iterator

from paraphrase_rl.data_prep.columns import is_header
from paraphrase_rl.data_prep.streams import MAX_LINE, Text
from paraphrase_rl.errors import UserError

Row = tuple[int, list[str]]  # The line where a record starts, and its cells.


def _delimiter(lines: list[str], suffix: str) -> str:
    candidates = "\t,;|"
    tables = {d: [next(csv.reader([line], delimiter=d)) for line in lines] for d in candidates}
    for i in range(min(len(lines), 20)):
        for delimiter in candidates:
            if is_header(tables[delimiter][i]):
                return delimiter
    if sum("\t" in line for line in lines) > len(lines) / 2:
        return "\t"

    def regularity(delimiter: str) -> tuple[int, bool]:
        widths = Counter(len(row) for row in tables[delimiter] if len(row) > 1)
        return max(widths.values(), default=0), delimiter != ","

    best = max(candidates[1:], key=regularity)
    # Prose has commas too, so only a .csv file is split on the evidence of a few lines.
    needed = len(lines) / 2 if suffix == ".csv" else 0.9 * len(lines)
    return best if regularity(best)[0] > needed and suffix in (".csv", ".tsv", "") else "\t"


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
        if len(cells) > 1:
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
        swallowed = any("\t" in cell for cells in rows for cell in cells)
    except UserError:
        return delimiter == "\t" or len(widths) == 1
    return swallowed and len(widths) == 1


def read_delimited(text: Text, suffix: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    head = list(itertools.islice((line for line in text if line.strip()), 200))
    if not head:
        return
    declared = len(head[0].strip()) == 5 and head[0].startswith("sep=")  # Excel's own hint.
    delimiter = head[0][4] if declared else _delimiter(head, suffix)
    read = _bare_rows if _quotes_are_text(text, delimiter) else _quoted_rows
    yield from itertools.islice(read(text, delimiter), declared, None)
