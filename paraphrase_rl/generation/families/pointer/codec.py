"""A learned vocabulary of lower-case words or pieces, in which unknown words can be copied."""

import functools
from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np

from paraphrase_rl.generation import guards
from paraphrase_rl.generation.codec import Codec, Constraints, Output
from paraphrase_rl.text import tokens
from paraphrase_rl.text.surface import Source
from paraphrase_rl.text.vocabulary import MARKS, RESERVED, UNK, Vocabulary


class WordCodec(Codec):
    def __init__(
        self,
        vocabulary: Vocabulary,
        max_length: int,
        tokenize: tokens.Tokenizer,
        notes: Mapping[str, Any],
        copy: bool,
    ) -> None:
        super().__init__(MARKS, max_length, tokenize)
        self.vocabulary, self._copy, self._bare_endings = vocabulary, copy, notes["bare_endings"]
        self.known_names = self._casing = notes.get("casing", {})

    def _visible(self, source: Source) -> list[str]:
        return self.vocabulary.split(source.words)[: self.max_length]

    def _copyable(self, source: Source) -> list[str]:
        return self.vocabulary.unknown(self._visible(source)) if self._copy else []

    def encode(self, sources: Sequence[Source]) -> list[list[int]]:
        return self.encode_targets(sources, sources)

    def encode_targets(
        self, targets: Sequence[Source], sources: Sequence[Source]
    ) -> list[list[int]]:
        return [
            self.vocabulary.encode(self.vocabulary.split(target.words), self._copyable(source))
            for target, source in zip(targets, sources, strict=True)
        ]

    def decode(self, ids: Sequence[int], source: Source) -> Output:
        words = self.vocabulary.decode(ids, self._copyable(source))
        return Output(words, source.write(words, self._casing) if words else "")

    def pieces(self, ids: Sequence[int], source: Source) -> list[str]:
        labels = [*RESERVED, *self.vocabulary.words, *self._copyable(source)]
        return [labels[i] for i in ids]

    def read(self, text: str) -> Source:
        return Source.read(text, self.vocabulary, self._bare_endings)

    def words_read(self, source: Source) -> list[str]:
        return self.vocabulary.join(self._visible(source))

    def __contains__(self, word: object) -> bool:
        return word in self.vocabulary

    def rank(self, word: str) -> int:
        (number,) = self.vocabulary.encode([word])
        return len(self.vocabulary) if number == UNK else number - len(RESERVED) + 1

    def understands(self, source: Source) -> bool:
        pieces = self.vocabulary.split(source.words)
        return any(piece in self.vocabulary and tokens.is_word(piece) for piece in pieces)

    @functools.cached_property
    def _loaded(self) -> np.ndarray:
        loaded = [guards.is_loaded(word, self._casing) for word in self.vocabulary.words]
        return np.array([False] * len(RESERVED) + loaded)

    def constraints(
        self, sources: Sequence[Source], required: Sequence[Container[str]]
    ) -> Constraints:
        flags = [
            [word in own for word in source.words for _ in self.vocabulary.split([word])]
            for source, own in zip(sources, required, strict=True)
        ]
        return Constraints(flags, self._loaded)
