"""Trains a generator of any family: cross-entropy, then RL from that checkpoint."""

import dataclasses
import functools
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jax

from paraphrase_rl.data_prep.splits import Data
from paraphrase_rl.data_prep.vectors import read_vectors
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation import families, origin, rewards, steps, validation
from paraphrase_rl.generation.corpus import Batch, Corpus
from paraphrase_rl.generation.host_rewards import HostRewards
from paraphrase_rl.objectives.rewards import Reward
from paraphrase_rl.settings import PhaseSettings, Settings
from paraphrase_rl.storage import store, workdir
from paraphrase_rl.storage.checkpoints import Archive
from paraphrase_rl.text import batching
from paraphrase_rl.training import devices, loop
from paraphrase_rl.training.data import hold_out, spread
from paraphrase_rl.training.state import Params, TrainState

_log = logging.getLogger(__name__)


class Trainer:
    """The model, the encoded data and the phases of one run."""

    def __init__(self, settings: Settings, data: Data, start: store.Stored | None = None) -> None:
        self.settings, self.data = settings, data
        self.family = families.get(settings.family).create(settings, data, start)

    def _encode(self, pairs: Sequence[Sequence[str]]) -> Corpus:
        corpus = Corpus.build(self.family.codec, pairs)
        if corpus.truncated:
            total = sum(bool(text) for pair in pairs for text in pair[:2])
            message = "%d of %d training sentences are cut to %d tokens (config.text.max_length)"
            _log.warning(message, corpus.truncated, total, self.settings.text.max_length)
        return corpus

    @functools.cached_property
    def corpus(self) -> Corpus:
        return self._encode(self.data.train)

    @functools.cached_property
    def valid(self) -> Corpus:
        return Corpus.build(
            self.family.codec, spread(self.data.valid, self.settings.log.eval_limit)
        )

    def _rl_corpora(self) -> tuple[Corpus, Corpus]:
        if not self.data.sentences:
            return self.corpus, self.valid
        train, valid = hold_out(self.data.sentences)
        valid = spread(valid, self.settings.log.eval_limit)
        return self._encode(train), Corpus.build(self.family.codec, valid)

    def _schedule(self, corpus: Corpus, phase: PhaseSettings, number: int) -> batching.Schedule:
        text, seed = self.settings.text, 2 * self.settings.seed + number
        edges = batching.bucket_edges(text.buckets, text.max_length)
        return batching.Schedule(corpus.lengths, phase.batch_size, edges, seed)

    def pretraining(self, first: Params = None) -> loop.Phase:
        """From the parameters `first`, if there are any."""
        settings, family, own = self.settings, self.family, self.settings.train
        schedule = self._schedule(self.corpus, own, 0)
        optimizer = loop.optimizer(settings, own, schedule.steps_per_epoch)
        key = jax.random.key(settings.seed)
        return loop.Phase(
            name="train",
            settings=own,
            first_step=0,
            steps_per_epoch=schedule.steps_per_epoch,
            init=lambda: TrainState.create(first or family.init(key), optimizer),
            step=steps.CrossEntropyStep(family.network, own.label_smoothing, own.sampled_words),
            batch=lambda step: self.corpus.batch(*schedule(step)),
            validate=functools.partial(validation.of_pairs, family, settings, self.valid),
            frozen=family.frozen,
        )

    def reinforcement(
        self, params: Params, first_step: int, objectives: Mapping[str, Reward]
    ) -> loop.Phase:
        settings, family, own = self.settings, self.family, self.settings.rl
        corpus, valid = self._rl_corpora()
        schedule = self._schedule(corpus, own, 1)
        optimizer = loop.optimizer(settings, own, schedule.steps_per_epoch)
        lexicon = family.lexicon(params, own.vectors, corpus.words)
        host = HostRewards(objectives, corpus, lexicon, own.shared_samples)
        best = tuple(reward.best for reward in objectives.values())
        longest = min(settings.text.max_length + 1 + own.extra_length, family.longest_output)
        step = steps.ReinforceStep(
            family.network, own, best, longest, settings.train.label_smoothing
        )

        def stop_if_failed() -> None:
            """Every process stops at once, so that none is left waiting for the one that failed."""
            if devices.on_any_host(bool(host.failure)):
                raise host.failure or UserError("a reward failed in another process; see its error")

        def batch(number: int) -> Batch:
            stop_if_failed()
            return corpus.batch(*schedule(number))

        def score(batch: Batch, drawn: steps.Drawn) -> steps.Scored:
            scores = host.callback(batch.rows, drawn)
            stop_if_failed()
            return steps.Scored(batch, drawn.tokens, scores)

        validate: Any = functools.partial(validation.of_pairs, family, settings, valid)
        if not own.cross_entropy:
            held_out = dataclasses.replace(host, corpus=valid)
            validate = functools.partial(validation.of_sentences, family, settings, held_out)
        fused = own.scoring == "callback"
        return loop.Phase(
            name="rl",
            settings=own,
            first_step=first_step,
            steps_per_epoch=schedule.steps_per_epoch,
            init=lambda: TrainState.create(params, optimizer, step.init_weights()),
            step=step.with_callback(host.callback) if fused else step.update,
            batch=batch,
            validate=validate,
            frozen=steps.Frozen(family.frozen, params if "kl" in rewards.names(own) else None),
            rollout=None if fused else loop.Rollout(step.rollout, score),
        )


def train(settings: Settings, data: Data, path: Path, provided: Mapping[str, Reward]) -> None:
    """Trains or resumes in `path`. `provided` are rewards that the caller has wired in."""
    archive, rl = Archive(path / store.CHECKPOINTS), settings.rl
    stored = workdir.open_existing(path, settings, data)
    adopt = rl.init_from and not archive.steps("train")
    source = origin.open_source(settings, data) if adopt else None
    if not (data.train or source or archive.steps("train")):
        raise UserError("without pairs, RL needs a model to start from: set config.rl.init_from")
    if stored and archive.steps("rl"):
        lengths = [
            (own.epochs, own.steps, own.patience) for own in (settings.train, stored.config.train)
        ]
        if lengths[0] != lengths[1]:
            raise UserError(f"{path}: RL has begun, so the length of pre-training cannot change")
    go_on = settings.train.init_from and not (source or archive.steps("train"))
    model = origin.open_model(settings, data) if go_on else None
    start = source or model or stored
    trainer = Trainer(settings, data, start)
    precision = devices.precision(None, settings.precision)
    # Better to fail now than after pre-training.
    objectives = rewards.resolve(rl, trainer.family.codec, provided, precision)
    if rl.vectors:
        read_vectors(rl.vectors, trainer.family.codec)
    notes = {**trainer.family.notes, "inputs": rewards.inputs(rl, provided)}
    workdir.require_same(stored, "rl", notes["inputs"])
    devices.on_any_host(False)
    workdir.record(path, settings, data, notes, trainer.family.contents, start)

    if source:
        origin.adopt(source, data, archive)
    elif not rl.init_from and not archive.steps("rl"):
        loop.Loop(path, settings, trainer.pretraining(model and model.params()[0])).run()
    params, step = archive.result(settings.checkpoint, "train")
    if objectives and (rl.epochs or rl.steps):
        jax.clear_caches()  # Frees pre-training's compiled steps.
        phase = trainer.reinforcement(params, archive.steps("train")[-1], objectives)
        loop.Loop(path, settings, phase).run()
        params, step = archive.result(settings.checkpoint, "rl")
    if devices.is_primary():
        store.write_weights(path / store.WEIGHTS, params, step)
