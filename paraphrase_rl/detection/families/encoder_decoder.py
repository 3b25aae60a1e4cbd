"""Senthil Kumar et al.'s recurrent encoder-decoders."""

import dataclasses
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from paraphrase_rl.detection.family import (
    Examples,
    Pairs,
    Whole,
    cut_evenly,
    example_inputs,
)
from paraphrase_rl.models.gnmt import EncoderDecoderClassifier, uniform_init
from paraphrase_rl.settings import Settings
from paraphrase_rl.text import batching, tokens
from paraphrase_rl.text.vocabulary import BOS, EOL, EOS, Vocabulary
from paraphrase_rl.training import compiling


@dataclasses.dataclass(frozen=True)
class Model:
    architecture: str
    attention: str
    layers: int
    hidden_size: int
    forget_bias: float
    init_scale: float
    dropout: float


class Joined(Whole):
    """The paper's input: `<s> first <eol> second </s>`."""

    def __init__(self, config: Settings, classes: int, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.max_length = vocabulary, config.text.max_length
        fields = dataclasses.asdict(config.model(Model))
        self.init_scale = fields.pop("init_scale")
        rows = -(-len(vocabulary) // 1024) * 1024  # Rounded, so that folds share a compilation.
        self.module: nn.Module = EncoderDecoderClassifier(
            rows, classes, dtype=jnp.dtype(config.dtype), **fields
        )

    def encode(self, pairs: Pairs) -> Examples:
        rows, truncated = [], []
        for pair in pairs:
            first, second = (self.vocabulary.encode(tokens.tokenize(text)) for text in pair[:2])
            a, b = cut_evenly(len(first), len(second), self.max_length - 3)
            rows.append([BOS, *first[:a], EOL, *second[:b], EOS])
            truncated.append(a + b < len(first) + len(second))
        ids = batching.pad(rows, self.max_length)
        return Examples(
            np.array(list(map(len, rows))),
            np.array(truncated),
            lambda rows, length: {"ids": batching.take(ids[:, :length], rows)},
        )

    def init(self, key: jax.Array) -> Any:
        shapes = compiling.jit(self.module.init)(key, example_inputs(self))["params"]
        return compiling.jit(uniform_init)(key, shapes, self.init_scale)
