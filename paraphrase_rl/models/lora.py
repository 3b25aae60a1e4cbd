"""LoRA (Hu et al., 2022): a frozen kernel learns as `kernel + down @ up`.

Adapters are a tree of their own, shaped like the frozen one, which `overlay` lays over it.
"""

from typing import Any

import flax.linen as nn
import jax
import numpy as np
from flax import traverse_util
from jax import Array

from paraphrase_rl.models.cells import Linear, matmul


class Adapted(Linear):
    """A linear layer that applies an adapter, if its parameters hold one."""

    @nn.compact
    def __call__(self, x: Array) -> Array:
        y = super().__call__(x)
        if not self.has_variable("params", "down"):
            return y
        down: Array = self.get_variable("params", "down")
        up: Array = self.get_variable("params", "up")
        return y + matmul(matmul(x, down.astype(x.dtype)), up.astype(x.dtype))


def adapters(key: Array, frozen: Any, rank: int) -> Any:
    """An adapter for every kernel. They start by changing nothing."""
    rng, flat = np.random.default_rng(np.asarray(jax.random.key_data(key))), {}
    for (*layer, name), leaf in sorted(traverse_util.flatten_dict(frozen).items()):
        if name == "kernel":
            inputs, outputs = leaf.shape
            flat[*layer, "down"] = rng.standard_normal((inputs, rank), np.float32) / inputs**0.5
            flat[*layer, "up"] = np.zeros((rank, outputs), np.float32)
    return traverse_util.unflatten_dict(flat)


def overlay(frozen: Any, trained: Any) -> Any:
    """One tree of both, in which a trained leaf replaces a frozen one of its name."""
    flatten = traverse_util.flatten_dict
    return traverse_util.unflatten_dict(flatten(frozen) | flatten(trained))


def merge(weights: Any) -> None:
    """Folds each adapter into its kernel. It changes the tree in place, so that memory holds one
    copy of each kernel."""
    if "down" in weights:
        weights["kernel"] = weights["kernel"] + weights.pop("down") @ weights.pop("up")
    for child in weights.values():
        if isinstance(child, dict):
            merge(child)
