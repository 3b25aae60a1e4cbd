"""The word distribution of a model that can copy from its source (eq. 4)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.objectives.likelihood import IMPOSSIBLE, Softmax


class Mixture(NamedTuple):
    """p_gen softmax(logits) + (1 - p_gen) attention: a `Distribution` at positions [B, ...]."""

    logits: Array  # [B, ..., V]
    log_attention: Array  # [B, ..., S]
    gate: Array  # [B, ...], the logit of p_gen.
    source: Array  # [B, S], with copy ids.

    def at(self, index: int | slice) -> "Mixture":
        return Mixture(
            self.logits[:, index], self.log_attention[:, index], self.gate[:, index], self.source
        )

    @property
    def copying(self) -> Array:
        return jax.nn.sigmoid(-self.gate)

    @property
    def copy_ids(self) -> Array:
        """The id that each attention weight copies, [B, ..., S]."""
        source = jnp.expand_dims(self.source, tuple(range(1, self.gate.ndim)))
        return jnp.broadcast_to(source, self.log_attention.shape)

    def _mix_in_copies(self, ids: Array, generated: Array) -> Array:
        """Eq. 4 in log space at ids [B, ..., N], given log(p_gen p_vocab) there."""
        matches = ids[..., None] == self.copy_ids[..., None, :]
        attention = jnp.where(matches, self.log_attention[..., None, :], IMPOSSIBLE)
        copied = jax.nn.logsumexp(attention, -1)
        return jnp.logaddexp(generated, jax.nn.log_sigmoid(-self.gate)[..., None] + copied)

    def _log_probs_at(self, ids: Array) -> tuple[Array, Array]:
        """Eq. 4 at ids [B, ..., N], and the shift [B, ..., 1] from logits to log(p_gen p_vocab)."""
        shift = (jax.nn.log_sigmoid(self.gate) - jax.nn.logsumexp(self.logits, -1))[..., None]
        generated = jnp.take_along_axis(self.logits, ids, -1, mode="clip") + shift
        generated = jnp.where(ids < self.logits.shape[-1], generated, IMPOSSIBLE)
        return self._mix_in_copies(ids, generated), shift

    def log_probs(self) -> Array:
        """[B, ..., V + S], from logits with a column for each copy id too."""
        mixed, shift = self._log_probs_at(self.copy_ids)  # Only source words need mixing.
        return jnp.put_along_axis(self.logits + shift, self.copy_ids, mixed, -1, inplace=False)

    def log_probs_of(self, tokens: Array) -> Array:
        size = self.logits.shape[-1]
        generated = Softmax(self.logits).log_probs_of(jnp.minimum(tokens, size - 1))
        generated = jnp.where(tokens < size, generated, IMPOSSIBLE)
        generated += jax.nn.log_sigmoid(self.gate)
        return self._mix_in_copies(tokens[..., None], generated[..., None])[..., 0]

    def most_likely(self) -> Array:
        """It is the vocabulary's best word or a source word, so only those are scored."""
        ids = jnp.concatenate([self.logits.argmax(-1, keepdims=True), self.copy_ids], -1)
        best = self._log_probs_at(ids)[0].argmax(-1, keepdims=True)
        return jnp.take_along_axis(ids, best, -1)[..., 0]

    def emit(self, generated: Array, gate_key: Array, copy_key: Array) -> Array:
        position = jax.random.categorical(copy_key, self.log_attention)
        copied = jnp.take_along_axis(self.copy_ids, position[..., None], -1)[..., 0]
        generates = jax.random.bernoulli(gate_key, jax.nn.sigmoid(self.gate))
        return jnp.where(generates, generated, copied)
