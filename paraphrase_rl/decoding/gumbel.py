"""The exploring sampler of Liu et al., section 2.3."""

import jax
import jax.numpy as jnp
from jax import Array

from paraphrase_rl.decoding.sampling import categorical
from paraphrase_rl.objectives.likelihood import Distribution


def gumbel_noise(key: Array, shape: tuple[int, ...]) -> Array:
    """Eq. 5's eta = -log(-log u).

    A Threefry draw for every word of the vocabulary would cost more than the decoder on a CPU. So
    Threefry gives a number to each row and each column, and MurmurHash3's finaliser mixes the two.
    """
    row_key, column_key = jax.random.split(key)
    bits = jax.random.bits(row_key, (*shape[:-1], 1)) + jax.random.bits(column_key, shape[-1:])
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        bits = (bits ^ (bits >> shift)) * jnp.uint32(factor)
    uniform = ((bits >> 9).astype(jnp.int32).astype(jnp.float32) + 0.5) / 2**23
    return -jnp.log(-jnp.log(uniform))


def explore(
    key: Array, distribution: Distribution, temperature: float, noise: bool = True
) -> Array:
    """A word [B, ...], with the distribution over the vocabulary reshaped by eq. 5."""
    noise_key, gate_key, word_key, copy_key = jax.random.split(key, 4)
    logits = distribution.logits
    if noise:
        logits += gumbel_noise(noise_key, logits.shape)
    return distribution.emit(categorical(word_key, logits / temperature), gate_key, copy_key)
