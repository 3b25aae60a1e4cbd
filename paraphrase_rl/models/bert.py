"""A BERT-family encoder (BERT, MiniLM, DistilBERT, RoBERTa, XLM-R), and a cross-encoder on it.

Both take word vectors, not ids. The word table is most of a multilingual model and stays frozen on
the host, out of the optimiser and the checkpoints.
"""

import dataclasses
import operator
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.models.cells import Linear, dropout_mask
from paraphrase_rl.models.lora import Adapted
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE


@dataclasses.dataclass(frozen=True)
class BertShape:
    layers: int
    hidden_size: int
    heads: int
    inner_size: int
    positions: int
    segments: int
    epsilon: float


class _Layer(nn.Module):
    shape: BertShape
    dropout: float

    @nn.compact
    def __call__(self, x: Array, mask: Array) -> tuple[Array, None]:
        shape = self.shape

        def add_and_norm(x: Array, y: Array, name: str) -> Array:
            y = Adapted(shape.hidden_size, name=f"{name}_output")(y)
            y *= dropout_mask(self, self.dropout, y.shape, y.dtype)
            return _norm(shape, f"{name}_norm", x + y)

        query, key, value = (
            Adapted(shape.hidden_size, name=name)(x).reshape(*mask.shape, shape.heads, -1)
            for name in ("query", "key", "value")
        )
        scores = jnp.einsum("bqhd,bkhd->bhqk", query, key).astype(jnp.float32)
        scores = jnp.where(mask[:, None, None], scores / query.shape[-1] ** 0.5, IMPOSSIBLE)
        context = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores).astype(x.dtype), value)
        x = add_and_norm(x, context.reshape(x.shape), "attention")
        inner = Adapted(shape.inner_size, name="inner")(x)
        return add_and_norm(x, 0.5 * inner * (1 + jax.lax.erf(inner * 2**-0.5)), "inner"), None


def _norm(shape: BertShape, name: str, x: Array) -> Array:
    return nn.LayerNorm(shape.epsilon, dtype=x.dtype, use_fast_variance=False, name=name)(x)


def unstacked(params: Any) -> Any:
    """`Bert`'s parameters with each layer apart. That compiles more slowly, and runs faster: a loop
    over stacked layers copies each one's weights, and all that the gradient needs of it."""
    rest = {name: own for name, own in params.items() if name != "layers"}
    count = len(params["layers"]["inner"]["bias"])
    return rest | {
        f"layer_{i}": jax.tree.map(operator.itemgetter(i), params["layers"]) for i in range(count)
    }


class Bert(nn.Module):
    shape: BertShape
    dropout: float = 0.0
    dtype: Any = jnp.float32

    @nn.compact
    def __call__(self, words: Array, segments: Array, mask: Array) -> Array:
        """Word vectors [B, S, H], with segments and mask [B, S], to last states [B, S, H]."""
        shape, zeros = self.shape, nn.initializers.zeros
        positions = self.param("positions", zeros, (shape.positions, shape.hidden_size))
        kinds = self.param("segments", zeros, (shape.segments, shape.hidden_size))
        x = words + positions[: mask.shape[1]]
        x += jax.nn.one_hot(jnp.minimum(segments, shape.segments - 1), shape.segments) @ kinds
        # The layers work on [B * S, H]: two-dimensional arrays reduce fastest on a CPU.
        x = _norm(shape, "norm", x.reshape(-1, shape.hidden_size)).astype(self.dtype)
        if self.has_variable("params", "layer_0"):
            for i in range(shape.layers):
                x, _ = _Layer(shape, self.dropout, name=f"layer_{i}")(x, mask)
            return x.reshape(*mask.shape, -1)
        stack = nn.scan(
            _Layer,
            variable_axes={"params": 0},
            split_rngs={"params": True, "dropout": True},
            in_axes=nn.broadcast,
            length=shape.layers,
        )
        x, _ = stack(shape, self.dropout, name="layers")(x, mask)
        return x.reshape(*mask.shape, -1)


class CrossEncoder(nn.Module):
    shape: BertShape
    classes: int
    dropout: float = 0.1
    dtype: Any = jnp.float32
    pooler: bool = False  # Whether the first token passes the hidden layer of a pretrained head.

    @nn.compact
    def __call__(self, inputs: dict[str, Array]) -> Array:
        """`words` [B, S, H] and `segments`, `mask` and `shared` [B, S] to logits [B, classes].

        `shared` marks tokens that occur in both sentences. Its vector starts at zero, and saves the
        encoder from learning exact matching from a few thousand pairs. The optional `neighbours`
        [B, S, 2] do the same for a token with the one before and the one after, and so show where
        words have moved. The optional `overlaps` [B, F], from 0 to 1, describe the whole pair.
        """
        mask, segments = inputs["mask"], inputs["segments"]
        shared = self.param("shared", nn.initializers.zeros, self.shape.hidden_size)
        words = inputs["words"] + 10 * shared * inputs["shared"][..., None]
        if "neighbours" in inputs:
            vectors = self.param("neighbours", nn.initializers.zeros, (2, self.shape.hidden_size))
            words += inputs["neighbours"] @ (3 * vectors)
        states = Bert(self.shape, self.dropout, self.dtype, name="bert")(words, segments, mask)
        sides = jax.nn.one_hot(segments, 2) * mask[..., None]
        means = jnp.einsum(
            "bsk,bsh->kbh", sides / jnp.maximum(sides.sum(1, keepdims=True), 1), states
        )
        first = states[:, 0]
        if self.pooler:
            first = jnp.tanh(Linear(self.shape.hidden_size, name="pooler")(first))
        pooled = jnp.concatenate([first, means.mean(0), jnp.abs(means[0] - means[1])], -1)
        pooled *= dropout_mask(self, self.dropout, pooled.shape, pooled.dtype)
        if "overlaps" in inputs:
            hidden = nn.Dense(256, name="overlaps")(6 * inputs["overlaps"] - 3)
            pooled = jnp.concatenate([pooled, nn.gelu(hidden)], -1)
        return nn.Dense(self.classes, kernel_init=nn.initializers.zeros, name="classifier")(pooled)
