"""The three kinds of detector. Each pairs a network with the way that text reaches it."""

import dataclasses
import functools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from ml_collections import ConfigDict

from paraphrase_rl import files
from paraphrase_rl.detection import features
from paraphrase_rl.models.bert import BertShape, CrossEncoder
from paraphrase_rl.models.compare import Compare
from paraphrase_rl.models.gnmt import EncoderDecoderClassifier, uniform_init
from paraphrase_rl.pretrained import encoders
from paraphrase_rl.storage import store
from paraphrase_rl.text import batching, tokens
from paraphrase_rl.text.vocabulary import BOS, EOL, EOS, Vocabulary
from paraphrase_rl.training import compiling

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


def _fields(config: ConfigDict, *leave_out: str) -> dict[str, Any]:
    fields = {k: v for k, v in config.model.items() if k not in ("name", *leave_out)}
    return {**fields, "dtype": jnp.dtype(config.dtype)}


def _example_inputs(family: Family) -> Inputs:
    return family.encode([("a", "b")]).batch(np.zeros(1, int), family.max_length)


class Joined:
    """The paper's input: `<s> first <eol> second </s>`."""

    def __init__(self, config: ConfigDict, classes: int, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.max_length = vocabulary, config.text.max_length
        self.init_scale = config.model.init_scale
        rows = -(-len(vocabulary) // 1024) * 1024  # Rounded, so that folds share a compilation.
        self.module: nn.Module = EncoderDecoderClassifier(
            rows, classes, **_fields(config, "init_scale")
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
        shapes = compiling.jit(self.module.init)(key, _example_inputs(self))["params"]
        return compiling.jit(uniform_init)(key, shapes, self.init_scale)


class Compared:
    """Two sentences side by side, with their overlap features."""

    def __init__(self, config: ConfigDict, classes: int, vocabulary: Vocabulary) -> None:
        self.max_length = config.text.max_length
        self.module: nn.Module = Compare(classes, **_fields(config))
        self._analyse = functools.lru_cache(4096)(lambda text: features.analyse(text, vocabulary))
        self._table_size = config.model.table_size

    def encode(self, pairs: Pairs) -> Examples:
        limit, numbers = self.max_length, {"": 0}
        rows, overlaps, truncated = [], [], []
        for pair in pairs:
            both = [self._analyse(text) for text in features.ordered(pair)]
            truncated.append(any(len(side.words) > limit for side in both))
            both = [s._replace(words=s.words[:limit], rarity=s.rarity[:limit]) for s in both]
            words, similarity, overlap = features.compare(*both)
            ids = [[numbers.setdefault(word, len(numbers)) for word in side.words] for side in both]
            rows.append((ids, words, similarity.astype(np.float16)))
            overlaps.append(np.array(overlap, np.float32))
        hashes = [features.word_grams(word, self._table_size) if word else [] for word in numbers]
        grams, overlap_table = batching.pad(hashes, features.GRAMS), np.stack(overlaps)

        def batch(chosen: np.ndarray, length: int) -> Inputs:
            ids = np.zeros((len(chosen), 2, length), np.int32)
            words = np.zeros((*ids.shape, features.WORD_FEATURES), np.float32)
            similarity = np.zeros((len(chosen), length, length), np.float32)
            for i in np.flatnonzero(chosen >= 0):
                own_ids, own_words, alike = rows[chosen[i]]
                similarity[i, : alike.shape[0], : alike.shape[1]] = alike
                for side, count in enumerate(alike.shape):
                    ids[i, side, :count], words[i, side, :count] = own_ids[side], own_words[side]
            overlaps = batching.take(overlap_table, chosen)
            return {
                "grams": grams[ids],
                "words": words,
                "similarity": similarity,
                "overlaps": overlaps,
            }

        return Examples(np.array([max(row[2].shape) for row in rows]), np.array(truncated), batch)

    def init(self, key: jax.Array) -> Any:
        return compiling.jit(self.module.init)(key, _example_inputs(self))["params"]


class Pretrained:
    """Both sentences in one sequence, as the encoder's own tokenizer joins them."""

    def __init__(self, config: ConfigDict, classes: int, encoder: encoders.Encoder) -> None:
        self.encoder, self.tokenizer = encoder, encoders.load_tokenizer(encoder.tokenizer)
        self.max_length = min(config.text.max_length, encoder.shape.positions)
        fields = _fields(config, "encoder", "layers")
        self.module: nn.Module = CrossEncoder(encoder.shape, classes, **fields)

    def encode(self, pairs: Pairs) -> Examples:
        room = self.max_length - self.tokenizer.num_special_tokens_to_add(True)
        columns: tuple[list[list[int]], ...] = ([], [], [])
        truncated = []
        for pair in pairs:
            a, b = (
                self.tokenizer.encode(t, add_special_tokens=False) for t in features.ordered(pair)
            )
            truncated.append(len(a) + len(b) > room)
            for side, kept in zip((a, b), cut_evenly(len(a), len(b), room), strict=True):
                side.truncate(kept)
            joined, common = self.tokenizer.post_process(a, b), set(a.ids) & set(b.ids)
            ids, boundary = joined.ids, len(a) + 2
            columns[0].append(ids)
            columns[1].append([position >= boundary for position in range(len(ids))])
            columns[2].append([token in common for token in ids])
        lengths = np.array(list(map(len, columns[0])))
        tables = [batching.pad(column, self.max_length) for column in columns]

        def batch(rows: np.ndarray, length: int) -> Inputs:
            ids, segments, shared = (batching.take(table[:, :length], rows) for table in tables)
            mask = np.arange(length) < batching.take(lengths, rows)[:, None]
            words = self.encoder.words[ids]
            return {"words": words, "segments": segments, "shared": shared, "mask": mask}

        return Examples(lengths, np.array(truncated), batch)

    def init(self, key: jax.Array) -> Any:
        shapes = jax.eval_shape(self.module.init, key, _example_inputs(self))["params"]
        zeros = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)
        return {**zeros, "bert": self.encoder.params}


def create(
    config: ConfigDict, classes: int, pairs: Pairs
) -> tuple[Family, dict[str, Any], dict[str, Any]]:
    """A family for training on `pairs`, with the notes and the files that `restore` needs."""
    if config.model.name == "pretrained":
        encoder = encoders.load(config.model.encoder, config.model.layers)
        stored = {store.TOKENIZER: encoder.tokenizer, store.WORD_TABLE: encoder.words}
        notes = {"encoder": dataclasses.asdict(encoder.shape)}
        return Pretrained(config, classes, encoder), notes, stored
    sentences = map(tokens.tokenize, dict.fromkeys(text for pair in pairs for text in pair[:2]))
    vocabulary = Vocabulary.build(sentences, config.text.vocab_size, config.text.min_count)
    kind = Compared if config.model.name == "compare" else Joined
    words = json.dumps(vocabulary.words, ensure_ascii=False, indent=0)
    return kind(config, classes, vocabulary), {}, {store.VOCAB: words}


def restore(path: Path, config: ConfigDict, meta: dict[str, Any]) -> Family:
    classes = len(meta["labels"])
    if config.model.name == "pretrained":
        words = store.read_array(path / store.WORD_TABLE)
        tokenizer = (path / store.TOKENIZER).read_text("utf-8")
        encoder = encoders.Encoder(BertShape(**meta["encoder"]), None, words, tokenizer)
        return Pretrained(config, classes, encoder)
    kind = Compared if config.model.name == "compare" else Joined
    return kind(config, classes, Vocabulary(files.read_json(path / store.VOCAB)))
