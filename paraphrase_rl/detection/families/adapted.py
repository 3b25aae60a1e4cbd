"""A frozen BERT-family encoder with LoRA adapters. A run stores only the adapters and the head."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
import regex

from paraphrase_rl.detection import features
from paraphrase_rl.detection.families.pretrained import Joiner
from paraphrase_rl.detection.family import Examples, Inputs, Pairs, example_inputs
from paraphrase_rl.models import lora, precision
from paraphrase_rl.models.bert import CrossEncoder, unstacked
from paraphrase_rl.pretrained import encoders, hub
from paraphrase_rl.settings import Settings
from paraphrase_rl.text import batching
from paraphrase_rl.text.vocabulary import Vocabulary

# Public corpora often come tokenised. Read as they stand, the spaces would give their labels away.
_TOKENISED = regex.compile(r"(?<=\S) (?=[.,?!:;%)](?: |$)|(?:'s|'m|'re|'ve|'ll|'d|n't)\b)|(?<=\() ")
_NO_WORDS, _MOST_CHARACTERS = Vocabulary(()), 1000


@dataclasses.dataclass(frozen=True)
class Model:
    base: str
    lora_rank: int
    dropout: float
    overlaps: bool


def _natural(text: str) -> str:
    return _TOKENISED.sub("", regex.sub(r"`` ?| ?''", '"', text))


def _overlaps(pair: Sequence[str]) -> list[float]:
    """`compare`'s features of a whole pair. With no vocabulary, all words are equally rare."""
    sides = (
        features.analyse(text[:_MOST_CHARACTERS], _NO_WORDS) for text in features.ordered(pair)
    )
    return features.compare(*sides)[2]


class Adapted:
    def __init__(self, config: Settings, classes: int, known: Mapping[str, str] | None) -> None:
        """`known` is what a stored run says of its base."""
        self._model = config.model(Model)
        base = hub.Snapshot.recorded(known) if known else hub.Snapshot.open(self._model.base)
        self.notes, encoder = {"base": base.record()}, encoders.read(base)
        self._joiner = Joiner(encoder, config.text.max_length, neighbours=True)
        self.max_length, self._dtype = self._joiner.max_length, config.dtype
        self._weights, self._verdict = {"bert": unstacked(encoder.params)}, None
        if (column := encoders.entailment_column(base)) is not None:
            self._weights["pooler"], last = encoders.classifier(base)
            others = np.delete(last["kernel"], column, 1).mean(1)
            self._verdict = last["kernel"][:, column] - others
        pooler = self._verdict is not None
        self.module = CrossEncoder(encoder.shape, classes, self._model.dropout, pooler=pooler)

    def encode(self, pairs: Pairs) -> Examples:
        pairs = [[_natural(text) for text in pair[:2]] for pair in pairs]
        joined = self._joiner(pairs)
        if not self._model.overlaps:
            return joined
        table = np.array([_overlaps(pair) for pair in pairs], np.float32)

        def batch(rows: np.ndarray, length: int) -> Inputs:
            return joined.batch(rows, length) | {"overlaps": batching.take(table, rows)}

        return dataclasses.replace(joined, batch=batch)

    def frozen(self) -> Any:
        return precision.narrowed(self._weights, self._dtype)

    def init(self, key: jax.Array) -> Any:
        """An entailment model starts by calling what it entails a paraphrase, the first class."""
        shapes = jax.eval_shape(self.module.init, key, example_inputs(self))["params"]
        own = {name: part for name, part in shapes.items() if name not in self._weights}
        params = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), own)
        if self._model.overlaps:
            shape = params["overlaps"]["kernel"].shape
            params["overlaps"]["kernel"] = jax.nn.initializers.lecun_normal()(key, shape)
        if self._verdict is not None:
            params["classifier"]["kernel"][: len(self._verdict), 0] = self._verdict / 2
        return params | {"bert": lora.adapters(key, self._weights["bert"], self._model.lora_rank)}

    def for_prediction(self, params: Any, kind: str) -> Any:
        weights = lora.overlay(self._weights, params)
        lora.merge(weights)
        return weights | {"bert": precision.narrowed(weights["bert"], kind)}
