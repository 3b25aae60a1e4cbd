"""Sentences as a pretrained encoder's vectors: one for a sentence, or one for each token."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from paraphrase_rl import files
from paraphrase_rl.errors import UserError
from paraphrase_rl.judges.reading import Reader
from paraphrase_rl.pretrained import encoders, hub

_SETTINGS = "sentence_bert_config.json"


def _unit_mean(_: Any, states: Array, mask: Array) -> Array:
    total = (states * mask[..., None]).sum(1)
    return total / jnp.maximum(jnp.linalg.norm(total, axis=1, keepdims=True), 1e-9)


def _states(_: Any, states: Array, mask: Array) -> Array:
    return states


class SentenceEmbedder:
    """Texts to unit vectors [N, H], as sentence-transformers' mean pooling gives them."""

    def __init__(self, name: str, precision: str = "float32") -> None:
        model = hub.Snapshot.open(name)
        self._reader = Reader(encoders.read(model), _unit_mean, None, precision)
        own = model.optional(_SETTINGS)
        stated = files.read_json(own).get("max_seq_length") if own else None
        self.limit = min(stated or self._reader.limit, self._reader.limit)
        self._reader.tokenizer.enable_truncation(self.limit)

    def too_long(self, texts: Sequence[str]) -> list[bool]:
        """Whether only the beginning of each is read."""
        return [bool(self._reader.tokenizer.encode(text).overflowing) for text in texts]

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        distinct = list(dict.fromkeys(texts))
        vectors = self._reader(self._reader.tokenizer.encode_batch(distinct))
        found = dict(zip(distinct, vectors, strict=True))
        return np.array([found[text] for text in texts])

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        vectors = self([text for pair in pairs for text in pair])
        return (vectors[::2] * vectors[1::2]).sum(1)


def token_states(name: str) -> tuple[Callable[[Sequence[str]], list[np.ndarray]], int]:
    """A function from sentences to their states [tokens, H], marks included, and its layer.

    The layer is three quarters of the way up, about where BERTScore agrees best with people.
    """
    encoder = encoders.load(name)
    layers = -(-3 * encoder.shape.layers // 4)
    below = jax.tree.map(lambda x: x[:layers], encoder.params["layers"])
    shape, params = (
        dataclasses.replace(encoder.shape, layers=layers),
        encoder.params | {"layers": below},
    )
    reader = Reader(dataclasses.replace(encoder, shape=shape, params=params), _states)

    def embed(sentences: Sequence[str]) -> list[np.ndarray]:
        encodings = reader.tokenizer.encode_batch(list(sentences))
        if (longest := max(map(len, encodings))) > reader.limit:
            raise UserError(f"a sentence has {longest} tokens, and {name} reads {reader.limit}")
        return [own[: len(e)] for own, e in zip(reader(encodings), encodings, strict=True)]

    return embed, layers
