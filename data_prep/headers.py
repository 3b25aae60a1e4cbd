"""The usual names of columns, and which row of a table is its header."""

import re
from collections.abc import Sequence

import regex

from paraphrase_rl.data_prep.labels import parse_label
from paraphrase_rl.text.tokens import UNSPACED

Rows = Sequence[Sequence[str]]
TOP = 20  # A header is among this many rows.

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
_SINGLES = ("text", "sentence", "question", *(first for first, _ in _PAIRS), "utterance")
LABEL_NAMES = "label isduplicate class quality isparaphrase goldlabel duplicate".split()
_WORD = regex.compile(rf"{UNSPACED}{{1,2}}|(?:(?!{UNSPACED})\S)+")
_ENDING = regex.compile(r"[\p{Sentence_Terminal}…]\W*$")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_NAME = re.compile(r"\b(sentence|question|text|paraphrase|original|source)s?\b|\s[12ab]$", re.I)


def key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower()) or name


def words(cell: str) -> int:
    """How many words a cell has. In a script without spaces, two characters make one."""
    return len(_WORD.findall(cell[:200]))


def column(rows: Rows, i: int) -> list[str]:
    return [row[i].strip() for row in rows if i < len(row) and row[i].strip()]


def mostly_phrases(cells: Sequence[str]) -> bool:
    return sum(words(cell) > 1 for cell in cells) > len(cells) / 2


def named(row: Sequence[str], count: int) -> tuple[int, ...] | None:
    """Where a row has the usual names for `count` sentences."""
    keys = [key(cell) for cell in row]
    for group in _PAIRS if count == 2 else [(name,) for name in _SINGLES]:
        if all(name in keys for name in group):
            return tuple(keys.index(name) for name in group)
    return None


def _could_be_names(row: Sequence[str], most_words: int = 3) -> bool:
    return all(words(cell) <= most_words and not _ENDING.search(cell) for cell in row)


def usual_header(rows: Rows, count: int, wanted: Sequence[str] = ()) -> int | None:
    """The row that has the `wanted` names, or the usual ones.

    One name proves less than a pair, since `question` may be a tag. It needs no sentence above it,
    and labels or phrases below it, or else only single words beside it in the first row.
    """
    for i, row in enumerate(rows[:TOP]):
        if named(row, 2) or (wanted and set(map(key, wanted)) <= set(map(key, row))):
            return i
    for i, row in enumerate(rows[:TOP]):
        for j, cell in enumerate(row if len(row) > count else ()):
            if key(cell) in LABEL_NAMES and parse_label(cell) is None:
                cells = column(rows[i + 1 :], j)
                if cells and all(map(parse_label, cells)):
                    return i
        if count == 1 and (found := named(row, 1)):
            cells = column(rows[i + 1 :], found[0])
            if mostly_phrases(cells):
                return i
            if i == 0 and (not cells or all(words(cell) <= 1 for cell in row)):
                return None if any(map(_ENDING.search, row)) else i
        if len(row) == len(rows[-1]) and any(map(_ENDING.search, row)):
            break
    return None


def is_header(row: Sequence[str], below: Rows) -> bool | None:
    """Whether a first row without usual names is a header; None if it could be either."""

    def is_value(cell: str) -> bool:
        return bool(parse_label(cell) or _NUMBER.fullmatch(cell.strip()))

    columns = [(cell, column(below, i)) for i, cell in enumerate(row) if cell.strip()]
    above_values = [cell for cell, cells in columns if cells and all(map(is_value, cells))]
    if any(map(is_value, above_values)):
        return False
    if above_values and _could_be_names([cell for cell in row if cell not in above_values], 5):
        return True
    if not _could_be_names(row) or any(map(_NUMBER.fullmatch, row)):
        return False
    if below and all(cell.strip().isidentifier() or not cell.strip() for cell in row):
        return sum(any(words(cell) > 1 for cell in other) for other in below) > 0.8 * len(below)
    if sum(map(_could_be_names, below)) > len(below) / 2:
        return False
    if sum(bool(_NAME.search(cell.strip())) for cell in row) >= min(2, len(row)):
        return True
    return None if below and len(row) > 1 and not any(map(_could_be_names, below)) else False
