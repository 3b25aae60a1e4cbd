"""BART or T5 as a `Network` and a `Policy`."""

import dataclasses
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from paraphrase_rl.decoding import beam
from paraphrase_rl.generation.policy import Params
from paraphrase_rl.models import lora
from paraphrase_rl.models.transformer import Cache, Memory, Readout, Transformer, empty_cache
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE, Softmax
from paraphrase_rl.objectives.shortlist import Shortlist
from paraphrase_rl.text.marks import Marks


class TransformerPolicy(NamedTuple):
    model: Transformer
    marks: Marks
    weights: Params
    memory: Memory

    def _apply(self, method: str, *arguments: Any) -> Any:
        return self.model.apply({"params": self.weights}, *arguments, method=method)

    def for_search(self) -> "TransformerPolicy":
        return self

    def start(self, count: int, length: int) -> Cache:
        return empty_cache(self.memory, count, length)

    def reorder(self, state: Cache, parents: Array) -> Cache:
        return state._replace(ancestry=beam.select(state.ancestry, parents))

    def distribution(
        self, readout: Readout, layer: Params = None, shortlist: Shortlist | None = None
    ) -> Softmax:
        weights = lora.overlay(self.weights, {"decoder": {"norm": layer or {}}})
        ids = shortlist.words if shortlist else None
        logits = self._replace(weights=weights)._apply("logits", readout.features, ids)
        if shortlist:
            logits += shortlist.offsets
        else:
            ids = jnp.arange(logits.shape[-1])
        logits = jnp.where(ids == self.marks.pad, IMPOSSIBLE, logits)
        if self.marks.first is not None:
            forced = jnp.where(ids == self.marks.first, 0.0, IMPOSSIBLE)
            logits = jnp.where(readout.position[..., None] == 0, forced, logits)
        return Softmax(logits)

    def step(self, state: Cache, previous: Array, position: Array) -> tuple[Softmax, Cache]:
        readout, state = self._apply("step", self.memory, state, previous, position)
        return self.distribution(readout), state

    def force(self, tokens: Array) -> Readout:
        previous = jnp.roll(tokens, 1, -1).at[..., 0].set(self.marks.start)
        return self._apply("force", self.memory, previous)


@dataclasses.dataclass(frozen=True)
class TransformerNetwork:
    model: Transformer
    marks: Marks
    # The output table is frozen or tied to the input's, so the last layer of its own is this norm.
    shared_layer = ("decoder", "norm")

    @property
    def vocab_size(self) -> int:
        return self.model.shape.vocab_size

    def read(
        self, frozen: Params, params: Params, source: Array, dropout_key: Array | None = None
    ) -> TransformerPolicy:
        weights, real = lora.overlay(frozen or {}, params), source != self.marks.pad
        memory: Any = self.model.apply(
            {"params": weights}, source, real, dropout_key, method="encode"
        )
        return TransformerPolicy(self.model, self.marks, weights, memory)
