"""Sentences in, candidates out: batched, jitted decoding."""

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
from paraphrase_rl.generation.codec import Codec, Constraints
from paraphrase_rl.generation.policy import Network, Params
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE
from paraphrase_rl.text import batching
from paraphrase_rl.text.surface import Source

_ACCELERATOR_ROOM = 8  # How many times more sequences it decodes at once than a CPU.


class Candidate(NamedTuple):
    words: list[str]
    text: str
    score: float  # The mean log-probability of its tokens and end mark.
    ended: bool  # False if it ran out of room.
    length: int = 1  # In tokens, with the end mark.


@dataclasses.dataclass(frozen=True)
class Search:
    """How to decode. Each distinct value compiles once for each shape of batch."""

    method: str  # beam, greedy or sample
    width: int
    max_length: int
    block_ngram: int = 3
    length_power: float = 1.0
    sibling_penalty: float = 0.0
    patient: bool = True  # Whether a short source whose output outgrows its room gets more.


class Room(NamedTuple):
    """What a search may hold at once."""

    sequences: int = 320  # In a laptop's memory.
    # A source that fits one of these lengths is padded to it, with room for an output half as long
    # again. That pays where each step reads the whole room, as attention over a cache does.
    short_sources: tuple[int, ...] = ()


@functools.partial(jax.jit, static_argnums=(0, 1))
def decode_batch(
    network: Network,
    search: Search,
    weights: tuple[Params, Params],
    source: Array,
    seeds: Array,
    constraints: tuple[Array, Array] | None = None,
    charges: Array | None = None,
) -> sampling.Decoded:
    """Decodes source [B, S]. seeds [B] are for sampling; constraints are masks [B, S] and [V].

    charges [B, S] are what it costs to write a token of the source after the one before it there.
    """
    policy, marks = network.read(*weights, source).for_search(), network.marks
    required, loaded = constraints or (jnp.zeros(source.shape, bool), None)
    if loaded is not None:
        foreign = (source[..., None] != jnp.arange(len(loaded))).all(1)
        loaded = (loaded & foreign)[:, None]

    def step(state: Any, previous: Array, position: Array) -> tuple[Array, Any]:
        distribution, inner = policy.step(state[0], previous, position)
        log_probs = distribution.log_probs()
        ids = jnp.arange(log_probs.shape[-1])
        if charges is not None:
            due = (source[:, None, :-1] == previous[..., None]) * charges[:, None, 1:]
            log_probs = jax.vmap(lambda x, own, cost: x.at[:, own].add(-cost))(
                log_probs, source[:, 1:], due
            )
        missing = state[1] & (source[:, None] != previous[..., None])
        too_early = (position <= marks.lead) | missing.any(-1)
        forbidden = (ids == marks.pad) | ((ids == marks.end) & too_early[..., None])
        if marks.unknown is not None:
            forbidden |= ids == marks.unknown
        if loaded is not None:
            forbidden |= jnp.pad(loaded, [(0, 0), (0, 0), (0, len(ids) - loaded.shape[-1])])
        return jnp.where(forbidden, IMPOSSIBLE, log_probs), (inner, missing)

    def reorder(state: Any, parents: Array) -> Any:
        return policy.reorder(state[0], parents), beam.select(state[1], parents)

    shape = len(source), search.width, search.max_length + 1
    state = policy.start(*shape[1:]), jnp.repeat(required[:, None], search.width, 1)
    if search.method == "greedy":
        return sampling.greedy(step, state, shape, marks, search.block_ngram)
    if search.method == "sample":
        keys = jax.vmap(jax.random.key)(seeds)
        return sampling.sample(step, state, keys, shape, marks, search.block_ngram)
    options = search.block_ngram, search.length_power, search.sibling_penalty
    return beam.beam_search(step, state, shape, marks, *options, reorder)


def _charged(tokens: np.ndarray, source: np.ndarray, charges: np.ndarray) -> np.ndarray:
    """What outputs [B, K, T] have paid [B, K] for the pairs that they share with source [B, S]."""
    same = tokens[..., None] == source[:, None, None]
    return ((same[..., :-1, :-1] & same[..., 1:, 1:]) * charges[:, None, None, 1:]).sum((2, 3))


@dataclasses.dataclass(frozen=True)
class Searcher:
    network: Network
    codec: Codec
    weights: tuple[Params, Params]  # Frozen and trained.
    room: Room

    def _batches(self, lengths: np.ndarray, search: Search) -> list[tuple[np.ndarray, int, int]]:
        """Each batch's rows, padded length and longest output."""
        cpu, limit = jax.default_backend() == "cpu", search.max_length
        most = max(1, self.room.sequences * (1 if cpu else _ACCELERATOR_ROOM) // search.width)
        if self.room.short_sources:
            edges = batching.bucket_edges(self.room.short_sources, limit)
            batches = batching.separate_batches(lengths, (most, 1 if cpu else min(most, 8)), edges)
            return [(rows, edge, min(limit, edge * 3 // 2)) for rows, edge in batches]
        # Few sizes, for few compilations. Only a long list repays compiling a second length.
        size = min(most, next((few for few in (1, 8) if len(lengths) <= few), 64))
        edges = [max(1, limit // 2), limit] if cpu and len(lengths) >= 16 * size else [limit]
        return [(*batch, limit) for batch in batching.sorted_batches(lengths, size, edges)]

    def __call__(
        self,
        sources: Sequence[Source],
        search: Search,
        seed: int = 0,
        constraints: Constraints | None = None,
        charges: Sequence[Sequence[float]] = (),
    ) -> list[list[Candidate]]:
        """Candidates for each non-empty source. A source's result does not depend on the others."""
        codec, marks, limit = self.codec, self.codec.marks, search.max_length
        ids = [own[:limit] for own in codec.encode(sources)]
        seeds = np.zeros(len(ids), np.uint32)
        for i, source in enumerate(sources if search.method == "sample" else ()):
            seeds[i] = zlib.crc32(" ".join(codec.pieces(ids[i], source)).encode(), seed)
        padded = batching.pad(ids, limit, fill=marks.pad)
        results: list[list[Candidate]] = [[] for _ in sources]
        batches = self._batches(np.array(list(map(len, ids))), search)
        while batches:
            rows, length, room = batches.pop()
            filled = np.where(rows < 0, rows[0], rows)  # An empty row might never end.
            masks = None
            if constraints:
                required = [constraints.required[row][:length] for row in filled]
                masks = batching.pad(required, length).astype(bool), constraints.loaded
            costs = None
            if charges:
                costs = np.array([[*charges[row], *[0] * length][:length] for row in filled], "f4")
            inputs = padded[filled, :length], seeds[filled], masks, costs
            how = dataclasses.replace(search, max_length=room, patient=True)
            tokens, totals = jax.device_get(decode_batch(self.network, how, self.weights, *inputs))
            if costs is not None:  # They steer the search, and are no part of a score.
                totals = totals + _charged(tokens, inputs[0], costs)
            counts = np.maximum((tokens != marks.pad).sum(-1), 1)
            scores = totals / counts
            for i, row in enumerate(rows[rows >= 0]):
                found = (
                    Candidate(*codec.decode(own, sources[row]), score, marks.end in own, count)
                    for own, score, count in zip(
                        *(x[i].tolist() for x in (tokens, scores, counts)), strict=True
                    )
                    if score > IMPOSSIBLE / 1e4
                )
                results[row] = [candidate for candidate in found if candidate.words]
                # A search whose outputs all ended would have found the same with more room.
                if search.patient and room < limit and (tokens[i] != marks.end).all(-1).any():
                    batches.append((np.array([row]), limit, limit))
        return results
