"""Trains a generator: cross-entropy, then RL from that checkpoint."""

import functools
import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from paraphrase_rl import files
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation import embeddings, host_rewards, search, steps
from paraphrase_rl.generation.corpus import Corpus
from paraphrase_rl.generation.policy import Policy, build_model, init_params
from paraphrase_rl.metrics import overlap
from paraphrase_rl.objectives import likelihood
from paraphrase_rl.objectives.rewards import Reward
from paraphrase_rl.storage import store, workdir
from paraphrase_rl.storage.checkpoints import Archive
from paraphrase_rl.text import batching, phrases, subwords, surface, tokens
from paraphrase_rl.text.vocabulary import PAD, Vocabulary
from paraphrase_rl.training import devices, loop
from paraphrase_rl.training.data import Data, spread
from paraphrase_rl.training.state import Params, TrainState

_log = logging.getLogger(__name__)
_VALIDATION_METRICS = ("bleu2", "bleu4", "rouge1", "bleu_ori1", "ibleu", "copy_rate")


@functools.partial(jax.jit, static_argnums=0)
def _log_likelihood(model: Any, params: Params, batch: steps.Batch) -> jax.Array:
    mixture = Policy.read(model, params, batch.source).predict(batch.target)
    return likelihood.token_log_probs(mixture, batch.target).sum()


class Trainer:
    """The model, the encoded data and the phases of one run."""

    def __init__(
        self, config: ConfigDict, data: Data, vocabulary: Vocabulary | None = None
    ) -> None:
        self.config = config
        texts = (text for pair in data.train for text in pair[:2])
        self.tokenizer = tokens.choose_tokenizer(config.text.tokenizer, texts)
        self.words = functools.cache(self._reader(data.train))
        sources, targets = self._tokenize(data.train)
        self.bare_endings = surface.has_bare_endings(sources)
        build = subwords.learn if config.text.subwords else Vocabulary.build
        self.vocabulary = vocabulary or build(
            sources + targets, config.text.vocab_size, config.text.min_count
        )
        self.model = build_model(config, len(self.vocabulary))
        self.corpus = self._encode(sources, targets)
        self.valid_words = self._tokenize(spread(data.valid, config.log.eval_limit))
        self.valid = self._encode(*self.valid_words)
        if self.corpus.truncated:
            _log.warning(
                "%d of %d training sentences are cut to %d tokens (config.text.max_length)",
                *(self.corpus.truncated, 2 * len(sources), config.text.max_length),
            )

    def _reader(self, pairs: Sequence[Pair]) -> tokens.Tokenizer:
        """Raw text that `data.more` adds to a tokenised corpus takes on that corpus's habits."""
        text = self.config.text
        if not (
            self.config.data.more and (text.tokenizer, self.tokenizer) == ("auto", "whitespace")
        ):
            return tokens.TOKENIZERS[self.tokenizer]
        own = [tokens.whitespace(pair.first) for pair in pairs if not tokens.is_raw(pair.first)]
        habits = Vocabulary.build(own, text.vocab_size), surface.has_bare_endings(own)
        return lambda sentence: (
            surface.Source.read(sentence, *habits).words
            if tokens.is_raw(sentence)
            else tokens.whitespace(sentence)
        )

    def _tokenize(self, pairs: Sequence[Pair]) -> tuple[list[list[str]], list[list[str]]]:
        return [self.words(p.first) for p in pairs], [self.words(p.second) for p in pairs]

    def _encode(self, sources: list[list[str]], targets: list[list[str]]) -> Corpus:
        max_length = self.config.text.max_length
        return Corpus.build(self.vocabulary, sources, targets, max_length, self.model.pointer)

    def schedule(self, phase: int) -> batching.Schedule:
        text, size = self.config.text, self.config.train.batch_size
        edges = batching.bucket_edges(text.buckets, text.max_length)
        return batching.Schedule(self.corpus.lengths, size, edges, 2 * self.config.seed + phase)

    def validate(self, params: Params) -> loop.Validation:
        """The loss a token, and the metrics of greedy decoding."""
        config, (sources, targets) = self.config, self.valid_words
        batches = batching.sorted_batches(
            self.valid.lengths, config.train.batch_size, [config.text.max_length]
        )
        total = sum(_log_likelihood(self.model, params, self.valid.batch(*b)) for b in batches)
        greedy = search.Search("greedy", 1, config.text.max_length, config.decode.block_ngram)
        found = search.decode(self.model, params, self.vocabulary, sources, greedy)
        outputs = [candidates[0].words if candidates else [] for candidates in found]
        scores = overlap.summarise(overlap.statistics(outputs, targets, sources))
        samples = [
            {"source": " ".join(source), "output": " ".join(output), "reference": " ".join(target)}
            for source, output, target in zip(sources[:5], outputs, targets, strict=False)
        ]
        loss = -float(total) / int((self.valid.targets != PAD).sum())
        return {"loss": loss, **{name: scores[name] for name in _VALIDATION_METRICS}}, samples

    def _first_params(self) -> Params:
        params = init_params(self.model, jax.random.key(self.config.seed))
        encoder = self.config.train.embeddings
        return embeddings.initialise(params, encoder, self.vocabulary) if encoder else params

    def pretraining(self) -> loop.Phase:
        config, schedule = self.config, self.schedule(0)
        optimizer = loop.optimizer(config, config.train, schedule.steps_per_epoch)
        return loop.Phase(
            name="train",
            settings=config.train,
            first_step=0,
            steps_per_epoch=schedule.steps_per_epoch,
            init=lambda: TrainState.create(self._first_params(), optimizer),
            step=steps.CrossEntropyStep(
                self.model, config.train.label_smoothing, config.train.sampled_words
            ),
            batch=lambda step: self.corpus.batch(*schedule(step)),
            validate=self.validate,
        )

    def reinforcement(
        self, params: Params, first_step: int, rewards: Mapping[str, Reward]
    ) -> loop.Phase:
        config, schedule = self.config, self.schedule(1)
        optimizer = loop.optimizer(config, config.rl, schedule.steps_per_epoch)
        table = np.asarray(params["embedding"])  # Frozen, so that the reward cannot bend it.
        vectors = host_rewards.word_vectors(self.vocabulary, table, config.rl.vectors)
        host = host_rewards.HostRewards(rewards, self.corpus, vectors)
        step = steps.ReinforceStep(self.model, config.rl, host, config.train.label_smoothing)

        def batch(number: int) -> steps.Batch:
            if host.failure:
                raise host.failure
            return self.corpus.batch(*schedule(number))

        return loop.Phase(
            name="rl",
            settings=config.rl,
            first_step=first_step,
            steps_per_epoch=schedule.steps_per_epoch,
            init=lambda: TrainState.create(params, optimizer, step.init_weights()),
            step=step,
            batch=batch,
            validate=self.validate,
        )


def _shared_pretraining(config: ConfigDict, data: Data) -> store.Stored:
    source = store.Stored.open(config.rl.init_from, "generation")
    free = ("rl.", "train.", "optimizer.", "seed", "dtype", "model.dropout", "text.buckets")
    if changed := workdir.differences(source, config, data, free):
        raise UserError(f"config.rl.init_from: {source.path} differs: {'; '.join(changed)}")
    archive = source.checkpoints()
    if not archive.steps("train") or not (
        archive.steps("rl") or (source.path / store.WEIGHTS).is_file()
    ):
        raise UserError(f"config.rl.init_from: {source.path} holds no finished pre-training")
    return source


def _adopt(source: store.Stored, archive: Archive) -> None:
    """Copies another run's pre-training, so that this work directory stands alone."""
    if devices.is_primary():
        with files.atomic(archive.root / "train") as scratch:
            shutil.copytree(source.checkpoints().root / "train", scratch)
    devices.on_any_host(False)


def train(config: ConfigDict, data: Data, path: Path, provided: Mapping[str, Reward]) -> None:
    """Trains or resumes in `path`. `provided` are rewards that the caller has wired in."""
    rewards = host_rewards.resolve(config.rl, provided)
    archive = Archive(path / store.CHECKPOINTS)
    stored = workdir.open_existing(path, config, data)
    adopt = config.rl.init_from and not archive.steps("train")
    source = _shared_pretraining(config, data) if adopt else None
    origin = source or stored
    words = Vocabulary(files.read_json(origin.path / store.VOCAB)) if origin else None
    trainer = Trainer(config, data, words)
    if config.rl.vectors:  # Better to fail now than after pre-training.
        host_rewards.word_vectors(trainer.vocabulary, np.zeros(0), config.rl.vectors)
    lengths = ("epochs", "steps", "patience")
    if (
        stored
        and archive.steps("rl")
        and any(config.train[k] != stored.config.train[k] for k in lengths)
    ):
        raise UserError(f"{path}: RL has begun, so the length of pre-training cannot change")
    devices.on_any_host(False)
    texts = dict.fromkeys(text for pair in data.train for text in pair[:2] if text != text.lower())
    notes = {
        "tokenizer": trainer.tokenizer,
        "bare_endings": trainer.bare_endings,
        "casing": surface.learn_casing(texts, trainer.vocabulary),
    }
    vocabulary = json.dumps(trainer.vocabulary.words, ensure_ascii=False, indent=0)
    known = phrases.learn(trainer.words(text) for pair in data.train for text in pair[:2])
    workdir.record(path, config, data, notes, {store.VOCAB: vocabulary, store.PHRASES: known})

    if source:
        _adopt(source, archive)
    elif not config.rl.init_from and not archive.steps("rl"):
        loop.Loop(path, config, trainer.pretraining()).run()
    params, step = archive.result(config.checkpoint, "train")
    if rewards and (config.rl.epochs or config.rl.steps):
        jax.clear_caches()  # Frees pre-training's compiled steps.
        phase = trainer.reinforcement(params, archive.steps("train")[-1], rewards)
        loop.Loop(path, config, phase).run()
        params, step = archive.result(config.checkpoint, "rl")
    if devices.is_primary():
        store.write_weights(path / store.WEIGHTS, params, step)
