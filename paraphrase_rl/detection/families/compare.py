"""A small model that aligns two sentences, in any script."""

import dataclasses
import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from paraphrase_rl.detection import features
from paraphrase_rl.detection.family import (
    Examples,
    Inputs,
    Pairs,
    Whole,
    example_inputs,
)
from paraphrase_rl.models.compare import Compare
from paraphrase_rl.settings import Settings
from paraphrase_rl.text import batching
from paraphrase_rl.text.vocabulary import Vocabulary
from paraphrase_rl.training import compiling


@dataclasses.dataclass(frozen=True)
class Model:
    table_size: int
    embedding_size: int
    hidden_size: int
    dropout: float
    word_dropout: float


class Compared(Whole):
    """Two sentences side by side, with their overlap features."""

    def __init__(self, config: Settings, classes: int, vocabulary: Vocabulary) -> None:
        self.max_length, model = config.text.max_length, config.model(Model)
        self.module: nn.Module = Compare(
            classes, dtype=jnp.dtype(config.dtype), **dataclasses.asdict(model)
        )
        self._analyse = functools.lru_cache(4096)(lambda text: features.analyse(text, vocabulary))
        self._table_size = model.table_size

    def encode(self, pairs: Pairs) -> Examples:
        limit, numbers = self.max_length, {"": 0}
        rows, overlaps, truncated = [], [], []
        for pair in pairs:
            both = [self._analyse(text) for text in features.ordered(pair)]
            truncated.append(any(len(side.words) > limit for side in both))
            both = [s._replace(words=s.words[:limit], rarity=s.rarity[:limit]) for s in both]
            words, similarity, overlap = features.compare(*both)
            ids = [[numbers.setdefault(word, len(numbers)) for word in side.words] for side in both]
            rows.append((ids, words, similarity.astype(np.float16)))
            overlaps.append(np.array(overlap, np.float32))
        hashes = [features.word_grams(word, self._table_size) if word else [] for word in numbers]
        grams, overlap_table = batching.pad(hashes, features.GRAMS), np.stack(overlaps)

        def batch(chosen: np.ndarray, length: int) -> Inputs:
            ids = np.zeros((len(chosen), 2, length), np.int32)
            words = np.zeros((*ids.shape, features.WORD_FEATURES), np.float32)
            similarity = np.zeros((len(chosen), length, length), np.float32)
            for i in np.flatnonzero(chosen >= 0):
                own_ids, own_words, alike = rows[chosen[i]]
                similarity[i, : alike.shape[0], : alike.shape[1]] = alike
                for side, count in enumerate(alike.shape):
                    ids[i, side, :count], words[i, side, :count] = own_ids[side], own_words[side]
            overlaps = batching.take(overlap_table, chosen)
            return {
                "grams": grams[ids],
                "words": words,
                "similarity": similarity,
                "overlaps": overlaps,
            }

        return Examples(np.array([max(row[2].shape) for row in rows]), np.array(truncated), batch)

    def init(self, key: jax.Array) -> Any:
        return compiling.jit(self.module.init)(key, example_inputs(self))["params"]
