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
    module: nn.Module
    max_length: int

    def encode(self, pairs: Pairs) -> Examples: ...

    def init(self, key: jax.Array) -> Any: ...


def cut_evenly(first: int, second: int, room: int) -> tuple[int, int]:
    """How many tokens of each sentence fit, taking from the longer one."""
    kept = min(first, max(room - second, (room + 1) // 2))
    return kept, min(second, room - kept)


def example_inputs(family: Family) -> Inputs:
    return family.encode([("a", "b")]).batch(np.zeros(1, int), family.max_length)
