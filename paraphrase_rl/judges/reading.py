"""Runs a pretrained encoder over many texts, in few compiled shapes."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
import tokenizers
from jax import Array

from paraphrase_rl.models.bert import Bert, BertShape, unstacked
from paraphrase_rl.models.precision import narrowed
from paraphrase_rl.pretrained import encoders, hub
from paraphrase_rl.text import batching

Head = Callable[[Any, Array, Array], Array]  # (its parameters, states [B, S, H], mask) -> [B, ...]


@functools.partial(jax.jit, static_argnums=(0, 1))
def _read(shape: BertShape, head: Head, weights: Any, ids: Array, kinds: Array, mask: Array) -> Any:
    words, params, own = weights
    return head(own, Bert(shape).apply({"params": params}, words[ids], kinds, mask), mask)  # type: ignore[arg-type]


class Reader:
    def __init__(
        self,
        encoder: encoders.Encoder,
        head: Head,
        head_params: Any = None,
        precision: str = "float32",
    ) -> None:
        self.tokenizer, self.limit = hub.load_tokenizer(encoder.tokenizer), encoder.shape.positions
        # A loop over layers would widen bfloat16 weights to slice them.
        params = unstacked(encoder.params) if precision == "bfloat16" else encoder.params
        weights = jax.device_put((encoder.words, narrowed(params, precision), head_params))
        self._read = functools.partial(_read, encoder.shape, head, weights)
        # A CPU pays for every token of padding, and an accelerator for every call and shape.
        cpu = jax.default_backend() == "cpu"
        self._sizes, edges = ((16, 4), (16, 24, 32, 48, 64, 96)) if cpu else ((256, 256), (48, 96))
        self._edges = batching.bucket_edges((*edges, 128, 192, 256), self.limit)

    def __call__(self, encodings: Sequence[tokenizers.Encoding]) -> list[np.ndarray]:
        """The head's output for each encoding, none of which is over `limit`."""
        lengths = np.array(list(map(len, encodings)), int)
        outputs: dict[int, np.ndarray] = {}
        for rows, length in batching.separate_batches(lengths, self._sizes, self._edges):
            own = [encodings[row] for row in rows if row >= 0]
            ids = batching.pad([encoding.ids for encoding in own], length, len(rows))
            kinds = batching.pad([encoding.type_ids for encoding in own], length, len(rows))
            mask = np.arange(length) < batching.take(lengths, rows)[:, None]
            outputs |= dict(zip(rows, np.asarray(self._read(ids, kinds, mask)), strict=True))
        return [outputs[row] for row in range(len(encodings))]
