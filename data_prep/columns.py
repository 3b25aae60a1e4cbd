"""Which column holds what: by the user's word, by its name, or by its contents."""

import dataclasses
import logging
import re
import statistics
from collections.abc import Sequence

from paraphrase_rl.data_prep import headers
from paraphrase_rl.data_prep.headers import LABEL_NAMES, Rows, key
from paraphrase_rl.data_prep.labels import parse_label
from paraphrase_rl.errors import UserError

_log = logging.getLogger(__name__)

_LABEL_HINT = re.compile(r"label|dup|paraphrase|same|similar|equivalent|match|gold|^(target|y)$")
_ID_NAMES = ("id", "pid", "pairid", "testid", "idx")
_ALSO_TAGS = ("source", "src", "input", "first", "original")  # `source` may hold "web".
_NOT_A_SENTENCE = re.compile(r"https?://\S+|[\w.-]*\d")


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    """How to read a file that does not explain itself. A column is a name or a number from 1."""

    first_column: str = ""
    second_column: str = ""
    label_column: str = ""
    id_column: str = ""
    encoding: str = ""

    def names(self) -> list[str]:
        """The columns that are given by name, and so must be in the header."""
        chosen = (self.first_column, self.second_column, self.label_column)
        return [name for name in chosen if name not in ("", "none") and not name.isdecimal()]


@dataclasses.dataclass(frozen=True)
class Layout:
    names: list[str]
    sentences: tuple[int, ...]
    label: int | None
    id: int | None
    start: int  # How many of the table's rows come before the data.
    has_header: bool


def _first_row(name: str, rows: Rows, options: ReadOptions) -> tuple[int, bool]:
    """Where a table without usual names starts, below any titles, and whether with a header."""
    wide = [i for i, row in enumerate(rows) if sum(bool(cell.strip()) for cell in row) > 1]
    start = wide[0] if wide and wide[0] < min(headers.TOP, 2 * len(wide) + 1) else 0
    found = headers.is_header(rows[start], rows[start + 1 :])
    if found is None and not options.first_column:
        raise UserError(
            f"{name}: cannot tell whether '{', '.join(rows[start])}' is a header or data; give "
            f"--first-column '{rows[start][0]}' (data.first_column) for a header, or a number"
        )
    return start, bool(found)


def _holds_labels(cells: Sequence[str], share: float = 0.8) -> bool:
    return sum(parse_label(cell) is not None for cell in cells) > share * len(cells)


def _by_name(names: list[str], cells: Rows, count: int) -> tuple[int, ...] | None:
    """The usual columns, unless `source` or its like holds tags beside a column of sentences."""
    usual = headers.named(names, count)
    if usual and key(names[usual[0]]) in _ALSO_TAGS:
        lengths = [statistics.fmean(map(headers.words, own or [""])) for own in cells]
        others = [n for i, n in enumerate(lengths) if i not in (headers.named(names, 2) or usual)]
        if lengths[usual[0]] <= 2 and max(others, default=0) >= 2 * max(lengths[usual[0]], 1):
            return None
    return usual


def _by_contents(cells: Rows, count: int) -> Sequence[int] | None:
    """The columns of text, if there are just `count`. A column of single words beside one of
    phrases holds tags, as in `text, intent`, unless labels show that the two are a pair."""
    texts = [
        i
        for i, own in enumerate(cells)
        if not _holds_labels(own)
        and sum(not _NOT_A_SENTENCE.fullmatch(cell) for cell in own) > len(own) / 2
    ]
    texts = list(range(count)) if len(cells) == count else texts
    phrases = [i for i in texts if headers.mostly_phrases(cells[i])]
    tags = [i for i in texts if all(headers.words(cell) == 1 for cell in cells[i])]
    labelled_pair = len(texts) == count == 2 and any(map(_holds_labels, cells))
    if phrases and tags and not labelled_pair and (len(texts) > count or len(cells[tags[0]]) > 1):
        return phrases if count == len(phrases) == len(texts) - len(tags) == 1 else None
    return texts if len(texts) == count else None


def _label(name: str, names: list[str], cells: Rows, free: list[int], keyed: bool) -> int | None:
    """The column of labels among those that are `free`, where none has a usual name."""
    found = [i for i in free if _holds_labels(cells[i], 0.8 if keyed else 0.5)]
    if keyed and names[0] == "1":  # pandas writes its index, 0, 1, ..., under no name.
        found = [i for i in found if i]
    likely = [
        i
        for i in found
        if not keyed or _LABEL_HINT.search(key(names[i])) or "NP" in cells[i] or "P" in cells[i]
    ]
    if found and len(likely) != 1:
        raise UserError(
            f"{name}: column {' or '.join(repr(names[i]) for i in found)} could be the label; name "
            "it with --label-column (data.label_column), or give --label-column none"
        )
    return likely[0] if likely else None


def find_layout(name: str, rows: Rows, count: int, options: ReadOptions, keyed: bool) -> Layout:
    """The layout of a table with `count` sentences a row, from its first non-empty rows.

    `keyed` says that the first row is certainly the header, as for JSON objects.
    """
    header = 0 if keyed else headers.usual_header(rows, count, options.names())
    start, keyed = _first_row(name, rows, options) if header is None else (header, True)
    if keyed:
        names = [cell.strip() or str(i + 1) for i, cell in enumerate(rows[start])]
        names = [n if n not in names[:i] else f"{n}.{i + 1}" for i, n in enumerate(names)]
    else:
        names = [str(i + 1) for i in range(statistics.mode(map(len, rows[start:])))]
    keys = [key(column) for column in names]
    cells = [headers.column(rows[start + keyed :], i) for i in range(len(names))]
    listing = ", ".join(names) if keyed else f"1 to {len(names)}, with no header"

    def locate(choice: str, usual: Sequence[str] = ()) -> int | None:
        if not choice:
            return next((keys.index(own) for own in usual if own in keys), None)
        if key(choice) in keys:
            return keys.index(key(choice))
        if choice.isdecimal() and 1 <= int(choice) <= len(names):
            return int(choice) - 1
        raise UserError(f"{name}: no column '{choice}'; its columns are {listing}")

    chosen = [locate(choice) for choice in (options.first_column, options.second_column)[:count]]
    by_name = _by_name(names, cells, count)
    usual = by_name or _by_contents(cells, count)
    picked = (usual[i] if own is None and usual else own for i, own in enumerate(chosen))
    sentences = tuple(i for i in picked if i is not None)
    if len(set(sentences)) < count:
        flags = "--first-column and --second-column" if count == 2 else "--first-column"
        raise UserError(
            f"{name}: cannot tell which columns hold the sentences (columns: {listing}); "
            f"name them with {flags} (in a config, data.first_column and data.second_column)"
        )
    guessed = header is None or (None in chosen and not by_name)
    identifier = locate(options.id_column, _ID_NAMES)
    label = None if options.label_column == "none" else locate(options.label_column, LABEL_NAMES)
    if label is None and count == 2 and options.label_column != "none":
        free = [i for i in range(len(names)) if i not in (*sentences, identifier)]
        label = _label(name, names, cells, free, keyed)
        guessed |= label is not None
    if guessed:
        _log.info(
            "%s: %s; sentences from column %s%s",
            name,
            f"the header is '{listing}'" if keyed else "no header",
            " and ".join(names[i] for i in sentences),
            ""
            if count == 1
            else "; no labels"
            if label is None
            else f"; labels from {names[label]}",
        )
    return Layout(names, sentences, label, identifier, start + keyed, keyed)
