"""BART and T5 as one encoder-decoder, with a key-value cache.

B is the batch, S the source length, K the sequences decoded for each source, T their length, D the
width and H the heads.

T5 normalises before each sublayer and once at the end; BART normalises its embeddings and after
each sublayer. That is the same chain of norms, and only the residual differs: T5 takes it before
the norm, and BART after. So both end in the norm `decoder/norm`.
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from paraphrase_rl.models import precision
from paraphrase_rl.models.lora import Adapted
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": lambda x: 0.5 * x * (1 + jax.lax.erf(x * 2**-0.5)),
    "gelu_new": functools.partial(jax.nn.gelu, approximate=True),
    "relu": jax.nn.relu,
    "silu": jax.nn.silu,
}

KeysValues = tuple[Array, Array]  # Each [..., H, length, size of a head].


class StackShape(NamedTuple):
    layers: int
    heads: int
    head_size: int
    inner_size: int


@dataclasses.dataclass(frozen=True)
class Shape:
    architecture: str  # bart or t5
    vocab_size: int
    width: int
    encoder: StackShape
    decoder: StackShape
    activation: str
    epsilon: float
    positions: int  # BART's learned positions, or T5's buckets of relative position.
    max_distance: int = 0  # T5's last bucket starts here.
    gated: bool = False
    input_scale: float = 1.0
    output_scale: float = 1.0

    @property
    def bart(self) -> bool:
        return self.architecture == "bart"


class Memory(NamedTuple):
    """What the decoder needs of the encoded sources, once a source and not once a sequence."""

    layers: tuple[KeysValues, ...]
    bias: Array  # [B, 1, 1, S] hides padding.
    # Dropout masks [sublayers, B, D] are drawn once a sentence, so that sampling a sequence and
    # scoring it afterwards use the same policy.
    keep: Array | None


class Cache(NamedTuple):
    """Keys and values stay in the slot that wrote them; reordering beams moves `ancestry` alone."""

    layers: tuple[KeysValues, ...]  # Slot t * K + k is what sequence k wrote at position t.
    ancestry: Array  # [B, K, T] which k each sequence reads at each position, or -1.


class Readout(NamedTuple):
    features: Array  # [B, K, T, D], short of the last norm.
    log_attention: Array  # [B, K, T, S], the last layer's mean over heads.
    position: Array  # [B, K, T]


def relative_buckets(length: int, shape: Shape, causal: bool) -> np.ndarray:
    """T5's bucket [query, key] of each distance: exact when near, and logarithmic when far."""
    ahead = np.arange(length) - np.arange(length)[:, None]
    count = shape.positions if causal else shape.positions // 2
    distance, exact = np.maximum(-ahead, 0) if causal else abs(ahead), count // 2
    ratio = np.log(np.maximum(distance, 1).astype(np.float32) / exact)
    far = exact + (ratio / np.float32(np.log(shape.max_distance / exact)) * (count - exact))
    buckets = np.where(distance < exact, distance, np.minimum(far.astype(int), count - 1))
    return buckets + (0 if causal else count * (ahead > 0))


def _norm(shape: Shape) -> nn.Module:
    if shape.bart:
        return nn.LayerNorm(shape.epsilon, use_fast_variance=False)
    return nn.RMSNorm(shape.epsilon)


class _Attention(nn.Module):
    shape: Shape
    own: StackShape

    def setup(self) -> None:
        size = self.own.heads * self.own.head_size
        self.query, self.key, self.value = (Adapted(size, self.shape.bart) for _ in range(3))
        self.output = Adapted(self.shape.width, self.shape.bart)

    def _heads(self, x: Array) -> Array:
        return x.reshape(*x.shape[:-1], self.own.heads, -1).swapaxes(-2, -3)

    def project(self, x: Array) -> KeysValues:
        return self._heads(self.key(x)), self._heads(self.value(x))

    def __call__(self, x: Array, seen: KeysValues, bias: Array) -> tuple[Array, Array]:
        """Queries x [..., Q, D] to outputs [..., Q, D] and weights [..., H, Q, keys]."""
        query = self._heads(self.query(x)) * (self.own.head_size**-0.5 if self.shape.bart else 1)
        scores = jnp.einsum("...qd,...kd->...qk", query, seen[0]).astype(jnp.float32)
        weights = jax.nn.softmax(scores + bias)
        context = (weights.astype(x.dtype) @ seen[1]).swapaxes(-2, -3)
        return self.output(context.reshape(*x.shape[:-1], -1)), weights


class _Layer(nn.Module):
    shape: Shape
    own: StackShape
    dtype: Any

    def setup(self) -> None:
        shape, own = self.shape, self.own
        self.attention, self.cross = _Attention(shape, own), _Attention(shape, own)
        self.attention_norm, self.cross_norm, self.inner_norm = (_norm(shape) for _ in range(3))
        self.inner, self.gate = (Adapted(own.inner_size, shape.bart) for _ in range(2))
        self.outer = Adapted(shape.width, shape.bart)

    def __call__(
        self,
        x: Array,
        bias: Array,
        keep: Array | None,
        source: tuple[KeysValues, Array] | None = None,
        cached: tuple[KeysValues, Array] | None = None,
    ) -> tuple[Array, KeysValues, Array]:
        """x [B, ..., D] attends along its last axis but one, or to `cached` keys and values, which
        it joins at the given slot. Also gives those, and the last attention's weights."""

        def enter(norm: nn.Module, x: Array) -> tuple[Array, Array]:
            normed = norm(x)
            return normed if self.shape.bart else x, normed.astype(self.dtype)

        def dropped(y: Array, sublayer: int) -> Array:
            return y if keep is None else y * jnp.expand_dims(keep[sublayer], range(1, y.ndim - 1))

        x, h = enter(self.attention_norm, x)
        seen = self.attention.project(h)
        if cached:
            write = functools.partial(jax.lax.dynamic_update_slice_in_dim, axis=2)
            seen = jax.tree.map(lambda old, new: write(old, new, cached[1]), cached[0], seen)
        y, weights = self.attention(h, seen, bias)
        x += dropped(y, 0)
        if source:
            x, h = enter(self.cross_norm, x)
            y, weights = self.cross(h.reshape(len(h), -1, h.shape[-1]), *source)
            x += dropped(y.reshape(x.shape), 1)
        x, h = enter(self.inner_norm, x)
        inner = ACTIVATIONS[self.shape.activation](self.inner(h))
        y = self.outer(inner * self.gate(h) if self.shape.gated else inner)
        return x + dropped(y, 2), seen, weights


class _Stack(nn.Module):
    shape: Shape
    own: StackShape
    dtype: Any

    def setup(self) -> None:
        # BART's table has two unused rows in front.
        rows, columns = self.shape.positions + 2, self.shape.width
        size = (rows, columns) if self.shape.bart else (self.shape.positions, self.own.heads)
        self.positions = self.param("positions", nn.initializers.zeros, size)
        self.layers = [_Layer(self.shape, self.own, self.dtype) for _ in range(self.own.layers)]
        self.norm = _norm(self.shape)

    def place(self, words: Array, positions: Array) -> Array:
        words *= self.shape.input_scale
        return words + self.positions[positions + 2] if self.shape.bart else words

    def bias(self, length: int, causal: bool) -> Array:
        """What position adds to the attention scores, [H or 1, query, key]."""
        bias = jnp.where(jnp.tri(length, dtype=bool) | (not causal), 0.0, IMPOSSIBLE)[None]
        if self.shape.bart:
            return bias
        return bias + self.positions[relative_buckets(length, self.shape, causal)].transpose(
            2, 0, 1
        )


class Transformer(nn.Module):
    """It is applied to loaded weights, and never initialised."""

    shape: Shape
    dropout: float = 0.0
    dtype: Any = jnp.float32

    def setup(self) -> None:
        shape = self.shape
        self.words = self.param("words", nn.initializers.zeros, (shape.vocab_size, shape.width))
        self.encoder = _Stack(shape, shape.encoder, self.dtype)
        self.decoder = _Stack(shape, shape.decoder, self.dtype)

    def encode(self, source: Array, real: Array, key: Array | None = None) -> Memory:
        """source [B, S], with its mask, to a memory. Dropout applies when a key is given."""
        stack, keep = self.encoder, None
        if key is not None and self.dropout:
            size = (len(stack.layers) + len(self.decoder.layers), 3, len(source), self.shape.width)
            keep = jax.random.bernoulli(key, 1 - self.dropout, size) / (1 - self.dropout)
        padding = jnp.where(real, 0.0, IMPOSSIBLE)[:, None, None]
        x = stack.place(self.words[source], jnp.arange(source.shape[1]))
        bias = padding + stack.bias(source.shape[1], False)
        for i, layer in enumerate(stack.layers):
            x = layer(x, bias, None if keep is None else keep[-1 - i])[0]
        x = stack.norm(x).astype(self.dtype)
        return Memory(tuple(layer.cross.project(x) for layer in self.decoder.layers), padding, keep)

    def _decode(
        self, memory: Memory, previous: Array, position: Array, bias: Array, cached: Any = None
    ) -> tuple[Readout, tuple[KeysValues, ...]]:
        x, written = self.decoder.place(self.words[previous], position), []
        for i, layer in enumerate(self.decoder.layers):
            keep = None if memory.keep is None else memory.keep[i]
            own = cached and (cached[i], position * previous.shape[1])
            x, seen, weights = layer(x, bias, keep, (memory.layers[i], memory.bias), own)
            written.append(seen)
        log_attention = jnp.log(weights.mean(1) + 1e-30).reshape(*previous.shape, -1)
        return Readout(x, log_attention, jnp.broadcast_to(position, previous.shape)), tuple(written)

    def force(self, memory: Memory, previous: Array) -> Readout:
        """The readout after each of the tokens `previous` [B, K, T]."""
        length = previous.shape[-1]
        return self._decode(memory, previous, jnp.arange(length), self.decoder.bias(length, True))[
            0
        ]

    def step(
        self, memory: Memory, cache: Cache, previous: Array, position: Array
    ) -> tuple[Readout, Cache]:
        """The readout [B, K, ...] after one more token of each sequence, `previous` [B, K]."""
        batch, count, length = cache.ancestry.shape
        ancestry = cache.ancestry.at[..., position].set(jnp.arange(count))
        reads = (ancestry[..., None] == jnp.arange(count)).reshape(batch, 1, count, -1)
        distances = jnp.repeat(self.decoder.bias(length, True)[:, position, None], count, -1)
        bias = jnp.where(reads, distances, IMPOSSIBLE)
        readout, layers = self._decode(memory, previous, position, bias, cache.layers)
        return readout, Cache(layers, ancestry)

    def logits(self, features: Array, words: Array | None = None) -> Array:
        """A readout's features [..., D] to logits [..., V], or to those of the ids `words`."""
        rows = self.decoder.norm(features.reshape(-1, self.shape.width)) * self.shape.output_scale
        chosen = slice(None) if words is None else words
        narrow: Any = self.get_variable("params", "narrow_output")
        if narrow:
            logits = precision.product(rows, **{k: own[chosen] for k, own in narrow.items()})
        else:
            table = self.get_variable("params", "output", self.words)  # Most models tie the two.
            operands = rows.astype(self.dtype), table[chosen].astype(self.dtype)
            logits = jnp.einsum("nd,vd->nv", *operands, preferred_element_type=jnp.float32)
        bias: Array | None = self.get_variable("params", "output_bias")
        if bias is not None:
            logits += bias[chosen]
        return logits.reshape(*features.shape[:-1], -1)


def narrowed(weights: Any, kind: str) -> Any:
    """Frozen weights in a `precision`. The table that words are looked up in stays as it is."""
    if kind == "float32":
        return weights
    rest = precision.narrowed({k: own for k, own in weights.items() if k != "output"}, kind)
    return rest | {"narrow_output": precision.narrow(weights.get("output", weights["words"]), kind)}


def empty_cache(memory: Memory, count: int, length: int) -> Cache:
    """Room for `count` sequences a source, of `length` tokens."""
    layers = jax.tree.map(
        lambda x: jnp.zeros((*x.shape[:2], length * count, x.shape[3]), x.dtype), memory.layers
    )
    return Cache(layers, jnp.full((len(memory.bias), count, length), -1))
