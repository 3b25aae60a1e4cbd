"""Tokens in, candidate token sequences out: batched, jitted decoding."""

import dataclasses
import functools
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from paraphrase_rl.decoding import beam, sampling
from paraphrase_rl.generation.policy import Policy
from paraphrase_rl.models.pointer_generator import PointerGenerator
from paraphrase_rl.objectives import likelihood
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE
from paraphrase_rl.text import batching
from paraphrase_rl.text.vocabulary import BOS, EOS, PAD, UNK, Vocabulary

_ROWS = 320  # Sequences decoded at once: 64 sources at a beam of 5.


class Candidate(NamedTuple):
    words: list[str]
    score: float  # The mean log-probability of its tokens and end mark.


@dataclasses.dataclass(frozen=True)
class Search:
    """How to decode. Each distinct value compiles once for each shape of batch."""

    method: str  # beam, greedy or sample
    width: int
    max_length: int
    block_ngram: int = 3
    length_power: float = 1.0
    sibling_penalty: float = 0.0


@functools.partial(jax.jit, static_argnums=(0, 1))
def decode_batch(
    model: PointerGenerator, search: Search, params: Any, source: Array, seeds: Array
) -> sampling.Decoded:
    """Decodes source [B, S]. seeds [B] matter to sampling alone."""
    policy = Policy.read(model, params, source)

    def step(state: Any, previous: Array) -> tuple[Array, Any]:
        mixture, state = policy.step(state, previous)
        log_probs = likelihood.log_probs(mixture)
        ids = jnp.arange(log_probs.shape[-1])
        banned = (ids == UNK) | (ids == PAD) | ((ids == EOS) & (previous == BOS)[..., None])
        return jnp.where(banned, IMPOSSIBLE, log_probs), state

    state, length = policy.start(search.width), search.max_length + 1
    if search.method == "greedy":
        return sampling.greedy(step, state, length, search.block_ngram)
    if search.method == "sample":
        keys = jax.vmap(jax.random.key)(seeds)
        return sampling.sample(step, state, keys, length, search.block_ngram)
    return beam.beam_search(
        step, state, length, search.block_ngram, search.length_power, search.sibling_penalty
    )


def decode(
    model: PointerGenerator,
    params: Any,
    vocabulary: Vocabulary,
    sources: Sequence[Sequence[str]],
    search: Search,
    seed: int = 0,
) -> list[list[Candidate]]:
    """Candidates for each non-empty source. A source's result does not depend on the others."""
    sources = [words[: search.max_length] for words in sources]
    copyable = [vocabulary.unknown(words) for words in sources]
    ids = [vocabulary.encode(*pair) for pair in zip(sources, copyable, strict=True)]
    seeds = np.array([zlib.crc32(" ".join(words).encode(), seed) for words in sources], np.uint32)
    padded = batching.pad(ids, search.max_length)
    size = max(1, min(_ROWS // search.width, 128, 4 ** int(np.ceil(np.log2(len(ids) or 1) / 2))))
    edges = [search.max_length]
    if len(ids) >= 16 * size:  # Only then does a second shape repay its compilation.
        edges.insert(0, max(1, search.max_length // 2))
    results: list[list[Candidate]] = [[] for _ in sources]
    for rows, length in batching.sorted_batches(np.array(list(map(len, ids))), size, edges):
        rows = np.where(rows < 0, rows[0], rows)  # An empty row might never end.
        found = decode_batch(model, search, params, padded[rows, :length], seeds[rows])
        tokens, totals = jax.device_get(found)
        scores = totals / np.maximum((tokens != PAD).sum(-1), 1)
        for i, row in enumerate(rows):
            results[row] = [
                Candidate(vocabulary.decode(sequence, copyable[row]), score)
                for sequence, score in zip(tokens[i].tolist(), scores[i].tolist(), strict=True)
                if score > IMPOSSIBLE / 1e4
            ]
    return results
