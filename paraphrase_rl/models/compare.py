"""A small detector: attend, compare and aggregate (Parikh et al., 2016), with overlap features."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.models.cells import Linear, dropout_mask
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE


def _with_neighbours(x: Array) -> Array:
    """Each word [..., W, D] beside the one before and the one after, [..., W, 3 D]."""
    padded = jnp.pad(x, [(0, 0)] * (x.ndim - 2) + [(1, 1), (0, 0)])
    return jnp.concatenate([padded[..., :-2, :], x, padded[..., 2:, :]], -1)


def _soft_bins(x: Array, count: int = 8) -> Array:
    """Features in [0, 1] as ramps over equal intervals, so that a network can cut like a tree."""
    ramps = jnp.clip(x[..., None] * count - jnp.arange(count), 0, 1)
    return (2 * ramps - 1).reshape(len(x), -1)


class Compare(nn.Module):
    classes: int
    table_size: int = 16384
    embedding_size: int = 48
    hidden_size: int = 96
    dropout: float = 0.1
    word_dropout: float = 0.1  # The share of words known in training by their features alone.
    dtype: Any = jnp.float32

    def _drop(self, x: Array, shape: tuple[int, ...]) -> Array:
        return x * dropout_mask(self, self.dropout, shape, self.dtype)

    def _dense(self, x: Array) -> Array:
        return nn.relu(Linear(self.hidden_size)(x))

    def _embed(self, grams: Array) -> Array:
        init = nn.initializers.normal(0.02)
        table = self.param("embedding", init, (self.table_size, self.embedding_size))
        weights = (grams > 0) / jnp.sqrt(jnp.maximum((grams > 0).sum(-1, keepdims=True), 1))
        words = jnp.einsum("...g,...gd->...d", weights, table[grams]).astype(self.dtype)
        return words * dropout_mask(self, self.word_dropout, (*words.shape[:-1], 1), self.dtype)

    @nn.compact
    def __call__(self, inputs: dict[str, Array]) -> Array:
        """Logits [B, classes] for two sentences of W words.

        grams [B, 2, W, G]: hashed character n-grams of each word, 0 for none.
        words [B, 2, W, F]: features of each word.
        similarity [B, W, W]: how alike two words are spelled.
        overlaps [B, O]: features of the pair, in [0, 1].
        """
        mask = inputs["grams"][..., :1] > 0
        features, similarity, overlaps = (
            inputs[name].astype(self.dtype) for name in ("words", "similarity", "overlaps")
        )
        per_sentence = (len(mask), 1, 1, self.hidden_size)
        x = jnp.concatenate([self._embed(inputs["grams"]), features], -1) * mask
        x = self._drop(self._dense(_with_neighbours(x)), per_sentence) * mask

        keys = Linear(self.hidden_size // 2)(x)
        scores = jnp.einsum("bid,bjd->bij", keys[:, 0], keys[:, 1]) / keys.shape[-1] ** 0.5
        scores += 8 * self.param("spelling_gain", nn.initializers.ones, ()) * similarity
        scores = jnp.stack([scores, scores.swapaxes(1, 2)], 1)
        scores = jnp.where(mask[:, ::-1].swapaxes(2, 3), scores, IMPOSSIBLE)
        aligned = jax.nn.softmax(scores).astype(self.dtype) @ x[:, ::-1]

        compared = self._dense(jnp.concatenate([x, x - aligned, x * aligned, features], -1))
        compared = self._dense(compared) * mask
        pooled = jnp.concatenate([compared.sum(2) / 8, compared.max(2)], -1)
        pooled = jnp.concatenate([pooled.sum(1), jnp.abs(pooled[:, 0] - pooled[:, 1])], -1)

        binned = _soft_bins(overlaps)
        parts = [self._dense(self._drop(part, part.shape)) for part in (pooled, binned)]
        hidden = self._dense(jnp.concatenate(parts, -1))
        return Linear(self.classes)(self._drop(hidden, hidden.shape)).astype(jnp.float32)
