"""Distributions over the next token, and the cross-entropy loss (eq. 1)."""

from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array

IMPOSSIBLE = -1e9  # A log-probability that stands for zero; -inf would make gradients NaN.


class Distribution(Protocol):
    """The next token at positions [B, ...]."""

    @property
    def logits(self) -> Array:
        """[B, ..., V], over the vocabulary."""

    @property
    def copying(self) -> Array:
        """The probability [B, ...] that the token is copied from the source, not generated."""

    def at(self, index: int | slice) -> "Distribution":
        """A part along the second axis."""

    def log_probs(self) -> Array:
        """[B, ..., W], for every id."""

    def log_probs_of(self, tokens: Array) -> Array:
        """At tokens [B, ...] alone."""

    def most_likely(self) -> Array: ...

    def emit(self, generated: Array, gate_key: Array, copy_key: Array) -> Array:
        """A draw [B, ...], given a draw from the logits."""


def _log_softmax_forward(logits: Array, ids: Array) -> tuple[Array, Any]:
    total = jax.nn.logsumexp(logits, -1)
    chosen = jnp.take_along_axis(logits, ids[..., None], -1, mode="clip")[..., 0]
    return chosen - total, (logits, ids, total)


def _log_softmax_backward(saved: Any, cotangent: Array) -> tuple[Array, None]:
    # One fused pass over [..., V] in place of a scatter and a second normalisation.
    logits, ids, total = saved
    chosen = jnp.arange(logits.shape[-1]) == ids[..., None]
    return cotangent[..., None] * (chosen - jnp.exp(logits - total[..., None])), None


@jax.custom_vjp
def log_softmax_at(logits: Array, ids: Array) -> Array:
    """log softmax(logits [N, V]) at ids [N]."""
    return _log_softmax_forward(logits, ids)[0]


log_softmax_at.defvjp(_log_softmax_forward, _log_softmax_backward)


class Softmax(NamedTuple):
    """The `Distribution` of a model that only generates."""

    logits: Array

    @property
    def copying(self) -> Array:
        return jnp.zeros(self.logits.shape[:-1])

    def at(self, index: int | slice) -> "Softmax":
        return Softmax(self.logits[:, index])

    def log_probs(self) -> Array:
        return jax.nn.log_softmax(self.logits)

    def log_probs_of(self, tokens: Array) -> Array:
        rows = self.logits.reshape(-1, self.logits.shape[-1])
        return log_softmax_at(rows, tokens.reshape(-1)).reshape(tokens.shape)

    def most_likely(self) -> Array:
        return self.logits.argmax(-1)

    def emit(self, generated: Array, gate_key: Array, copy_key: Array) -> Array:
        return generated


def token_log_probs(distribution: Distribution, tokens: Array, pad: int) -> Array:
    """The log-probabilities of tokens [B, ...]; 0 at padding."""
    log_probs = distribution.log_probs_of(tokens)
    return jnp.where(tokens != pad, log_probs, 0.0)


def sentence_mean(values: Array, real: Array) -> Array:
    """The mean of values [B] over the `real` rows [B], which are not all padding."""
    return jnp.where(real, values, 0.0).sum() / jnp.maximum(real.sum(), 1)


def cross_entropy(
    distribution: Distribution, source: Array, target: Array, pad: int, smoothing: float = 0.0
) -> Array:
    """Eq. 1 for target [B, T], averaged over the sentences of source [B, S].

    `smoothing` moves that share of each word's loss to a uniform target over the vocabulary.
    """
    losses = -token_log_probs(distribution, target, pad)
    if smoothing:
        logits = distribution.logits
        uniform = jax.nn.logsumexp(logits, -1) - jnp.mean(logits, -1, where=logits > IMPOSSIBLE / 2)
        losses = (1 - smoothing) * losses + smoothing * jnp.where(target != pad, uniform, 0.0)
    return sentence_mean(losses.sum(-1), source[:, 0] != pad)
