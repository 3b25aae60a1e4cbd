"""JSON, JSON Lines, DPIL's XML and xlsx, as rows of cells."""

import io
import itertools
import json
import logging
import zipfile
from collections.abc import Callable, Collection, Iterator
from typing import IO, Any
from xml.etree.ElementTree import ParseError, TreeBuilder

from defusedxml import DefusedXmlException, ElementTree

from paraphrase_rl.data_prep import headers, streams
from paraphrase_rl.data_prep.streams import MAX_JSON, MAX_LINE, MAX_NESTING, Text
from paraphrase_rl.errors import UserError, require

_log = logging.getLogger(__name__)

Row = tuple[int, list[Any]]


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)


def _check(value: Any, where: str, depth: int = 0) -> None:
    if depth > MAX_NESTING:
        raise UserError(f"{where}: nested deeper than the limit of {MAX_NESTING}")
    if isinstance(value, dict | list):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(child, where, depth + 1)
    elif isinstance(value, str):
        if len(value) > MAX_LINE:
            raise UserError(f"{where}: a value is longer than the limit of {MAX_LINE:,} characters")
        if value.encode(errors="ignore").decode() != value:
            raise UserError(f"{where}: holds text that is not valid Unicode")


def _parse(document: str, name: str, line: int) -> Any:
    try:
        value = json.loads(document, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        where = f"{name}, line {line + error.lineno - 1}"
        raise UserError(f"{where}: not valid JSON ({error.msg})") from error
    except RecursionError as error:
        raise UserError(f"{name}: nested deeper than the limit of {MAX_NESTING}") from error
    except ValueError as error:
        raise UserError(f"{name}, line {line}: not valid JSON ({error})") from error
    _check(value, f"{name}, line {line}")
    return value


def _tabulate(
    name: str, records: Callable[[], Iterator[tuple[int, Any]]]
) -> tuple[Iterator[Row], bool]:
    """Records as rows, and whether the first row is a header. Keys are gathered in a first pass."""
    keys: dict[str, None] = {}
    for _, record in records():
        keys.update(dict.fromkeys(record) if isinstance(record, dict) else {})

    def rows() -> Iterator[Row]:
        if keys:
            yield 0, list(keys)
        for number, record in records():
            if record is None:
                yield number, []
            elif isinstance(record, dict):
                yield number, [record.get(key) for key in keys]
            elif keys:
                raise UserError(f"{name}, record {number}: not an object, as the others are")
            else:
                yield number, record if isinstance(record, list) else [record]

    return rows(), bool(keys)


def read_json_lines(text: Text) -> tuple[Iterator[Row], bool]:
    def records() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(text, 1):
            yield number, _parse(line.strip(), text.name, number) if line.strip() else None

    return _tabulate(text.name, records)


def _records(value: dict[str, Any]) -> list[Any]:
    """The records in an object: its one list of them, any of pandas' layouts, or itself."""
    lists = {key: item for key, item in value.items() if isinstance(item, list)}
    if lists.keys() >= {"columns", "data"}:
        return [lists["columns"], *lists["data"]]
    if len(lists) == 1 and all(isinstance(item, dict | list) for item in [*lists.values()][0]):
        return [*lists.values()][0]
    if len(lists) == len(value) and len(set(map(len, lists.values()))) == 1:
        value = {key: dict(enumerate(items)) for key, items in lists.items()}
    elif not value or not all(isinstance(item, dict) for item in value.values()):
        return [value]
    rows = dict.fromkeys(row for item in value.values() for row in item)
    if not lists and (
        headers.named(list(rows), 1)
        or (all(map(str.isdecimal, value)) and not all(map(str.isdecimal, rows)))
    ):
        return list(value.values())  # Keyed by row, not by column.
    return [{key: item.get(row) for key, item in value.items()} for row in rows]


def as_records(old: list[Any], rows: list[list[Any]]) -> list[Any]:
    """Rows of cells as JSON records of the same kind as `old`."""
    keys = dict.fromkeys(key for record in old if isinstance(record, dict) for key in record)
    if keys:
        return [{k: v for k, v in zip(keys, row, strict=False) if v is not None} for row in rows]
    return rows if any(isinstance(record, list) for record in old) else [row[0] for row in rows]


def extended_json(value: Any, rows: list[list[Any]]) -> Any:
    """A document with further rows, in whichever layout `_records` finds it to have."""
    if not isinstance(value, list | dict):
        value = [value]
    old = value if isinstance(value, list) else _records(value)
    new = as_records(old, rows)
    if isinstance(value, list) or old == [value]:
        return old + new
    if any(old is item for item in value.values()):
        old += new
    elif isinstance(old[0], list):
        if isinstance(value.get("index"), list):
            value["index"] += range(len(value["data"]), len(value["data"]) + len(new))
        value["data"] += new
    elif old[0] is next(iter(value.values())):
        value |= zip(_unused_keys(value), new, strict=False)
    else:
        taken = {key for item in value.values() if isinstance(item, dict) for key in item}
        for name, item in value.items():
            cells = [record.get(name) for record in new]
            if isinstance(item, list):
                item += cells
            else:
                item |= zip(_unused_keys(taken), cells, strict=False)
    return value


def _unused_keys(taken: Collection[str]) -> Iterator[str]:
    return (key for key in map(str, itertools.count(len(taken))) if key not in taken)


def read_json(text: Text) -> tuple[Iterator[Row], bool]:
    with text.reader() as reader:
        document = reader.read(MAX_JSON + 1)
    if len(document) > MAX_JSON:
        raise UserError(f"{text.name}: over JSON's limit of {MAX_JSON >> 20} MiB; use JSON Lines")
    value = _parse(document, text.name, 1)
    value = _records(value) if isinstance(value, dict) else value
    records = value if isinstance(value, list) else [value]
    return _tabulate(text.name, lambda: enumerate(records, 1))


class _Paraphrases(TreeBuilder):
    """Collects <Paraphrase> elements as they close, and builds no tree."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.ready: list[dict[str, str]] = []
        self._open: list[str] = []
        self._record: dict[str, str] = {}

    def start(self, tag: str, attrs: dict[str, str]) -> Any:
        self._open.append(tag.rpartition("}")[2])
        if len(self._open) > MAX_NESTING:
            raise UserError(f"{self.name}: nested deeper than the limit of {MAX_NESTING}")
        if self._open[-1].lower() == "paraphrase":
            self._record = dict(attrs)

    def data(self, data: str) -> None:
        tags = [tag.lower() for tag in self._open]
        if "paraphrase" in tags[:-1]:
            field = self._open[tags.index("paraphrase") + 1]
            self._record[field] = self._record.get(field, "") + data
            _check(self._record[field], self.name)

    def end(self, tag: str) -> Any:
        if self._open.pop().lower() == "paraphrase":
            self.ready.append(self._record)

    def close(self) -> Any:
        return None


def read_xml(text: Text) -> tuple[Iterator[Row], bool]:
    def records() -> Iterator[tuple[int, Any]]:
        target, number = _Paraphrases(text.name), 0
        parser = ElementTree.XMLParser(target=target)
        try:
            with text.reader() as reader:
                while block := reader.read(1 << 16):
                    parser.feed(
                        text.check(
                            block if parser.parser.CurrentByteIndex > 0 else block.lstrip(),
                            parser.parser.CurrentLineNumber,
                        )
                    )
                    yield from enumerate(target.ready, number + 1)
                    number += len(target.ready)
                    target.ready.clear()
            parser.close()
        except DefusedXmlException as error:
            raise UserError(
                f"{text.name}: declares XML entities, which are not expanded"
            ) from error
        except ParseError as error:
            raise UserError(f"{text.name}: not well-formed XML ({error})") from error
        yield from enumerate(target.ready, number + 1)
        if not number and not target.ready:
            raise UserError(f"{text.name}: XML without DPIL's <Paraphrase> elements")

    return _tabulate(text.name, records)


def choose_sheet(name: str, stream: IO[bytes], count: int) -> Any:
    """The one sheet that is wide enough, or else the one with a usual header."""
    sheets = require("openpyxl", "xlsx").load_workbook(stream, True, data_only=True).worksheets
    tops = {}
    for sheet in sheets:
        sheet.reset_dimensions()  # Some writers state a wrong size, which would cut rows off.
        rows = sheet.iter_rows(max_row=100, values_only=True)
        tops[sheet] = [list(map(as_text, row)) for row in rows if any(map(as_text, row))]
    filled = [sheet for sheet in sheets if tops[sheet]]
    tables = [s for s in filled if any(sum(map(bool, row)) >= count for row in tops[s])] or filled
    if len(tables) > 1:
        titles = ", ".join(sheet.title for sheet in tables)
        tables = [s for s in tables if headers.usual_header(tops[s], count) is not None]
        if len(tables) != 1:
            raise UserError(f"{name}: several sheets hold tables ({titles}); keep one in the file")
    if len(filled) > 1:
        _log.info("%s: reading the sheet '%s'", name, tables[0].title)
    return (tables or sheets)[0]


def read_xlsx(name: str, stream: IO[bytes], count: int = 2) -> Iterator[Row]:
    """The rows of the sheet that has `count` sentences a row. Formulas give their stored values."""
    try:
        with zipfile.ZipFile(stream) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
        streams.check_unpacked(name, stream.seek(0, io.SEEK_END), unpacked)
        rows = choose_sheet(name, stream, count).iter_rows(values_only=True)
        for number, row in enumerate(rows, 1):
            cells = [as_text(cell) for cell in row]
            _check(cells, f"{name}, row {number}")
            yield number, cells
    except UserError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged workbook.
        raise UserError(f"{name}: not a readable xlsx workbook ({error})") from error
