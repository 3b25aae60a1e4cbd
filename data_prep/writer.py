"""Tables as TSV, CSV or xlsx. Text written for a spreadsheet cannot become a formula."""

import csv
import errno
import io
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from paraphrase_rl import files
from paraphrase_rl.data_prep.structured import as_text
from paraphrase_rl.errors import UserError, require

SUFFIXES = (".tsv", ".csv", ".xlsx")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_RETURN = re.compile(r"\r\n?")
_XLSX_CELL, _XLSX_ROWS = 32_767, 1_048_576


def inert(value: Any) -> Any:
    if (
        isinstance(value, str)
        and value.lstrip().startswith(tuple("=+-@"))
        and not _NUMBER.fullmatch(value)
    ):
        return f"'{value}"
    return as_text(value) if isinstance(value, list | dict) else value


def _store(step: Callable[[Any], None], value: Any) -> None:
    """openpyxl keeps rows in a temporary file, and lxml has its own error for a full device."""
    try:
        step(value)
    except Exception as error:
        if type(error).__name__ != "SerialisationError":
            raise
        raise OSError(
            errno.EIO, f"no room for its rows in the temporary folder ({error})"
        ) from error


def _write_xlsx(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    openpyxl = require("openpyxl", "xlsx")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any, number: int) -> Any:
        if not isinstance(value, str | list | dict):
            return value
        text = as_text(value)
        if len(text) > _XLSX_CELL or openpyxl.cell.cell.ILLEGAL_CHARACTERS_RE.search(text):
            raise UserError(
                f"row {number} has text that an xlsx cell cannot hold; write CSV instead"
            )
        written = openpyxl.cell.WriteOnlyCell(sheet, text)
        written.data_type = "s"
        return written

    packed = io.BytesIO()  # On a full device, openpyxl would leave its archive open.
    try:
        for number, row in enumerate(rows, 1):
            if number > _XLSX_ROWS:
                raise UserError(f"xlsx holds at most {_XLSX_ROWS:,} rows; write CSV instead")
            _store(sheet.append, [cell(value, number) for value in row])
    finally:
        _store(book.save, packed)  # Also on failure: only saving closes the temporary file.
    path.write_bytes(packed.getbuffer())


def write_table(
    path: Path, rows: Iterable[Sequence[Any]], inputs: Iterable[str | Path] = ()
) -> None:
    """Streams rows, the header first. TSV is for programs, and is written as it is."""
    suffix = path.suffix.lower()
    with files.atomic(path, inputs) as scratch:
        if suffix == ".xlsx":
            _write_xlsx(scratch, rows)
            return
        with scratch.open("w", encoding="utf-8", newline="") as file:
            if suffix == ".csv":
                csv.writer(file).writerows(map(inert, row) for row in rows)
            else:
                # `csv` would not quote a carriage return here.
                csv.writer(file, delimiter="\t", lineterminator="\n").writerows(
                    [_RETURN.sub("\n", as_text(cell)) for cell in row] for row in rows
                )
