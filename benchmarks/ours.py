"""Our side of the LSTMs' benchmark: the real trainers' steps, on batches that the peers get too."""

import dataclasses
import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from paraphrase_rl import runs
from paraphrase_rl.configs import loading
from paraphrase_rl.detection import families
from paraphrase_rl.detection import trainer as detection
from paraphrase_rl.generation import rewards, search
from paraphrase_rl.generation import trainer as generation
from paraphrase_rl.generation.corpus import Batch
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE
from paraphrase_rl.settings import Settings
from paraphrase_rl.text.vocabulary import EOS
from paraphrase_rl.training.loop import Phase

BATCHES, RL_BATCHES, SENTENCES = 10, 4, 128

Work = Callable[[], object]


@dataclasses.dataclass
class Suite:
    work: dict[str, Work]
    workload: dict[str, Any]  # For the peers.
    reward_seconds: list[float]
    flops: dict[str, float]  # In the matrix products of one round, padding included.


def steps(phase: Phase, batches: list[Any], score: Any = None) -> Work:
    """An RL phase needs `score`, for its rollouts."""
    compiled, key = jax.jit(phase.step, donate_argnums=0), jax.random.key(0)
    draw = jax.jit(phase.rollout.draw) if phase.rollout else None
    frozen = jax.device_put(phase.frozen)
    state = jax.tree.map(lambda x: jax.numpy.array(x), phase.init())

    def work() -> None:
        nonlocal state
        for batch in batches:
            if draw:
                batch = score(batch, jax.device_get(draw(state.params, batch, key, frozen)))
            state, _ = compiled(state, batch, key, frozen)
        jax.block_until_ready(state)

    return work


def _weights(params: Any, *prefixes: str) -> int:
    layers = [layer for name, layer in params.items() if name.startswith(prefixes)]
    return sum(leaf.size for leaf in jax.tree.leaves(layers) if leaf.ndim == 2)


def _forward(params: Any, sources: float, targets: float) -> float:
    """Two operations a weight and a position. The backward pass costs twice that."""
    attention = _weights(params, "attention") / 2
    decoder = _weights(params, "decoder", "output", "projection", "gate") + attention
    return 2.0 * (sources * (_weights(params, "encoder") + attention) + targets * decoder)


def _gnmt(data: Path) -> tuple[Work, dict[str, Any]]:
    config = Settings.of(
        loading.load(
            "dpil:gnmt3_nb", {"data.train": str(data / "dpil" / "dpil-Tamil-train-Task1.xml")}
        )
    )
    pairs = runs.load_data(config)
    family: Any = families.create(config, 2, pairs.train)[0]
    phase = detection.Trainer(config, pairs, family).phase()
    batches = [phase.batch(step) for step in range(BATCHES)]
    trimmed = [
        (b.inputs["ids"][:, b.inputs["ids"].any(0)].tolist(), b.labels.tolist()) for b in batches
    ]
    positions = sum(batch.inputs["ids"].size for batch in batches)
    flops = 6.0 * positions * _weights(phase.init().params, "encoder")
    workload = {"gnmt": trimmed, "gnmt_words": family.module.vocab_size, "gnmt_flops": flops}
    return steps(phase, batches), workload


def build(data: Path) -> Suite:
    # OpenNMT-py's last layer is as wide as its LSTM, so ours is widened from its default to match.
    overrides = {"data.dir": str(data / "quora"), "model.output_size": 256}
    config = Settings.of(loading.load("quora:pnet_all", overrides))
    trainer = generation.Trainer(config, runs.load_data(config))
    pretraining, corpus, limit = trainer.pretraining(), trainer.corpus, config.text.max_length
    batches = [pretraining.batch(step) for step in range(BATCHES)]
    params = pretraining.init().params
    # An untrained model rarely ends a sentence, so its rollouts are as long as they can be.
    codec: Any = trainer.family.codec
    rl = trainer.reinforcement(params, 0, rewards.resolve(config.rl, codec, {}))
    assert rl.rollout
    score, reward_seconds = rl.rollout.score, []

    def timed_rewards(batch: Batch, drawn: Any) -> Any:
        start = time.perf_counter()
        scores = score(batch, drawn)
        reward_seconds.append(time.perf_counter() - start)
        return scores

    # Neither system may end a sentence, so that both decode the same number of steps.
    endless = jax.tree.map(np.array, params)
    endless["projection"]["bias"][EOS] = IMPOSSIBLE
    endless = jax.device_put(endless)
    sources = sorted(trainer.valid.sources[:SENTENCES], key=lambda source: len(source.words))
    searcher = search.Searcher(trainer.family.network, codec, (None, endless), trainer.family.room)
    beam = search.Search("beam", 5, limit, block_ngram=0)

    def decode() -> None:
        searcher(sources, beam)

    def texts(row: int) -> list[str]:
        return [" ".join(side[row].words[:limit]) for side in (corpus.sources, corpus.targets)]

    gnmt, workload = _gnmt(data)
    workload |= {
        "words": [*codec.vocabulary.words, "<eol>"],
        "train": [[texts(row) for row in batch.rows] for batch in batches],
        "decode": [
            [" ".join(s.words[:limit]) for s in sources[i : i + 64]]
            for i in range(0, SENTENCES, 64)
        ],
        "decode_steps": limit + 1,
    }
    # RL steps are slow to compile, so they are compared with cross-entropy at one typical length.
    length = sorted(batch.source.shape[1] for batch in batches)[BATCHES // 2]
    every = map(pretraining.batch, itertools.count())
    typical = list(itertools.islice((b for b in every if b.source.shape[1] == length), RL_BATCHES))
    work = {
        "train": steps(pretraining, batches),
        "typical": steps(pretraining, typical),
        "rl": steps(rl, typical, timed_rewards),
        "decode": decode,
        "gnmt": gnmt,
    }
    read, written = (sum(b[side].size for b in batches) for side in (0, 1))
    few, reference = (sum(b[side].size for b in typical) for side in (0, 1))
    sampled = reference + config.rl.extra_length * len(typical) * config.train.batch_size
    flops = {
        "train": 3 * _forward(params, read, written),
        "decode": _forward(params, SENTENCES * limit, SENTENCES * 5 * (limit + 1)),
        # Three samples and the greedy output are drawn; the samples and the reference are learned.
        "rl": _forward(params, 4 * few, 4 * sampled + 3 * (3 * sampled + reference)),
        "gnmt": workload["gnmt_flops"],
    }
    return Suite(work, workload, reward_seconds, flops)
