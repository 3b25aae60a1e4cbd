"""The pointer-generator as a `Network` and a `Policy`."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.decoding import beam
from paraphrase_rl.generation.policy import Params
from paraphrase_rl.models.pointer_generator import Memory, PointerGenerator, Readout, project, start
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE
from paraphrase_rl.objectives.mixture import Mixture
from paraphrase_rl.objectives.shortlist import Shortlist
from paraphrase_rl.text.vocabulary import BOS, MARKS
from paraphrase_rl.training import compiling


class PointerPolicy(NamedTuple):
    model: PointerGenerator
    params: Params
    memory: Memory

    def for_search(self) -> "PointerPolicy":
        """With an impossible logit for each copy id. Padding the last layer once is much cheaper
        than padding its output at every step."""
        extra, last = (0, self.memory.source.shape[1]), self.params["projection"]
        projection = {
            "kernel": jnp.pad(last["kernel"], [(0, 0), extra]),
            "bias": jnp.pad(last["bias"], extra, constant_values=IMPOSSIBLE),
        }
        return self._replace(params={**self.params, "projection": projection})

    def start(self, count: int, length: int) -> Any:
        return start(self.memory, count)

    def reorder(self, state: Any, parents: Array) -> Any:
        return beam.select(state, parents)

    def _decode(self, state: Any, previous: Array) -> Any:
        variables = {"params": self.params}
        return self.model.apply(variables, self.memory, state, previous, method="decode")

    def distribution(
        self, readout: Readout, layer: Params = None, shortlist: Shortlist | None = None
    ) -> Mixture:
        layer, source = layer or self.params["projection"], self.memory.source
        if shortlist:
            layer, source = shortlist.restrict(layer), shortlist.renumber(source)
        logits = project(layer, readout.features)
        return Mixture(logits, readout.log_attention, readout.gate, source)

    def step(self, state: Any, previous: Array, position: Array) -> tuple[Mixture, Any]:
        readout, state = self._decode(state, previous[..., None])
        return self.distribution(jax.tree.map(lambda x: x[:, :, 0], readout)), state

    def force(self, tokens: Array) -> Readout:
        previous = jnp.roll(tokens, 1, -1).at[..., 0].set(BOS)
        return self._decode(start(self.memory, tokens.shape[1]), previous)[0]


@dataclasses.dataclass(frozen=True)
class PointerNetwork:
    model: PointerGenerator
    marks = MARKS
    shared_layer = ("projection",)

    @property
    def vocab_size(self) -> int:
        return self.model.vocab_size

    def init(self, key: Array) -> Params:
        return compiling.jit(self.model.init)(key, jnp.ones((1, 2), jnp.int32))["params"]

    def read(
        self, frozen: Params, params: Params, source: Array, dropout_key: Array | None = None
    ) -> PointerPolicy:
        rngs = {} if dropout_key is None else {"dropout": dropout_key}
        memory: Any = self.model.apply({"params": params}, source, method="encode", rngs=rngs)
        return PointerPolicy(self.model, params, memory)
