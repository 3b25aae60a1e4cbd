"""What the steps and the search need of a model. All of it is pure, and runs under `jit`.

B is the batch, S the source length, K the sequences decoded for each source and T their length.
"""

import functools
from typing import Any, Protocol

import jax
from jax import Array

from paraphrase_rl.objectives.likelihood import Distribution, token_log_probs
from paraphrase_rl.objectives.shortlist import Shortlist
from paraphrase_rl.text.marks import Marks

Params = Any
Readout = Any  # A pytree of arrays [B, K, T, ...], among them `log_attention` [B, K, T, S].


class Policy(Protocol):
    """A model that has read a batch of sources."""

    def start(self, count: int, length: int) -> Any:
        """The state, any pytree, of `count` empty sequences a source that grow to `length`."""

    def step(self, state: Any, previous: Array, position: Array) -> tuple[Distribution, Any]:
        """The token at `position`, given the one before it [B, K]."""

    def reorder(self, state: Any, parents: Array) -> Any:
        """The state in which each sequence goes on from the one that `parents` [B, K] names."""

    def force(self, tokens: Array) -> Readout:
        """What predicts each of tokens [B, K, T] from those before, short of the shared layer."""

    def distribution(
        self, readout: Readout, layer: Params = None, shortlist: Shortlist | None = None
    ) -> Distribution:
        """From any part of a readout. `layer` stands in for the shared layer's parameters."""

    def for_search(self) -> "Policy":
        """A policy whose steps' `log_probs` cover every id that it can output."""


class Network(Protocol):
    """A model without its weights. It must be hashable: equal networks share compiled code."""

    @property
    def marks(self) -> Marks: ...

    @property
    def vocab_size(self) -> int: ...

    @property
    def shared_layer(self) -> tuple[str, ...]:
        """The path in the trained parameters of the last layer that all objectives share, where
        GradNorm takes its norms."""

    def read(
        self, frozen: Params, params: Params, source: Array, dropout_key: Array | None = None
    ) -> Policy: ...


def teach(policy: Policy, target: Array) -> Readout:
    """The readout [B, T, ...] that predicts target [B, T]."""
    return jax.tree.map(lambda x: x[:, 0], policy.force(target[:, None]))


@functools.partial(jax.jit, static_argnums=0)
def log_likelihoods(
    network: Network, weights: tuple[Params, Params], source: Array, target: Array
) -> Array:
    """log p(target | source) [B], under the frozen and the trained weights."""
    policy = network.read(*weights, source)
    distribution = policy.distribution(teach(policy, target))
    return token_log_probs(distribution, target, network.marks.pad).sum(1)
