"""A kind of detector: a network, and the way that text reaches it."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import flax.linen as nn
import jax
import numpy as np

Inputs = dict[str, np.ndarray]
Pairs = Sequence[Sequence[str]]


@dataclasses.dataclass(frozen=True)
class Examples:
    lengths: np.ndarray  # [N], to bucket by.
    truncated: np.ndarray  # [N]
    batch: Callable[[np.ndarray, int], Inputs]  # (rows, padded length); row -1 is padding.


class Family(Protocol):
    max_length: int

    @property
    def module(self) -> nn.Module: ...

    def encode(self, pairs: Pairs) -> Examples: ...

    def init(self, key: jax.Array) -> Any:
        """The first values of the parameters that are trained."""

    def frozen(self) -> Any:
        """The weights that are never trained, and that no checkpoint holds."""

    def for_prediction(self, params: Any, kind: str) -> Any:
        """All the weights, in a `precision` if the family has a choice."""


class Whole:
    """What the families that train all their weights have in common."""

    def frozen(self) -> Any:
        return {}

    def for_prediction(self, params: Any, kind: str) -> Any:
        return params


def cut_evenly(first: int, second: int, room: int) -> tuple[int, int]:
    """How many tokens of each sentence fit, taking from the longer one."""
    kept = min(first, max(room - second, (room + 1) // 2))
    return kept, min(second, room - kept)


def example_inputs(family: Family) -> Inputs:
    return family.encode([("a", "b")]).batch(np.zeros(1, int), family.max_length)
