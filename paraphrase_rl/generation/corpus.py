"""Pairs of sentences as arrays of ids, and batches of them."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paraphrase_rl.generation.codec import Codec, tokenised
from paraphrase_rl.text import batching
from paraphrase_rl.text.surface import Source


class Batch(NamedTuple):
    source: Any  # [B, S]
    target: Any  # [B, T], with its end mark.
    rows: Any  # [B] positions in the corpus, by which the host finds references; -1 for padding.


@dataclasses.dataclass(frozen=True)
class Corpus:
    codec: Codec
    sources: Sequence[Source]
    targets: Sequence[Source]
    source_ids: np.ndarray  # [N, max_length]
    target_ids: np.ndarray  # [N, max_length + 1]; one that was cut has no end mark.
    lengths: np.ndarray  # [N], of the longer sentence of each pair.
    truncated: int

    @classmethod
    def build(cls, codec: Codec, pairs: Sequence[Sequence[str]]) -> "Corpus":
        """A plain sentence is a pair whose second is empty."""
        read = functools.cache(lambda text: tokenised(text, codec.tokenize(text)))
        sources, targets = ([read(pair[side]) for pair in pairs] for side in (0, 1))
        limit, marks = codec.max_length, codec.marks
        first, second = codec.encode(sources), codec.encode_targets(targets, sources)
        lengths = np.array([list(map(len, side)) for side in (first, second)], int)
        ended = [ids[:limit] + [marks.end] * (len(ids) <= limit) for ids in second]
        return cls(
            codec,
            sources,
            targets,
            batching.pad([ids[:limit] for ids in first], limit, fill=marks.pad),
            batching.pad(ended, limit + 1, fill=marks.pad),
            np.minimum(lengths.max(0), limit),
            int((lengths > limit).sum()),
        )

    def words(self) -> set[str]:
        return {word for side in (self.sources, self.targets) for own in side for word in own.words}

    def batch(self, rows: np.ndarray, length: int) -> Batch:
        return Batch(
            batching.take(self.source_ids[:, :length], rows, self.codec.marks.pad),
            batching.take(self.target_ids[:, : length + 1], rows, self.codec.marks.pad),
            rows.astype(np.int32),
        )
