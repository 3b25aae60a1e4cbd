"""`Embedder`s that need no model: tf-idf over hashed terms, randomly projected."""

import functools
import zlib
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy import sparse

from paraphrase_rl.text import tokens

_HASHES = 1 << 16
_DIMENSIONS = 256


def _words(sentence: str) -> list[str]:
    return list(filter(tokens.is_word, tokens.tokenize(sentence)))


def _stems(sentence: str) -> Iterable[str]:
    return (term for word in _words(sentence) for term in (word, f"{word[:5]} "))


def _grams(sentence: str) -> Iterable[str]:
    marked = [f" {word} " for word in _words(sentence)]
    return (w[i : i + n] for w in marked for n in (3, 4, 5) for i in range(len(w) - n + 1))


def _presence(sentences: Sequence[str], terms: Callable[[str], Iterable[str]]) -> sparse.csr_array:
    rows, columns = [], []
    for row, sentence in enumerate(sentences):
        hashes = {zlib.crc32(term.encode()) % _HASHES for term in terms(sentence)}
        rows += [row] * len(hashes)
        columns += sorted(hashes)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows, columns)), shape=(len(sentences), _HASHES))


def _rarity(presence: sparse.csr_array) -> np.ndarray:
    weights = np.log((presence.shape[0] + 1) / np.maximum(presence.sum(0, dtype=float), 1))
    return (0.5 + weights).astype(np.float32)


@functools.cache
def _projection() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((_HASHES, _DIMENSIONS), np.float32)


def _projected(presence: sparse.csr_array, rarity: np.ndarray) -> np.ndarray:
    presence.data = rarity[presence.indices]
    vectors = presence @ _projection()
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def embed(sentences: Sequence[str]) -> np.ndarray:
    """Unit vectors [N, D] from words and their first five letters. Only those of one call
    compare."""
    presence = _presence(sentences, _stems)
    return _projected(presence, _rarity(presence))


class Letters:
    """Unit vectors [N, D] from runs of three to five letters, weighed by their rarity in a corpus.
    They suit languages whose words have many forms."""

    def __init__(self, corpus: Sequence[str]) -> None:
        self._rarity = _rarity(_presence(corpus, _grams))

    def __call__(self, sentences: Sequence[str]) -> np.ndarray:
        return _projected(_presence(sentences, _grams), self._rarity)
