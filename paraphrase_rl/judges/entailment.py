"""Whether each of two sentences follows from the other, by a cross-encoder trained on NLI."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from paraphrase_rl.errors import UserError
from paraphrase_rl.judges.reading import Reader
from paraphrase_rl.pretrained import encoders, hub
from paraphrase_rl.text import batching

_HOPELESS = 0.02


def _classify(head: Any, states: Array, mask: Array) -> Array:
    hidden, last = head
    pooled = jnp.tanh(states[:, 0] @ hidden["kernel"] + hidden["bias"])
    return jax.nn.softmax(pooled @ last["kernel"] + last["bias"])


class Entailment:
    """Pairs to the lesser probability [N] of entailment in the two directions.

    A pair too long to read whole scores 0. One that is hopeless forwards is not read backwards.
    """

    def __init__(self, name: str, precision: str = "float32") -> None:
        model = hub.Snapshot.open(name)
        self._column = encoders.entailment_column(model)
        if self._column is None:
            raise UserError(f"{name} is no entailment model: none of its classes has that name")
        head = encoders.classifier(model)
        self._reader = Reader(encoders.read(model), _classify, head, precision)

    def _one_way(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        encodings, chances = self._reader.tokenizer.encode_batch(list(pairs)), np.zeros(len(pairs))
        rows = [i for i, encoding in enumerate(encodings) if len(encoding) <= self._reader.limit]
        chances[rows] = [own[self._column] for own in self._reader([encodings[i] for i in rows])]
        return chances

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        found: dict[tuple[str, str], float] = {}
        for chunk in batching.chunks(dict.fromkeys(pairs), 8192):
            chances = self._one_way(chunk) * [all(pair) for pair in chunk]
            rows = np.flatnonzero(chances >= _HOPELESS)
            backwards = self._one_way([(chunk[i][1], chunk[i][0]) for i in rows])
            chances[rows] = np.minimum(chances[rows], backwards)
            found |= zip(chunk, chances, strict=True)
        return np.array([found[pair] for pair in pairs])
