"""Nearest neighbours among unit vectors, by FAISS: exact for few, and approximate for many."""

from collections.abc import Callable, Sequence
from typing import Any

import faiss
import numpy as np

Embedder = Callable[[Sequence[str]], np.ndarray]  # Texts to unit vectors [N, D].
Scorer = Callable[[Sequence[tuple[str, str]]], np.ndarray]  # Pairs to P(paraphrase), [N].
_MOST_EXACT = 20_000


class Index:
    def __init__(self, vectors: np.ndarray) -> None:
        self._count, dimensions = vectors.shape
        if self._count < _MOST_EXACT:
            self._index: Any = faiss.IndexFlatIP(dimensions)
        else:
            kind = f"IVF{int(self._count**0.5)},Flat"
            self._index = faiss.index_factory(dimensions, kind, faiss.METRIC_INNER_PRODUCT)
            self._index.train(vectors)
            self._index.nprobe = 24
        self._index.add(vectors)

    def search(self, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Cosines and positions [N, at most `count`], nearest first. A position of -1 is none."""
        return self._index.search(vectors, min(count, self._count))


def log_odds(chances: np.ndarray, most: float) -> np.ndarray:
    """Bounded by `most` either way, since a detector's certainty says little more."""
    chances = np.clip(chances, 1e-9, 1 - 1e-9)
    return np.clip(np.log(chances / (1 - chances)), -most, most)
