"""GradNorm (Chen et al., 2018) as a pure `init` and `update` pair."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

_SMALLEST_LOSS = 1e-3
_LOG_WEIGHT_RANGE = 10.0  # An objective without a gradient must not drive the others' weights to 0.


class GradNormState(NamedTuple):
    log_weights: Array  # [K]
    first_losses: Array  # [K]
    smoothed_losses: Array  # [K]
    steps: Array
    optimizer: optax.OptState

    @property
    def weights(self) -> Array:
        """Eq. 13's alphas [K]."""
        return jnp.exp(self.log_weights)


def training_rates(first_losses: Array, losses: Array) -> Array:
    """Each objective's share of its first loss that remains, relative to the mean share, [K]."""
    remaining = jnp.maximum(losses, _SMALLEST_LOSS) / jnp.maximum(first_losses, _SMALLEST_LOSS)
    return remaining / remaining.mean()


class GradNorm(NamedTuple):
    """Moves weights so that weighted gradient norms match, favouring objectives that lag."""

    asymmetry: float = 1.5
    learning_rate: float = 0.025
    smoothing: float = 0.98
    warmup_steps: int = 50  # The first loss is the mean over these steps: one batch is too noisy.

    def init(self, weights: Array) -> GradNormState:
        log_weights = jnp.log(weights)
        zeros = jnp.zeros_like(log_weights)
        optimizer = optax.adam(self.learning_rate).init(log_weights)
        return GradNormState(log_weights, zeros, zeros, jnp.int32(0), optimizer)

    def update(self, state: GradNormState, norms: Array, losses: Array) -> GradNormState:
        """One step, from unweighted gradient norms [K] and losses [K] that fall towards 0."""
        warming = state.steps < self.warmup_steps
        rate = jnp.where(warming, 1 / (state.steps + 1), 1 - self.smoothing)
        smoothed = state.smoothed_losses + rate * (losses - state.smoothed_losses)
        first = jnp.where(warming, smoothed, state.first_losses)
        target = (state.weights * norms).mean() * training_rates(first, smoothed) ** self.asymmetry
        gradient = jax.grad(lambda w: jnp.abs(jnp.exp(w) * norms - target).sum())(state.log_weights)
        change, optimizer = optax.adam(self.learning_rate).update(gradient, state.optimizer)
        log_weights = state.log_weights + change
        log_weights = jnp.maximum(log_weights, log_weights.max() - _LOG_WEIGHT_RANGE)
        log_weights = jax.nn.log_softmax(log_weights) + jnp.log(len(norms))
        return GradNormState(log_weights, first, smoothed, state.steps + 1, optimizer)
