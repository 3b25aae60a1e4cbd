"""The classifiers of Senthil Kumar et al.: a joined pair in, one decoder step out."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.models.attention import Attention
from paraphrase_rl.models.cells import Bidirectional, Carry, Linear, Recurrent, dropout_mask
from paraphrase_rl.text.vocabulary import PAD


class EncoderDecoderClassifier(nn.Module):
    """`architecture` is one of:

    `gru`: stacked GRUs.
    `bilstm`: stacked bidirectional LSTMs.
    `gnmt`: one bidirectional LSTM, then unidirectional ones, of which all but the first are
    residual. So "1 Bi-LSTM + 3 residual" has 5 layers.
    """

    vocab_size: int
    classes: int
    architecture: str = "gnmt"
    attention: str = "normed_bahdanau"
    layers: int = 5
    hidden_size: int = 128
    forget_bias: float = 1.0
    dropout: float = 0.0
    dtype: Any = jnp.float32

    def _drop(self, x: Array) -> Array:
        return x * dropout_mask(self, self.dropout, x.shape[1:], self.dtype)

    def _layer(self, name: str) -> Recurrent:
        cell = "gru" if self.architecture == "gru" else "lstm"
        return Recurrent(self.hidden_size, cell, forget_bias=self.forget_bias, name=name)

    def _is_residual(self, layer: int) -> bool:
        return self.architecture == "gnmt" and layer >= 2

    def _encode(self, x: Array, mask: Array) -> tuple[Array, list[Carry]]:
        """Embeddings [S, B, H] to the top states [B, S, .] and each layer's last carry."""
        carries = []
        for i in range(self.layers):
            name = f"encoder_{i}"
            if self.architecture == "bilstm" or (self.architecture == "gnmt" and i == 0):
                both = Bidirectional(self.hidden_size, forget_bias=self.forget_bias, name=name)
                (_, carry), y = both(self._drop(x), mask)
            else:
                carry, y = self._layer(name)(self._drop(x), mask)
            x = x + y if self._is_residual(i) else y
            carries.append(carry)
        return x.swapaxes(0, 1), carries

    @nn.compact
    def __call__(self, inputs: dict[str, Array]) -> Array:
        """`ids` [B, S], which are `<s> first <eol> second </s>`, to logits [B, classes]."""
        ids, size = inputs["ids"], self.hidden_size
        embedded = nn.Embed(self.vocab_size, size, name="embedding")(ids.T).astype(self.dtype)
        values, carries = self._encode(embedded, ids.T != PAD)
        attention = Attention(size, self.attention, name="attention")

        def attend(state: Array) -> Array:
            return attention(state[0][:, None], attention.keys(values), values, ids != PAD)[0][:, 0]

        start = self.param("start", nn.initializers.normal(0.1), (1, size))
        x = jnp.broadcast_to(start.astype(self.dtype), (1, len(ids), size))
        context = None
        for i, carry in enumerate(carries):
            joined = x if context is None else jnp.concatenate([x, context[None]], -1)
            _, y = self._layer(f"decoder_{i}")(self._drop(joined), carry=carry)
            x = x + y if self._is_residual(i) else y
            if self.architecture == "gnmt" and i == 0 and self.layers > 1:
                # gnmt_v2: the layers above get this step's context. The previous step's is zero.
                context = attend(x)
        output = x[0]
        if context is None:
            output = Linear(size, False, name="combine")(jnp.concatenate([output, attend(x)], -1))
        return Linear(self.classes, False, name="projection")(output).astype(jnp.float32)


def uniform_init(key: Array, params: Any, scale: float) -> Any:
    """The paper's initialisation: U(-scale, scale) for all but biases and gains."""
    leaves, tree = jax.tree.flatten_with_path(params)
    noise = jax.random.uniform(key, (sum(leaf.size for _, leaf in leaves),), minval=-1) * scale
    drawn, offset = [], 0
    for path, leaf in leaves:
        kept = path[-1].key in ("bias", "gain")
        drawn.append(leaf if kept else noise[offset : offset + leaf.size].reshape(leaf.shape))
        offset += leaf.size
    return jax.tree.unflatten(tree, drawn)
