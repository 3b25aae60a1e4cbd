"""Liu et al.'s LSTM pointer-generator, trained from scratch."""

import dataclasses
import functools
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from paraphrase_rl import files
from paraphrase_rl.data_prep.splits import Data
from paraphrase_rl.data_prep.vectors import read_vectors
from paraphrase_rl.generation.families.pointer import embeddings
from paraphrase_rl.generation.families.pointer.codec import WordCodec
from paraphrase_rl.generation.families.pointer.network import PointerNetwork
from paraphrase_rl.generation.family import Family, Lexicon, choose_tokenizer, unit_table
from paraphrase_rl.generation.policy import Params
from paraphrase_rl.models.pointer_generator import PointerGenerator
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage import store
from paraphrase_rl.text import phrases, subwords, surface, tokens
from paraphrase_rl.text.vocabulary import EOS, PAD, RESERVED, Vocabulary


@dataclasses.dataclass(frozen=True)
class Model:
    embedding_size: int
    hidden_size: int
    output_size: int
    layers: int
    copy: bool
    bidirectional: bool
    query_state: str
    dropout: float


def _corpus_reader(settings: Settings, data: Data, kind: str) -> tokens.Tokenizer:
    """Raw text that `data.more` adds to a tokenised corpus takes on that corpus's habits."""
    if not (settings.data.more and (settings.text.tokenizer, kind) == ("auto", "whitespace")):
        return tokens.TOKENIZERS[kind]
    own = [tokens.whitespace(pair.first) for pair in data.train if not tokens.is_raw(pair.first)]
    habits = Vocabulary.build(own, settings.text.vocab_size), surface.has_bare_endings(own)
    return lambda sentence: (
        surface.Source.read(sentence, *habits).words
        if tokens.is_raw(sentence)
        else tokens.whitespace(sentence)
    )


class Pointer(Family):
    codec: WordCodec
    network: PointerNetwork
    answers_beginnings = True

    def __init__(
        self,
        settings: Settings,
        vocabulary: Vocabulary,
        notes: Mapping[str, Any],
        tokenize: tokens.Tokenizer,
        known_phrases: np.ndarray | None,
    ) -> None:
        fields = dataclasses.asdict(settings.model(Model))
        copy = fields.pop("copy")  # Flax modules have a method of that name.
        dtype = jnp.dtype(settings.dtype)
        self.network = PointerNetwork(
            PointerGenerator(len(vocabulary), pointer=copy, dtype=dtype, **fields)
        )
        self.codec = WordCodec(vocabulary, settings.text.max_length, tokenize, notes, copy)
        self.notes, self.phrases, self._encoder = notes, known_phrases, settings.train.embeddings
        words = json.dumps(vocabulary.words, ensure_ascii=False, indent=0)
        optional = {} if known_phrases is None else {store.PHRASES: known_phrases}
        self.contents = {store.VOCAB: words, **optional}

    @classmethod
    def create(cls, settings: Settings, data: Data, origin: store.Stored | None) -> Self:
        kind = origin.meta["tokenizer"] if origin else choose_tokenizer(settings, data)
        words = functools.cache(_corpus_reader(settings, data, kind))
        if origin:
            old = cls.restore(origin)
            return cls(settings, old.codec.vocabulary, old.notes, words, old.phrases)
        sources, targets = ([words(pair[side]) for pair in data.train] for side in (0, 1))
        build = subwords.learn if settings.text.subwords else Vocabulary.build
        vocabulary = build(sources + targets, settings.text.vocab_size, settings.text.min_count)
        cased = dict.fromkeys(t for pair in data.train for t in pair[:2] if t != t.lower())
        notes = {
            "tokenizer": kind,
            "bare_endings": surface.has_bare_endings(sources),
            "casing": surface.learn_casing(cased, vocabulary),
        }
        return cls(settings, vocabulary, notes, words, phrases.learn(sources + targets))

    @classmethod
    def restore(cls, stored: store.Stored) -> Self:
        vocabulary = Vocabulary(files.read_json(store.intact(stored.path / store.VOCAB)))
        notes: dict[str, Any] = {
            k: stored.meta[k] for k in ("tokenizer", "bare_endings", "casing") if k in stored.meta
        }
        path = stored.path / store.PHRASES
        known = np.array(store.read_array(path)) if path.is_file() else None
        return cls(stored.config, vocabulary, notes, tokens.TOKENIZERS[notes["tokenizer"]], known)

    def init(self, key: Array) -> Params:
        params = self.network.init(key)
        if not self._encoder:
            return params
        return embeddings.initialise(params, self._encoder, self.codec.vocabulary)

    def lexicon(self, params: Params, path: str, corpus_words: Callable[[], set[str]]) -> Lexicon:
        """The model's own ids, and a copy of its table: a reward would bend the one in training."""
        vocabulary = self.codec.vocabulary
        if path:
            found = read_vectors(path, vocabulary)
            table = np.zeros((len(vocabulary), len(next(iter(found.values())))), np.float32)
            table[vocabulary.encode(list(found))] = list(found.values())
        else:
            table = np.asarray(params["embedding"])
        vectors = unit_table(table[len(RESERVED) :])

        def trim(sides: Sequence[np.ndarray], _: Any) -> Any:
            ids = [np.where(side == EOS, PAD, side) for side in sides]
            return [x[:, : max(1, (x != PAD).sum(1).max())] for x in ids], vectors

        return trim


FAMILY = Pointer
