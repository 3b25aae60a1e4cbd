"""Batched beam search."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.decoding.sampling import Decoded, Shape, StepFn, block_repeats, previous_token
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE
from paraphrase_rl.text.marks import Marks


class _Search(NamedTuple):
    position: Array
    state: Any
    alive: Decoded
    finished: Decoded
    scores: Array  # [B, K], the finished sequences' length-normalised scores, best first.
    done: Array  # [B]


def select(tree: Any, beams: Array) -> Any:
    """The rows beams [B, K] of each array [B, N, ...]."""
    return jax.tree.map(lambda x: jax.vmap(lambda row, i: row[i])(x, beams), tree)


def top_k(x: Array, k: int, block: int = 64) -> tuple[Array, Array]:
    """`lax.top_k` of x [N, W], searching only the k blocks with the largest maxima and the
    remainder, which must hold the answer. Maxima vectorise on a CPU, and selection does not."""
    if x.shape[1] <= 4 * k * block:
        return jax.lax.top_k(x, k)
    whole = x.shape[1] // block * block
    _, chosen = jax.lax.top_k(x[:, :whole].reshape(len(x), -1, block).max(-1), k)
    ids = (chosen[..., None] * block + jnp.arange(block)).reshape(len(x), -1)
    ids = jnp.concatenate([ids, jnp.tile(jnp.arange(whole, x.shape[1]), (len(x), 1))], 1)
    values, places = jax.lax.top_k(select(x, ids), k)
    return values, select(ids, places)


def beam_search(
    step: StepFn,
    state: Any,
    shape: Shape,
    marks: Marks,
    block_ngram: int = 0,
    length_power: float = 1.0,
    sibling_penalty: float = 0.0,
    reorder: Callable[[Any, Array], Any] = select,
) -> Decoded:
    """The K best sequences by log-probability / length ** length_power, best first.

    `reorder(state, parents [B, K])` gives the state of the beams that go on from those parents.

    A source is done once its K finished sequences all outscore its best open one, whatever else is
    in the batch. Slots that no sequence fills have an impossible log-probability. `sibling_penalty`
    charges the r-th best continuation of a beam r times that amount when choosing, which spreads
    the search (Li, Monroe and Jurafsky, 2016).
    """
    batch, width, length = shape

    def advance(search: _Search) -> _Search:
        position, alive = search.position, search.alive
        log_probs, state = step(
            search.state, previous_token(alive.tokens, position, marks), position
        )
        log_probs = block_repeats(log_probs, alive.tokens, position, block_ngram)

        # At most one continuation of a beam ends, so K + 1 of each leave K to go on with.
        fanout = min(width + 1, log_probs.shape[-1])
        best, words = top_k(log_probs.reshape(batch * width, -1), fanout)
        totals = (alive.log_probs.reshape(-1, 1) + best).reshape(batch, -1)
        words = words.reshape(batch, -1)
        tokens = jnp.repeat(alive.tokens, fanout, 1).at[..., position].set(words)
        candidates = Decoded(tokens, totals)

        ends = (words == marks.end) | (position == length - 1)
        divisor = (position + 1.0) ** length_power
        admitted = ends & (totals > IMPOSSIBLE / 2) & ~search.done[:, None]
        pool = jax.tree.map(lambda *x: jnp.concatenate(x, 1), search.finished, candidates)
        pool_scores = [search.scores, jnp.where(admitted, totals / divisor, IMPOSSIBLE)]
        scores, kept = jax.lax.top_k(jnp.concatenate(pool_scores, 1), width)

        open_totals = jnp.where(ends, IMPOSSIBLE, totals)
        ranks = jnp.tile(jnp.arange(fanout), width)
        _, chosen = jax.lax.top_k(open_totals - sibling_penalty * ranks, width)
        alive = select(Decoded(tokens, open_totals), chosen)
        best_open = alive.log_probs.max(1)
        done = search.done | (best_open / divisor < scores[:, -1]) | (best_open < IMPOSSIBLE / 2)
        state = reorder(state, chosen // fanout)
        return _Search(position + 1, state, alive, select(pool, kept), scores, done)

    tokens = jnp.full(shape, marks.pad, jnp.int32)
    nothing = jnp.full((batch, width), IMPOSSIBLE, jnp.float32)
    first = _Search(
        position=jnp.int32(0),
        state=state,
        alive=Decoded(tokens, nothing.at[:, 0].set(0.0)),
        finished=Decoded(tokens, nothing),
        scores=nothing,
        done=jnp.zeros(batch, bool),
    )
    last = jax.lax.while_loop(lambda s: (s.position < length) & ~s.done.all(), advance, first)
    return last.finished
