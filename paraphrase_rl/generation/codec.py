"""Text to a model's ids, and its ids back to text."""

import abc
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from paraphrase_rl.text import tokens
from paraphrase_rl.text.marks import Marks
from paraphrase_rl.text.surface import Source


class Output(NamedTuple):
    words: list[str]  # Lower-case tokens, as the training corpus has them.
    text: str


class Constraints(NamedTuple):
    required: list[list[bool]]  # For each source, which of its ids every output must have.
    loaded: np.ndarray  # [V] marks the ids that may be output only if the source has them.


def tokenised(text: str, words: list[str]) -> Source:
    """A sentence of a corpus, whose words are taken as they stand."""
    return Source(text, words, words, [False] * len(words), "")


class Codec(abc.ABC):
    """A family gives the four abstract methods. The others have plain defaults."""

    known_names: Container[str] = frozenset()  # Words that are names even in lower case.

    def __init__(self, marks: Marks, max_length: int, tokenize: tokens.Tokenizer) -> None:
        self.marks, self.max_length, self.tokenize = marks, max_length, tokenize

    @abc.abstractmethod
    def encode(self, sources: Sequence[Source]) -> list[list[int]]:
        """What the encoder reads. Callers cut it to `max_length`, or decline it."""

    @abc.abstractmethod
    def encode_targets(
        self, targets: Sequence[Source], sources: Sequence[Source]
    ) -> list[list[int]]:
        """What the decoder should write for each source, without the end mark."""

    @abc.abstractmethod
    def decode(self, ids: Sequence[int], source: Source) -> Output:
        """The inverse of `encode_targets`. Marks never become text."""

    @abc.abstractmethod
    def pieces(self, ids: Sequence[int], source: Source) -> list[str]:
        """A label for each id."""

    def read(self, text: str) -> Source:
        """A user's sentence."""
        return Source.read(text, (), False)

    def words_read(self, source: Source) -> list[str]:
        """The words that training shows the model."""
        return source.words

    def polish(self, text: str, source: Source) -> str:
        """Raw output as guarded decoding shows it."""
        return text

    def __contains__(self, word: object) -> bool:
        """Whether a word is a common one. The guards take any other for a name."""
        return True

    def rank(self, word: str) -> int:
        """A word's place in order of frequency, from 1."""
        return 1

    def understands(self, source: Source) -> bool:
        return True

    def replaceable(self, source: Source, required: Container[str]) -> list[bool]:
        """Which of the source's ids start a word that a paraphrase is free to change."""
        return []

    def constraints(
        self, sources: Sequence[Source], required: Sequence[Container[str]]
    ) -> Constraints | None:
        """What spares a search candidates that the guards would reject."""
        return None
