"""The pointer-generator's word distribution (eq. 4) and the cross-entropy loss (eq. 1)."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.text.vocabulary import PAD

IMPOSSIBLE = -1e9  # A log-probability that stands for zero; -inf would make gradients NaN.


class Mixture(NamedTuple):
    """p_gen softmax(logits) + (1 - p_gen) attention, at positions [B, ...]."""

    logits: Array  # [B, ..., V]
    log_attention: Array  # [B, ..., S]
    gate: Array  # [B, ...], the logit of p_gen.
    source: Array  # [B, S], with copy ids.

    def at(self, index: int | slice) -> "Mixture":
        """A part along the second axis."""
        return Mixture(
            self.logits[:, index], self.log_attention[:, index], self.gate[:, index], self.source
        )

    @property
    def copy_ids(self) -> Array:
        """The id that each attention weight copies, [B, ..., S]."""
        source = jnp.expand_dims(self.source, tuple(range(1, self.gate.ndim)))
        return jnp.broadcast_to(source, self.log_attention.shape)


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


def token_log_probs(mixture: Mixture, tokens: Array) -> Array:
    """Eq. 4 at tokens [B, ...] alone, in log space; 0 at padding."""
    size = mixture.logits.shape[-1]
    ids = jnp.minimum(tokens, size - 1).reshape(-1)
    generated = log_softmax_at(mixture.logits.reshape(-1, size), ids).reshape(tokens.shape)
    generated = jnp.where(tokens < size, generated, IMPOSSIBLE)
    generated += jax.nn.log_sigmoid(mixture.gate)
    mixed = _mix_in_copies(mixture, tokens[..., None], generated[..., None])[..., 0]
    return jnp.where(tokens != PAD, mixed, 0.0)


def _mix_in_copies(mixture: Mixture, ids: Array, generated: Array) -> Array:
    """Eq. 4 in log space at ids [B, ..., N], given log(p_gen p_vocab) there."""
    matches = ids[..., None] == mixture.copy_ids[..., None, :]
    copied = jax.nn.logsumexp(
        jnp.where(matches, mixture.log_attention[..., None, :], IMPOSSIBLE), -1
    )
    return jnp.logaddexp(generated, jax.nn.log_sigmoid(-mixture.gate)[..., None] + copied)


def _log_probs_at(mixture: Mixture, ids: Array) -> tuple[Array, Array]:
    """Eq. 4 at ids [B, ..., N], and the shift [B, ..., 1] that makes logits log(p_gen p_vocab)."""
    logits = mixture.logits
    shift = (jax.nn.log_sigmoid(mixture.gate) - jax.nn.logsumexp(logits, -1))[..., None]
    generated = jnp.take_along_axis(logits, ids, -1, mode="clip") + shift
    generated = jnp.where(ids < logits.shape[-1], generated, IMPOSSIBLE)
    return _mix_in_copies(mixture, ids, generated), shift


def log_probs(mixture: Mixture) -> Array:
    """Eq. 4 for every id, [B, ..., V + S], from logits with a column for each copy id too."""
    mixed, shift = _log_probs_at(mixture, mixture.copy_ids)  # Only source words need mixing.
    return jnp.put_along_axis(mixture.logits + shift, mixture.copy_ids, mixed, -1, inplace=False)


def most_likely(mixture: Mixture) -> Array:
    """Eq. 4's argmax [B, ...]. It is the vocabulary's best word or a source word, so only those
    are scored."""
    ids = jnp.concatenate([mixture.logits.argmax(-1, keepdims=True), mixture.copy_ids], -1)
    best = _log_probs_at(mixture, ids)[0].argmax(-1, keepdims=True)
    return jnp.take_along_axis(ids, best, -1)[..., 0]


def sentence_mean(values: Array, source: Array) -> Array:
    """The mean of values [B] over the rows of source [B, S] that are not all padding."""
    real = source[:, 0] != PAD
    return jnp.where(real, values, 0.0).sum() / jnp.maximum(real.sum(), 1)


def cross_entropy(mixture: Mixture, target: Array, smoothing: float = 0.0) -> Array:
    """Eq. 1 for target [B, T], averaged over sentences.

    `smoothing` moves that share of each word's loss to a uniform target over the vocabulary.
    """
    losses = -token_log_probs(mixture, target)
    if smoothing:
        possible = mixture.logits > IMPOSSIBLE / 2
        uniform = jax.nn.logsumexp(mixture.logits, -1) - jnp.mean(
            mixture.logits, -1, where=possible
        )
        losses = (1 - smoothing) * losses + smoothing * jnp.where(target != PAD, uniform, 0.0)
    return sentence_mean(losses.sum(-1), mixture.source)
