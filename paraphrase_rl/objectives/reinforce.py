"""REINFORCE with the self-critical baseline."""

import jax
from jax import Array


def advantages(rewards: Array, greedy_rewards: Array, baseline: str = "greedy") -> Array:
    """Rewards [B, N] of N samples a sentence, less their baseline.

    `greedy` is eq. 8's b, the reward [B] of the greedy output. `leave_one_out` is the mean reward
    of the sentence's other samples. `best` is no baseline: it gives 1 to the best sample and 0 to
    the others, which makes the loss cross-entropy on the best of N.
    """
    if baseline == "greedy":
        return rewards - greedy_rewards[:, None]
    if baseline == "best":
        return jax.nn.one_hot(rewards.argmax(1), rewards.shape[1])
    return rewards - (rewards.sum(1, keepdims=True) - rewards) / (rewards.shape[1] - 1)


def surrogate(log_probs: Array, advantages: Array) -> Array:
    """A loss [B] whose gradient is eq. 8, from samples' log-probabilities and advantages [B, N]."""
    return -(jax.lax.stop_gradient(advantages) * log_probs).mean(1)
