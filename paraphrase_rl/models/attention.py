"""Attention over encoder states, shared by the generator and the detectors."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.models.cells import Linear
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE


class Attention(nn.Module):
    """Scores of one of three kinds, normalised over the source.

    `additive`: v . tanh(W q + U h + b), Liu et al.'s eq. 2.
    `normed_bahdanau`: the same with v replaced by g v / |v|.
    `scaled_luong`: g q . U h.
    """

    size: int
    kind: str = "additive"

    def setup(self) -> None:
        self.key = Linear(self.size, use_bias=False)
        if self.kind != "scaled_luong":
            self.query = Linear(self.size)
            self.vector = self.param("vector", nn.initializers.normal(self.size**-0.5), self.size)
        if self.kind != "additive":
            start = 1.0 if self.kind == "scaled_luong" else self.size**-0.5
            self.gain = self.param("gain", nn.initializers.constant(start), ())

    def keys(self, values: Array) -> Array:
        """U h for values [B, S, H], computed once a sentence."""
        return self.key(values)

    def __call__(
        self, query: Array, keys: Array, values: Array, mask: Array
    ) -> tuple[Array, Array]:
        """query [B, N, H] and mask [B, S] to context [B, N, H] and log weights [B, N, S]."""
        if self.kind == "scaled_luong":
            scores = self.gain * jnp.einsum("bnh,bsh->bns", query, keys)
        else:
            vector = self.vector
            if self.kind == "normed_bahdanau":
                vector = self.gain * vector / jnp.linalg.norm(vector)
            hidden = jnp.tanh(self.query(query)[:, :, None] + keys[:, None])
            scores = hidden @ vector.astype(hidden.dtype)
        scores = jnp.where(mask[:, None], scores.astype(jnp.float32), IMPOSSIBLE)
        log_weights = jax.nn.log_softmax(scores)
        weights = jnp.exp(log_weights).astype(values.dtype)
        return jnp.einsum("bns,bsh->bnh", weights, values), log_weights
