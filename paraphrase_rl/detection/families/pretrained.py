"""A fine-tuned BERT-family encoder."""

import dataclasses
import itertools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from paraphrase_rl.detection import features
from paraphrase_rl.detection.family import (
    Examples,
    Inputs,
    Pairs,
    Whole,
    cut_evenly,
    example_inputs,
)
from paraphrase_rl.models.bert import CrossEncoder
from paraphrase_rl.pretrained import encoders, hub
from paraphrase_rl.settings import Settings
from paraphrase_rl.text import batching


@dataclasses.dataclass(frozen=True)
class Model:
    encoder: str
    layers: int
    dropout: float


def _in_both(ids: list[int], first: list[int], second: list[int]) -> list[bool]:
    """For each token of `ids`, whether both sides have it followed by the same token."""
    common = set(itertools.pairwise(first)) & set(itertools.pairwise(second))
    return [own in common for own in itertools.pairwise(ids)]


class Joiner:
    """Both sentences in one sequence, as the encoder's own tokenizer joins them."""

    def __init__(self, encoder: encoders.Encoder, limit: int, neighbours: bool = False) -> None:
        self.words, self.tokenizer = encoder.words, hub.load_tokenizer(encoder.tokenizer)
        self.max_length, self.neighbours = min(limit, encoder.shape.positions), neighbours

    def __call__(self, pairs: Pairs) -> Examples:
        room = self.max_length - self.tokenizer.num_special_tokens_to_add(True)
        columns: tuple[list[list[int]], ...] = ([], [], [], [])
        truncated = []
        for pair in pairs:
            a, b = (
                self.tokenizer.encode(t, add_special_tokens=False) for t in features.ordered(pair)
            )
            truncated.append(len(a) + len(b) > room)
            for side, kept in zip((a, b), cut_evenly(len(a), len(b), room), strict=True):
                # What a cut leaves over is kept in pieces, and `post_process` would join each with
                # each. A second cut forgets the first one's.
                side.truncate(kept + 1)
                side.truncate(kept)
            joined, common = self.tokenizer.post_process(a, b), set(a.ids) & set(b.ids)
            ids, boundary = joined.ids, len(a) + 2
            columns[0].append(ids)
            columns[1].append([position >= boundary for position in range(len(ids))])
            columns[2].append([token in common for token in ids])
            columns[3].append([*_in_both(ids, a.ids, b.ids)])
        lengths = np.array(list(map(len, columns[0])))
        tables = [batching.pad(column, self.max_length) for column in columns]

        def batch(rows: np.ndarray, length: int) -> Inputs:
            ids, segments, shared, after = (batching.take(t[:, :length], rows) for t in tables)
            mask = np.arange(length) < batching.take(lengths, rows)[:, None]
            inputs = {"words": self.words[ids], "segments": segments, "shared": shared}
            if self.neighbours:
                inputs["neighbours"] = np.stack([np.roll(after, 1, 1), after], -1)
            return inputs | {"mask": mask}

        return Examples(lengths, np.array(truncated), batch)


class Pretrained(Whole):
    def __init__(self, config: Settings, classes: int, encoder: encoders.Encoder) -> None:
        self.encoder, self._joiner = encoder, Joiner(encoder, config.text.max_length)
        self.max_length = self._joiner.max_length
        dropout, dtype = config.model(Model).dropout, jnp.dtype(config.dtype)
        self.module: nn.Module = CrossEncoder(encoder.shape, classes, dropout, dtype)

    def encode(self, pairs: Pairs) -> Examples:
        return self._joiner(pairs)

    def init(self, key: jax.Array) -> Any:
        shapes = jax.eval_shape(self.module.init, key, example_inputs(self))["params"]
        zeros = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)
        return {**zeros, "bert": self.encoder.params}
