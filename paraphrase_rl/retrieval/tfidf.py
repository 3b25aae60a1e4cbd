"""An `Embedder` that needs no model."""

import zlib
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from paraphrase_rl.text import tokens

_HASHES = 1 << 16
_DIMENSIONS = 256


def embed(sentences: Sequence[str]) -> np.ndarray:
    """Unit vectors [N, D]: tf-idf over words and their first five letters, randomly projected."""
    rows, columns = [], []
    for row, sentence in enumerate(sentences):
        words = list(filter(tokens.is_word, tokens.tokenize(sentence)))
        hashes = {
            zlib.crc32(term.encode()) % _HASHES for word in words for term in (word, f"{word[:5]} ")
        }
        rows += [row] * len(hashes)
        columns += sorted(hashes)
    weights = np.log((len(sentences) + 1) / np.maximum(np.bincount(columns, minlength=_HASHES), 1))
    weights = (0.5 + weights).astype(np.float32)
    counts = sparse.csr_array((weights[columns], (rows, columns)), shape=(len(sentences), _HASHES))
    vectors = counts @ np.random.default_rng(0).standard_normal((_HASHES, _DIMENSIONS), np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
