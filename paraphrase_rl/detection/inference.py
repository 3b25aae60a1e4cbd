"""A detector's logits for many pairs. It needs no optimiser, so prediction imports none."""

import functools
from collections.abc import Sequence
from typing import Any

import flax.linen as nn
import jax
import numpy as np
from tqdm import tqdm

from paraphrase_rl.detection.family import Examples
from paraphrase_rl.text import batching


@functools.partial(jax.jit, static_argnums=0)
def batch_logits(module: nn.Module, params: Any, inputs: dict[str, Any]) -> Any:
    return module.apply({"params": params}, inputs)


def logits(
    module: nn.Module,
    params: Any,
    examples: Examples,
    size: int,
    edges: Sequence[int],
    apart: bool = False,
) -> np.ndarray:
    """Logits [N, classes], in the examples' order. `apart` pads each pair by its own length alone:
    see `batching.separate_batches`."""
    if len(examples.lengths) <= 4:
        size = 4
    if apart:
        batches = batching.separate_batches(examples.lengths, (size, 4), edges)
    else:
        batches = batching.sorted_batches(examples.lengths, size, edges)
    slow = tqdm(batches, "judging", leave=False, unit="batch", delay=20, disable=None)
    outputs = [np.asarray(batch_logits(module, params, examples.batch(*b))) for b in slow]
    rows = np.concatenate([rows for rows, _ in batches])
    return np.concatenate(outputs)[rows >= 0][np.argsort(rows[rows >= 0])]
