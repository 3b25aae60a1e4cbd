"""The generator of Liu et al., section 2.2.

B is the batch, S the source length, K the sequences decoded for each source and T their length.
Ids from `vocab_size` up stand for a source's unknown words.
"""

from typing import Any, NamedTuple

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.models.attention import Attention
from paraphrase_rl.models.cells import Bidirectional, Carry, Linear, Recurrent, dropout_mask, matmul
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE
from paraphrase_rl.text.vocabulary import BOS, EOL, PAD, UNK


class Memory(NamedTuple):
    """What the decoder needs of the encoded sources."""

    source: Array  # [B, S]
    values: Array  # [B, S, hidden]
    keys: Array  # [B, S, hidden]
    carries: tuple[Carry, ...]  # For each layer, [B, hidden].
    # The decoder's dropout masks are drawn once a sentence, so that sampling a sequence and
    # scoring it afterwards use the same policy.
    keep: tuple[Array, ...]


class Readout(NamedTuple):
    """The decoder's output at each position, short of the projection on the vocabulary."""

    features: Array  # [B, K, T, output_size]
    log_attention: Array  # [B, K, T, S]
    gate: Array  # [B, K, T], the logit of p_gen.


class PointerGenerator(nn.Module):
    vocab_size: int
    embedding_size: int = 128
    hidden_size: int = 256
    output_size: int = 128
    layers: int = 2
    pointer: bool = True
    bidirectional: bool = True
    query_state: str = "current"
    dropout: float = 0.0
    dtype: Any = jnp.float32

    def setup(self) -> None:
        init = nn.initializers.normal(self.embedding_size**-0.5)
        self.embedding = self.param("embedding", init, (self.vocab_size, self.embedding_size))
        self.encoder = [
            Bidirectional(self.hidden_size // 2)
            if self.bidirectional
            else Recurrent(self.hidden_size)
            for _ in range(self.layers)
        ]
        self.decoder = [Recurrent(self.hidden_size) for _ in range(self.layers)]
        self.attention = Attention(self.hidden_size)
        self.output = Linear(self.output_size)
        self.projection = Linear(self.vocab_size)
        if self.pointer:
            self.gate = Linear(1)

    def _embed(self, ids: Array) -> Array:
        rows = self.embedding[jnp.where(ids < self.vocab_size, ids, UNK)]
        return (rows * self.embedding_size**0.5).astype(self.dtype)

    def encode(self, source: Array) -> Memory:
        """source [B, S] to its memory. Dropout applies when a `dropout` key is given."""

        def keep(*shape: int) -> Array:
            return dropout_mask(self, self.dropout, (len(source), *shape), self.dtype)

        x, carries = self._embed(source.T), []
        for layer in self.encoder:
            carry: Any
            carry, x = layer(x * keep(x.shape[-1]), source.T != PAD)
            if self.bidirectional:
                carry = tuple(jnp.concatenate(halves, -1) for halves in zip(*carry, strict=True))
            carries.append(carry)
        values = x.swapaxes(0, 1)
        sizes = [self.embedding_size, *[self.hidden_size] * (self.layers - 1), self.output_size]
        masks = tuple(keep(1, size) for size in sizes)
        return Memory(source, values, self.attention.keys(values), tuple(carries), masks)

    def decode(
        self, memory: Memory, carries: tuple[Carry, ...], previous: Array
    ) -> tuple[Readout, tuple[Carry, ...]]:
        """Eqs. 2-4 after the words `previous` [B, K, T], from carries [B, K, hidden]."""
        batch, count, length = previous.shape
        x = words = self._embed(previous.transpose(2, 0, 1))
        updated = []
        for layer, carry, keep in zip(self.decoder, carries, memory.keep, strict=False):
            carry, x = layer(x * keep, carry=carry)
            updated.append(carry)
        query = x
        if self.query_state == "previous":
            query = jnp.concatenate([carries[-1][0][None], x[:-1]])
        state, query, words = (
            a.transpose(1, 2, 0, 3).reshape(batch, count * length, -1) for a in (x, query, words)
        )
        context, log_attention = self.attention(
            query, memory.keys, memory.values, memory.source != PAD
        )
        features = self.output(jnp.concatenate([query, words, context], -1)) * memory.keep[-1]
        if self.pointer:
            gate = self.gate(jnp.concatenate([state, words, context], -1)).astype(jnp.float32)
        else:
            gate = jnp.full((batch, count * length), -IMPOSSIBLE)
        readout = Readout(
            features.reshape(*previous.shape, -1),
            log_attention.reshape(*previous.shape, -1),
            gate.reshape(previous.shape),
        )
        return readout, tuple(updated)

    def __call__(self, source: Array) -> Array:
        """Touches every parameter, for `init`."""
        memory = self.encode(source)
        readout, _ = self.decode(memory, start(memory, 1), source[:, None])
        return self.projection(readout.features)


def start(memory: Memory, count: int) -> tuple[Carry, ...]:
    """The decoder's first carries, for `count` sequences a source."""
    return tuple(
        tuple(jnp.repeat(part[:, None], count, 1) for part in carry) for carry in memory.carries
    )


def project(projection: dict[str, Array], features: Array) -> Array:
    """Eq. 3's o_t [..., V]: the linear layer before the softmax, where GradNorm takes its norms.

    It takes its parameters as an argument so that each objective can have its own copy.
    """
    never = jnp.isin(jnp.arange(len(projection["bias"])), jnp.array([PAD, BOS, EOL]))
    rows = features.reshape(-1, features.shape[-1])
    logits = matmul(rows, projection["kernel"].astype(rows.dtype)).astype(jnp.float32)
    logits += jnp.where(never, IMPOSSIBLE, projection["bias"])
    return logits.reshape(*features.shape[:-1], -1)
