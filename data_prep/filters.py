"""Drops the pairs that would teach a generator to copy, to err, or its own test."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from tqdm import tqdm

from paraphrase_rl.data_prep import reader
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.errors import UserError
from paraphrase_rl.text import batching, distance, tokens


@dataclasses.dataclass(frozen=True)
class Filters:
    exclude: tuple[str, ...] = ()  # Files, none of whose sentences may stay.
    min_distance: float = 0.0
    judge: Callable[[Sequence[tuple[str, str]]], np.ndarray] | None = None  # Passes from 0.5.
    max_uses: int = 0  # Of one sentence, on either side, since training may reverse a pair.
    max_words: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.min_distance <= 1:
            raise UserError(f"the least distance must be between 0 and 1, not {self.min_distance}")


def _every_text(path: str) -> Iterator[str]:
    """Each line of a plain file, or each cell of a table."""
    table = reader.suffix_of(path) in reader.TABLE_SUFFIXES or path.startswith("sample:")
    for record in reader.read_sentences(path, ReadOptions(first_column="1" * table)):
        yield from (*record.sentences, *map(str, record.fields.values()))


def _within(pairs: Sequence[Pair], limit: int) -> Iterator[Pair]:
    uses: Counter[str] = Counter()
    for pair in pairs:
        both = [tokens.wording(text) for text in pair[:2]]
        if all(uses[own] < limit for own in both):
            uses.update(both)
            yield pair


def apply(pairs: list[Pair], filters: Filters) -> tuple[list[Pair], dict[str, int]]:
    """The pairs that stay, and how many each filter dropped. The slow judge sees the fewest."""
    dropped: dict[str, int] = {}

    def keep(name: str, kept: list[Pair]) -> list[Pair]:
        dropped[name] = len(pairs) - len(kept)
        return kept

    if filters.exclude:
        banned = {tokens.wording(text) for path in filters.exclude for text in _every_text(path)}
        pairs = keep(
            "excluded", [p for p in pairs if banned.isdisjoint(map(tokens.wording, p[:2]))]
        )
    if most := filters.max_words:
        pairs = keep("too_long", [p for p in pairs if all(len(t.split()) <= most for t in p[:2])])
    if least := filters.min_distance:
        pairs = keep("near_copies", [p for p in pairs if distance.edit_distance(*p[:2]) >= least])
    if filters.judge:
        chances: list[float] = []
        with tqdm(desc="judging", total=len(pairs), unit="pair", delay=2, mininterval=2) as bar:
            for chunk in batching.chunks(pairs, 1024):
                chances += filters.judge([pair[:2] for pair in chunk]).tolist()
                bar.update(len(chunk))
        pairs = keep("not_entailed", [p for p, c in zip(pairs, chances, strict=True) if c >= 0.5])
    if filters.max_uses:
        pairs = keep("overused", list(_within(pairs, filters.max_uses)))
    if not pairs:
        raise UserError(f"no pair is left: {', '.join(f'{n} {k}' for k, n in dropped.items())}")
    return pairs, dropped
