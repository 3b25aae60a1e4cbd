"""Which column holds what: by the user's word, by its name, or by its contents."""

import dataclasses
import logging
import re
from collections.abc import Sequence

from paraphrase_rl.errors import UserError

_log = logging.getLogger(__name__)

_PAIRS = [
    *[
        (f"{stem}{a}", f"{stem}{b}")
        for stem in ("sentence", "question", "text", "string", "sent", "s", "q")
        for a, b in ("12", "ab")
    ],
    ("1string", "2string"),
    ("source", "target"),
    ("source", "reference"),
    ("src", "tgt"),
    ("src", "trg"),
    ("first", "second"),
    ("input", "output"),
    ("input", "target"),
    ("inputtext", "targettext"),
    ("premise", "hypothesis"),
    *[(stem, "paraphrase") for stem in ("source", "original", "sentence", "text", "question")],
]
_SINGLES = ("text", "sentence", "question", *(first for first, _ in _PAIRS))
_LABEL_NAMES = (
    "label",
    "isduplicate",
    "class",
    "quality",
    "isparaphrase",
    "goldlabel",
    "duplicate",
)
_ID_NAMES = ("id", "pid", "pairid", "testid", "idx")

_SPELLINGS = {
    "P": ("p", "1", "1.0", "1,0", "true", "yes", "paraphrase", "duplicate"),
    "SP": ("sp", "semi-paraphrase"),
    "NP": ("np", "0", "0.0", "0,0", "false", "no", "non-paraphrase"),
    "": ("", "xx"),  # DPIL's test files mark their missing labels XX.
}
_LABELS = {spelling: label for label, group in _SPELLINGS.items() for spelling in group}
_VOTES = re.compile(r"\(\s*([0-6])\s*,\s*6\s*\)")
_NOT_A_SENTENCE = re.compile(r"https?://\S+|[\w.-]*\d")
UNDECIDED = "undecided"


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """How to read a file that does not explain itself. A column is a name or a number from 1."""

    first_column: str = ""
    second_column: str = ""
    label_column: str = ""
    id_column: str = ""
    encoding: str = ""


@dataclasses.dataclass(frozen=True)
class Layout:
    names: list[str]
    sentences: tuple[int, ...]
    label: int | None
    id: int | None
    start: int  # How many of the table's rows come before the data.
    has_header: bool


def parse_label(value: str) -> str | None:
    """P, SP, NP, "" for none, UNDECIDED for the Twitter corpus's 3 votes of 6; else None."""
    value = value.strip().lower()
    if votes := _VOTES.fullmatch(value):
        return "P" if int(votes[1]) >= 4 else "NP" if int(votes[1]) <= 2 else UNDECIDED
    return _LABELS.get(value)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower()) or name


def _named(row: Sequence[str], count: int) -> tuple[int, ...] | None:
    keys = [_key(cell) for cell in row]
    for group in _PAIRS if count == 2 else [(name,) for name in _SINGLES]:
        if all(name in keys for name in group):
            return tuple(keys.index(name) for name in group)
    return None


def is_header(row: Sequence[str]) -> bool:
    return _named(row, 2) is not None or (len(row) > 1 and _named(row, 1) is not None)


def _header_row(rows: Sequence[Sequence[str]], count: int, options: ReadOptions) -> int | None:
    chosen = (options.first_column, options.second_column, options.label_column)
    wanted = {_key(name) for name in chosen if name not in ("", "none") and not name.isdecimal()}
    for i, row in enumerate(rows[:20]):
        if (wanted and wanted <= set(map(_key, row))) or _named(row, count):
            return i
        if sum(" " in cell.strip() for cell in row) > 1 and len(row) == len(rows[-1]):
            break  # Data has begun.
    return None


def _looks_like_names(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a first row of unknown names differs in kind from the rows below it."""
    if not below or any(parse_label(cell) for cell in row):
        return False
    columns = [[other[i] for other in below if i < len(other)] for i in range(len(row))]
    if any(
        cell.strip().isidentifier() and parse_label(cell) is None and all(map(parse_label, column))
        for cell, column in zip(row, columns, strict=True)
    ):
        return True
    phrases = sum(any(" " in cell.strip() for cell in other) for other in below)
    return all(cell.strip().isidentifier() for cell in row) and phrases > 0.8 * len(below)


def _by_contents(rows: Sequence[Sequence[str]], width: int) -> tuple[list[int], list[int]]:
    """The columns that hold sentences, and those that hold labels."""
    sentences, labels = [], []
    for i in range(width):
        cells = [row[i].strip() for row in rows if i < len(row) and row[i].strip()]
        if cells and sum(parse_label(cell) is not None for cell in cells) > 0.8 * len(cells):
            labels.append(i)
        elif sum(not _NOT_A_SENTENCE.fullmatch(cell) for cell in cells) > len(cells) / 2:
            sentences.append(i)
    return sentences, labels


def _sentences_and_tags(rows: Sequence[Sequence[str]], columns: Sequence[int]) -> bool:
    """Whether one column holds phrases and another only single words, as `text, intent` does."""
    phrases = [sum(" " in row[i].strip() for row in rows if i < len(row)) for i in columns]
    return min(phrases) == 0 and max(phrases) > len(rows) / 2


def find_layout(
    name: str, rows: Sequence[Sequence[str]], count: int, options: ReadOptions, keyed: bool
) -> Layout:
    """The layout of a table with `count` sentences a row, from its first non-empty rows.

    `keyed` says that the first row is certainly the header, as for JSON objects.
    """
    header = 0 if keyed else _header_row(rows, count, options)
    start = header
    if start is None:  # Titles are the leading rows with a single cell.
        start = next((i for i, row in enumerate(rows[:20]) if len(row) > 1), 0)
        header = start if _looks_like_names(rows[start], rows[start + 1 :]) else None
        if header is not None:
            _log.info("%s: taking '%s' for its header", name, ", ".join(rows[header]))
    start += header is not None
    if header is None:
        widths = [len(row) for row in rows[start:]]
        names = [str(i + 1) for i in range(max(widths, key=widths.count))]
    else:
        names = [cell.strip() or str(i + 1) for i, cell in enumerate(rows[header])]
        names = [n if n not in names[:i] else f"{n}.{i + 1}" for i, n in enumerate(names)]
    keys = [_key(column) for column in names]
    listing = ", ".join(names) if header is not None else f"1 to {len(names)}, with no header"

    def locate(choice: str, usual: Sequence[str] = ()) -> int | None:
        if not choice:
            return next((keys.index(key) for key in usual if key in keys), None)
        if _key(choice) in keys:
            return keys.index(_key(choice))
        if choice.isdecimal() and 1 <= int(choice) <= len(names):
            return int(choice) - 1
        raise UserError(f"{name}: no column '{choice}'; its columns are {listing}")

    texts, labels = _by_contents(rows[start:], len(names))
    usual: Sequence[int] | None = _named(names, count)
    if usual is None and count in (len(texts), len(names)):
        usual = texts if len(texts) == count else range(count)
        if header is not None and _sentences_and_tags(rows[start:], usual):
            usual = None
    chosen = [locate(choice) for choice in (options.first_column, options.second_column)[:count]]
    sentences = tuple(
        column for i, own in enumerate(chosen)
        if (column := usual[i] if own is None and usual else own) is not None
    )  # fmt: skip
    if len(set(sentences)) < count:
        flags = "--first-column and --second-column" if count == 2 else "--first-column"
        raise UserError(
            f"{name}: cannot tell which columns hold the sentences (columns: {listing}); "
            f"name them with {flags} (in a config, data.first_column and data.second_column)"
        )
    identifier = locate(options.id_column, _ID_NAMES)
    label = None if options.label_column == "none" else locate(options.label_column, _LABEL_NAMES)
    labels = [i for i in labels if i not in (*sentences, identifier)]
    if label is None and labels and count == 2 and options.label_column != "none":
        if len(labels) > 1:
            raise UserError(
                f"{name}: columns {' and '.join(names[i] for i in labels)} could each be the "
                "label; name one with --label-column (data.label_column), or 'none'"
            )
        label = labels[0]
    return Layout(names, sentences, label, identifier, start, header is not None)
