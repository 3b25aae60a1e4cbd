"""Greedy decoding and sampling, for K sequences a source."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.objectives.likelihood import IMPOSSIBLE
from paraphrase_rl.text.marks import Marks

# (state, previous tokens [B, K], position) -> (log-probabilities [B, K, W], state).
# The state is any pytree.
StepFn = Callable[[Any, Array, Array], tuple[Array, Any]]
# (state, tokens so far [B, K, T], position) -> (tokens [B, K], log-probabilities [B, K], state).
ChooseFn = Callable[[Any, Array, Array], tuple[Array, Array, Any]]


Shape = tuple[int, int, int]  # B sources, K sequences each, of at most T tokens.


class Decoded(NamedTuple):
    tokens: Array  # [B, K, T]; each has its end mark, if there was room, and then padding.
    log_probs: Array  # [B, K], summed over the tokens and the end mark.


def previous_token(tokens: Array, position: Array, marks: Marks) -> Array:
    return jnp.where(position == 0, marks.start, tokens[..., position - 1])


def block_repeats(log_probs: Array, tokens: Array, position: Array, n: int) -> Array:
    """Forbids each word that would repeat an n-gram of tokens [B, K, T]. Copy ids count too."""
    if n == 0:
        return log_probs
    ends = jnp.arange(tokens.shape[-1])
    repeats = jnp.broadcast_to((ends >= n - 1) & (ends < position), tokens.shape)
    for back in range(1, n):
        repeats &= jnp.roll(tokens, back, -1) == tokens[..., position - back, None]
    banned = jnp.where(repeats, tokens, log_probs.shape[-1])
    return jnp.vectorize(
        lambda row, ids: row.at[ids].set(IMPOSSIBLE, mode="drop"), signature="(w),(t)->(w)"
    )(log_probs, banned)


def unroll(choose: ChooseFn, state: Any, shape: Shape, marks: Marks) -> Decoded:
    """Fills tokens of `shape` [B, K, T] from the left until every sequence has ended."""

    def unfinished(loop: Any) -> Array:
        position, _, done, _ = loop
        return (position < shape[-1]) & ~done.all()

    def advance(loop: Any) -> Any:
        position, (tokens, total), done, state = loop
        token, log_prob, state = choose(state, tokens, position)
        tokens = tokens.at[..., position].set(jnp.where(done, marks.pad, token))
        total += jnp.where(done, 0.0, log_prob)
        return position + 1, Decoded(tokens, total), done | (token == marks.end), state

    empty = Decoded(jnp.full(shape, marks.pad, jnp.int32), jnp.zeros(shape[:2]))
    first = (jnp.int32(0), empty, jnp.zeros(shape[:2], bool), state)
    return jax.lax.while_loop(unfinished, advance, first)[1]


def _decode(
    step: StepFn,
    state: Any,
    shape: Shape,
    marks: Marks,
    block_ngram: int,
    pick: Callable[[Array, Array], Array],
) -> Decoded:
    def choose(state: Any, tokens: Array, position: Array) -> tuple[Array, Array, Any]:
        log_probs, state = step(state, previous_token(tokens, position, marks), position)
        log_probs = block_repeats(log_probs, tokens, position, block_ngram)
        token = pick(log_probs, position)
        return token, jnp.take_along_axis(log_probs, token[..., None], -1)[..., 0], state

    return unroll(choose, state, shape, marks)


def greedy(step: StepFn, state: Any, shape: Shape, marks: Marks, block_ngram: int = 0) -> Decoded:
    return _decode(
        step, state, shape, marks, block_ngram, lambda log_probs, _: log_probs.argmax(-1)
    )


def sample(
    step: StepFn,
    state: Any,
    keys: Array,
    shape: Shape,
    marks: Marks,
    block_ngram: int = 0,
    temperature: float = 1.0,
) -> Decoded:
    """Ancestral sampling. With one key a source, keys [B], no row depends on its batch."""

    def pick(log_probs: Array, position: Array) -> Array:
        def row(key: Array, logits: Array) -> Array:
            return categorical(jax.random.fold_in(key, position), logits / temperature)

        return jax.vmap(row)(keys, log_probs)

    return _decode(step, state, shape, marks, block_ngram, pick)


def categorical(key: Array, logits: Array, block: int = 64) -> Array:
    """A draw [...] from softmax(logits [..., W]): first a block of words, then a word in it.

    `jax.random.categorical` alone would spend a random number on every word.
    """
    width = logits.shape[-1]
    padding = [(0, 0)] * (logits.ndim - 1) + [(0, -width % block)]
    weights = jnp.pad(jnp.exp(logits - logits.max(-1, keepdims=True)), padding)
    weights = weights.reshape(*logits.shape[:-1], -1, block)
    outer_key, inner_key = jax.random.split(key)
    outer = jax.random.categorical(outer_key, jnp.log(weights.sum(-1)))
    chosen = jnp.take_along_axis(weights, outer[..., None, None], -2)[..., 0, :]
    return outer * block + jax.random.categorical(inner_key, jnp.log(chosen))
