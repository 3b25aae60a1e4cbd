"""A kind of generator: all that the trainer and the predictor know of a model."""

import abc
import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from jax import Array

from paraphrase_rl.data_prep.splits import Data
from paraphrase_rl.data_prep.vectors import read_vectors
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation.codec import Codec
from paraphrase_rl.generation.policy import Network, Params
from paraphrase_rl.generation.search import Room
from paraphrase_rl.generation.selection import Recipe
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage.store import Stored
from paraphrase_rl.text import batching, tokens
from paraphrase_rl.text.vocabulary import RESERVED, Vocabulary

# Hypotheses, sources and references, as the model's ids and lazily as words, to the ids and the
# vectors of `Rollouts`.
Lexicon = Callable[
    [Sequence[np.ndarray], Callable[[], Sequence[Sequence[str]]]],
    tuple[list[np.ndarray], np.ndarray],
]


def unit_table(vectors: np.ndarray) -> np.ndarray:
    """Word vectors at unit length, after zeros for the reserved ids."""
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return np.pad(unit, [(len(RESERVED), 0), (0, 0)])


def choose_tokenizer(settings: Settings, data: Data) -> str:
    texts = (text for pair in data.train for text in pair[:2])
    return tokens.choose_tokenizer(settings.text.tokenizer, texts)


class Family(abc.ABC):
    """Sets `codec` and `network`, and gives the three abstract methods."""

    codec: Codec
    network: Network
    frozen: Params = None  # Weights that are never trained, and that no checkpoint holds.
    notes: Mapping[str, Any]  # Kept in model.json for `restore`. It must name the `tokenizer`.
    contents: Mapping[str, str | np.ndarray] = {}  # Files to keep beside it.
    phrases: np.ndarray | None = None  # See `text.phrases`.
    recipe = Recipe()
    longest_output = 2**31  # Tokens, where the model has a limit of its own.
    room = Room()
    answers_beginnings = False  # Whether the raw decoders cut a long input, or decline it.

    @classmethod
    @abc.abstractmethod
    def create(cls, settings: Settings, data: Data, origin: Stored | None) -> Self:
        """For training. `origin` is the run that this one resumes or starts from."""

    @classmethod
    @abc.abstractmethod
    def restore(cls, stored: Stored) -> Self:
        """For prediction."""

    @abc.abstractmethod
    def init(self, key: Array) -> Params:
        """The first values of the parameters that are trained."""

    def for_prediction(self, params: Params) -> tuple[Params, Params]:
        """The frozen and trained weights in their fastest form."""
        return self.frozen, params

    def narrowed(self, weights: tuple[Params, Params], precision: str) -> tuple[Params, Params]:
        """`for_prediction`'s weights in a `models.precision`, if the family has a choice."""
        return weights

    def word_vector(self, params: Params, word: str) -> np.ndarray:
        """For greedy matching, in which a word whose vector is zero matches itself only."""
        return np.zeros(1, np.float32)

    def lexicon(self, params: Params, path: str, corpus_words: Callable[[], set[str]]) -> Lexicon:
        """Rewards compare whole words, whatever a model's pieces are, so each batch numbers its
        own. Their vectors come from the file `path`, or else from the model."""
        found = read_vectors(path, corpus_words()) if path else {}

        @functools.lru_cache(20_000)
        def vector(word: str) -> np.ndarray:
            if found:
                return found.get(word, np.zeros_like(next(iter(found.values()))))
            return self.word_vector(params, word)

        def number(_: Any, texts: Callable[[], Sequence[Sequence[str]]]) -> Any:
            sides = [[text.split() for text in side] for side in zip(*texts(), strict=True)]
            known = Vocabulary(dict.fromkeys(w for side in sides for own in side for w in own))
            ids = [
                batching.pad([known.encode(own) for own in side], max(1, *map(len, side)))
                for side in sides
            ]
            return ids, unit_table(np.array([vector(word) for word in known.words]))

        return number

    def export_huggingface(self, params: Params, out: Path, dtype: str) -> None:
        raise UserError("only a BART or T5 generator can be exported for Hugging Face")
