"""The model with its parameters, in the forms that decoders and objectives take."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from ml_collections import ConfigDict

from paraphrase_rl.models.pointer_generator import Memory, PointerGenerator, Readout, project, start
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE, Mixture
from paraphrase_rl.text.vocabulary import BOS
from paraphrase_rl.training import compiling


def build_model(config: ConfigDict, vocab_size: int) -> PointerGenerator:
    fields = config.model.to_dict()
    fields["pointer"] = fields.pop("copy")  # Flax modules have a method of that name.
    return PointerGenerator(vocab_size, dtype=jnp.dtype(config.dtype), **fields)


def init_params(model: PointerGenerator, key: Array) -> Any:
    return compiling.jit(model.init)(key, jnp.ones((1, 2), jnp.int32))["params"]


class Policy(NamedTuple):
    """A generator that has read a batch of sources."""

    model: PointerGenerator
    params: Any
    memory: Memory

    @classmethod
    def read(
        cls, model: PointerGenerator, params: Any, source: Array, dropout_key: Array | None = None
    ) -> "Policy":
        rngs = {} if dropout_key is None else {"dropout": dropout_key}
        memory: Any = model.apply({"params": params}, source, method="encode", rngs=rngs)
        return cls(model, params, memory)

    def extended(self) -> "Policy":
        """This policy with an impossible logit for each copy id. Padding the last layer once is
        much cheaper than padding its output at every step."""
        extra, last = (0, self.memory.source.shape[1]), self.params["projection"]
        projection = {
            "kernel": jnp.pad(last["kernel"], [(0, 0), extra]),
            "bias": jnp.pad(last["bias"], extra, constant_values=IMPOSSIBLE),
        }
        return self._replace(params={**self.params, "projection": projection})

    def start(self, count: int) -> Any:
        return start(self.memory, count)

    def _decode(self, state: Any, previous: Array) -> Any:
        variables = {"params": self.params}
        return self.model.apply(variables, self.memory, state, previous, method="decode")

    def mixture(self, readout: Readout, projection: Any = None) -> Mixture:
        logits = project(projection or self.params["projection"], readout.features)
        return Mixture(logits, readout.log_attention, readout.gate, self.memory.source)

    def step(self, state: Any, previous: Array) -> tuple[Mixture, Any]:
        """The next word's distribution after previous [B, K]."""
        readout, state = self._decode(state, previous[..., None])
        return self.mixture(jax.tree.map(lambda x: x[:, :, 0], readout)), state

    def force(self, tokens: Array) -> Readout:
        """The readout that predicts each of tokens [B, K, T] from those before it."""
        previous = jnp.roll(tokens, 1, -1).at[..., 0].set(BOS)
        return self._decode(self.start(tokens.shape[1]), previous)[0]

    def predict(self, target: Array, projection: Any = None) -> Mixture:
        """The distribution at each position of target [B, T]."""
        return self.mixture(
            jax.tree.map(lambda x: x[:, 0], self.force(target[:, None])), projection
        )
