"""The detectors' train step."""

import dataclasses
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax import Array

from paraphrase_rl.models import lora
from paraphrase_rl.training.state import Params, Scalars, TrainState


class Batch(NamedTuple):
    inputs: dict[str, Any]
    labels: Any  # [B]; -1 for a row of padding.


@dataclasses.dataclass(frozen=True)
class ClassifyStep:
    module: nn.Module
    label_smoothing: float = 0.0

    def __call__(
        self, state: TrainState, batch: Batch, key: Array, frozen: Params = None
    ) -> tuple[TrainState, Scalars]:
        real = batch.labels >= 0

        def loss_fn(params: Params) -> tuple[Array, Array]:
            weights = {"params": lora.overlay(frozen or {}, params)}
            logits: Any = self.module.apply(weights, batch.inputs, rngs={"dropout": key})
            targets = jax.nn.one_hot(batch.labels, logits.shape[-1])
            losses = optax.softmax_cross_entropy(
                logits, optax.smooth_labels(targets, self.label_smoothing)
            )
            # Over the whole batch, so that an epoch's few left-over pairs take a small step.
            return jnp.where(real, losses, 0.0).mean(), logits

        (loss, logits), grads = jax.value_and_grad(loss_fn, has_aux=True)(state.params)
        state, scalars = state.apply(loss, grads)
        accuracy = 100 * jnp.mean(logits.argmax(-1) == batch.labels, where=real)
        return state, {**scalars, "accuracy": accuracy}
