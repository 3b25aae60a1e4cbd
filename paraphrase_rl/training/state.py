"""The train state, and the update that every task's step ends with."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from flax import struct
from jax import Array

from paraphrase_rl.settings import OptimizerSettings, PhaseSettings
from paraphrase_rl.training import compiling

Params = Any
Scalars = dict[str, Array]


class TrainState(struct.PyTreeNode):
    params: Params
    opt_state: optax.OptState
    skipped: Array  # Steps dropped because their loss or gradient was not finite.
    skipped_in_a_row: Array
    extra: Any  # A task's own state, such as GradNorm's.
    optimizer: optax.GradientTransformation = struct.field(pytree_node=False)

    @classmethod
    def create(
        cls, params: Params, optimizer: optax.GradientTransformation, extra: Any = None
    ) -> "TrainState":
        return cls(
            params,
            compiling.jit(optimizer.init)(params),
            jnp.int32(0),
            jnp.int32(0),
            extra,
            optimizer,
        )

    def apply(self, loss: Array, grads: Params, extra: Any = None) -> tuple["TrainState", Scalars]:
        """One optimiser step. If anything is not finite, only the counters change."""
        norm = optax.tree.norm(grads)
        finite = jnp.isfinite(loss) & jnp.isfinite(norm)
        for leaf in jax.tree.leaves(extra):
            finite &= jnp.isfinite(leaf).all()
        updates, opt_state = self.optimizer.update(grads, self.opt_state, self.params)
        params, opt_state, extra = optax.tree.where(
            finite,
            (optax.apply_updates(self.params, updates), opt_state, extra),
            (self.params, self.opt_state, self.extra),
        )
        state = self.replace(
            params=params,
            opt_state=opt_state,
            extra=extra,
            skipped=self.skipped + ~finite,
            skipped_in_a_row=jnp.where(finite, 0, self.skipped_in_a_row + 1),
        )
        return state, {"loss": loss, "grad_norm": norm}


def make_optimizer(
    settings: OptimizerSettings, phase: PhaseSettings, steps: int
) -> optax.GradientTransformation:
    """The optimiser of `config.optimizer`, at the learning rate of one phase."""
    rate: optax.ScalarOrSchedule = phase.learning_rate
    if phase.schedule == "linear":
        warmup = max(1, round(0.05 * steps))
        rise = optax.linear_schedule(phase.learning_rate / warmup, phase.learning_rate, warmup)
        fall = optax.linear_schedule(phase.learning_rate, 0.0, max(1, steps - warmup))
        rate = optax.join_schedules([rise, fall], [warmup])
    if settings.name == "sgd":
        inner = optax.sgd(rate)
    else:
        inner = optax.adamw(
            rate,
            settings.beta1,
            settings.beta2,
            weight_decay=settings.weight_decay,
            mask=lambda params: jax.tree.map(lambda p: p.ndim > 1, params),
        )
    return optax.chain(optax.clip_by_global_norm(settings.clip_norm), inner)
