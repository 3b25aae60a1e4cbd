"""A pretrained BART or T5, tuned through LoRA or in full."""

import dataclasses
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from paraphrase_rl.configs import base
from paraphrase_rl.data_prep.splits import Data
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation.families.transformer.codec import PieceCodec
from paraphrase_rl.generation.families.transformer.network import TransformerNetwork
from paraphrase_rl.generation.family import Family, choose_tokenizer
from paraphrase_rl.generation.policy import Params
from paraphrase_rl.generation.search import Room
from paraphrase_rl.generation.selection import Recipe
from paraphrase_rl.models import lora, transformer
from paraphrase_rl.pretrained import export, hub, seq2seq
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage import store
from paraphrase_rl.text import tokens
from paraphrase_rl.text.marks import Marks

_UNTUNED_LENGTH = 128


@dataclasses.dataclass(frozen=True)
class Model:
    base: str
    prompt: str
    lora_rank: int
    dropout: float


def _describe(model: hub.Snapshot, generation: dict[str, Any]) -> dict[str, Any]:
    """What a run stores of its base."""
    marks = seq2seq.marks_of(generation)._asdict()
    return {**model.record(), "marks": marks}


def untuned(name: str) -> store.Untuned:
    """A Hugging Face model as it stands, with its own prompt and its own rule on repeats."""
    model, config = hub.Snapshot.open(name), base.transformer()
    shape = seq2seq.shape_of(model)
    generation = seq2seq.generation_config(model)
    config.model.update({"base": model.name, "prompt": export.prompt_of(model.config)})
    config.decode.block_ngram = generation.get("no_repeat_ngram_size") or 0
    length = export.length_of(model.config) or _UNTUNED_LENGTH
    config.text.max_length = min(length, shape.positions - 1) if shape.bart else length
    notes = {"tokenizer": "words", "base": _describe(model, generation)}
    return store.Untuned(Path(name), notes, Settings.of(config))


class Transformer(Family):
    codec: PieceCodec
    room = Room(sequences=80, short_sources=(16, 26))
    recipe = Recipe(
        width=8,
        retry_width=24,
        retry_distance=0.5,
        copying=1.4,
        consensus=0.0,
        likelihood=1.0,
        fidelity=0.0,
        closeness=0.0,
        novelty=3.0,
        fullness=1.5,
        clumsiness=0.4,
        detector=3.0,
        recovery=0.7,
    )

    def __init__(self, settings: Settings, notes: Mapping[str, Any]) -> None:
        self._settings, self._model, self.notes = settings, settings.model(Model), notes
        known, length = notes["base"], settings.text.max_length
        self._base = hub.Snapshot.recorded(known)
        shape, marks = seq2seq.shape_of(self._base), Marks(**known["marks"])
        if shape.bart and length >= shape.positions:
            raise UserError(f"config.text.max_length must be below {shape.positions} for this base")
        if shape.bart:
            self.longest_output = shape.positions
        # Under LoRA, bfloat16 is the frozen kernels' precision, and all else stays in float32.
        dtype = jnp.dtype("float32" if self._model.lora_rank else settings.dtype)
        module = transformer.Transformer(shape, self._model.dropout, dtype)
        self.network = TransformerNetwork(module, marks)
        words = tokens.TOKENIZERS[notes["tokenizer"]]
        self.codec = PieceCodec(self._base.tokenizer(), self._model.prompt, marks, length, words)

    @functools.cached_property
    def frozen(self) -> Params:
        if not self._model.lora_rank:
            return None
        return transformer.narrowed(seq2seq.weights(self._base), self._settings.dtype)

    @classmethod
    def create(cls, settings: Settings, data: Data, origin: store.Stored | None) -> Self:
        if origin:
            return cls(settings, {key: origin.meta[key] for key in ("tokenizer", "base")})
        model = hub.Snapshot.open(settings.model(Model).base)
        seq2seq.shape_of(model)  # Refuses another architecture before its weights are fetched.
        known = _describe(model, seq2seq.generation_config(model))
        return cls(settings, {"tokenizer": choose_tokenizer(settings, data), "base": known})

    @classmethod
    def restore(cls, stored: store.Stored) -> Self:
        return cls(stored.config, stored.meta)

    def init(self, key: Array) -> Params:
        weights = seq2seq.weights(self._base)
        if not self._model.lora_rank:
            return weights
        adapters = lora.adapters(key, weights, self._model.lora_rank)
        return lora.overlay(adapters, {"decoder": {"norm": weights["decoder"]["norm"]}})

    def for_prediction(self, params: Params) -> tuple[Params, Params]:
        weights = lora.overlay(seq2seq.weights(self._base) if self._model.lora_rank else {}, params)
        lora.merge(weights)
        return None, weights

    def narrowed(self, weights: tuple[Params, Params], precision: str) -> tuple[Params, Params]:
        return None, transformer.narrowed(weights[1], precision)

    @functools.cached_property
    def _table(self) -> np.ndarray:
        return np.asarray((self.frozen or seq2seq.weights(self._base))["words"])

    def word_vector(self, params: Params, word: str) -> np.ndarray:
        return self._table[self.codec.word_ids(word)].sum(0)

    def export_huggingface(self, params: Params, out: Path, dtype: str) -> None:
        search = export.Search(
            self._model.prompt,
            self.codec.marks,
            self.codec.max_length,
            self._settings.decode.block_ngram,
        )
        export.write(out, self._base, self.for_prediction(params)[1], search, dtype)


FAMILY = Transformer
