"""Pairs from a file or from memory. It needs no JAX."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from paraphrase_rl.api.host import logging_untouched
from paraphrase_rl.api.inputs import sentence
from paraphrase_rl.data_prep import labels, reader
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.errors import UserError

Pairs = Iterable[Sequence[Any]]  # Each is (first, second) or (first, second, label).


@logging_untouched()
def read_pairs(
    path: str | os.PathLike[str],
    *,
    first_column: str = "",
    second_column: str = "",
    label_column: str = "",
    encoding: str = "",
) -> list[Pair]:
    """The `(first, second, label)` tuples of any file that the commands read. A label is P, SP, NP,
    or empty in a file that has none."""
    options = ReadOptions(str(first_column), str(second_column), str(label_column), "", encoding)
    return reader.read_pairs(os.fspath(path), options)


def _pair(row: Any, where: str) -> Pair:
    if isinstance(row, str | dict) or not hasattr(row, "__len__") or len(row) not in (2, 3):
        raise UserError(
            f"{where} must be (first, second) or (first, second, label), not {row!r:.80}"
        )
    first, second, *rest = row
    label = labels.parse_label("" if not rest or rest[0] is None else str(rest[0]))
    if label in (None, labels.UNDECIDED):
        raise UserError(f"{where} has the label {rest[0]!r}; labels are P/SP/NP, 1/0 or True/False")
    try:
        return Pair(sentence(first), sentence(second), label or "")
    except UserError as error:
        raise UserError(f"{where}: {error}") from None


def checked_pairs(rows: Pairs, task: str, name: str = "pairs") -> list[Pair]:
    """What a file of these rows would give a model of this task."""
    if isinstance(rows, str | os.PathLike):
        raise UserError(f"{name} must be a list of pairs; read_pairs({str(rows)!r}) makes one")
    pairs = [_pair(row, f"{name}[{i}]") for i, row in enumerate(rows)]
    if task == "detection" and not all(pair.label for pair in pairs):
        raise UserError(f"a detector needs labels: give {name} as (first, second, label)")
    whole = [pair for pair in pairs if pair.first and pair.second]
    kept = [pair for pair in whole if task == "detection" or pair.label in ("", "P")]
    skips = {"with an empty sentence": len(pairs) - len(whole)}
    reader.Skips(skips | {"not labelled as paraphrases": len(whole) - len(kept)}).report(name)
    if not kept:
        raise UserError(f"{name} holds no pair that a {task} model can use")
    return kept
