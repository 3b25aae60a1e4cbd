"""The generator's two train steps: cross-entropy, and multi-objective RL (eq. 13).

An RL step has three parts: `rollout` draws samples, the host scores them, and `update` learns.
"""

import dataclasses
import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from paraphrase_rl.decoding import gumbel, sampling
from paraphrase_rl.generation.corpus import Batch
from paraphrase_rl.generation.policy import Network, Params, Policy, teach
from paraphrase_rl.objectives import likelihood, reinforce, shortlist
from paraphrase_rl.objectives.gradnorm import GradNorm, GradNormState
from paraphrase_rl.settings import RlSettings
from paraphrase_rl.training.state import Scalars, TrainState


class Frozen(NamedTuple):
    """The weights that an RL step reads and does not change."""

    base: Params = None
    reference: Params = None  # The trained parameters as RL began, if a reward needs them.


class Drawn(NamedTuple):
    """G is the number of rewards, or 1 where they share their N samples."""

    tokens: Any  # [B, G * N + 1, T]; the last is the greedy output.
    log_ratio: Any  # [B, G * N + 1]; see `Rollouts`.


class Scored(NamedTuple):
    batch: Batch
    tokens: Any  # As in `Drawn`.
    scores: Any  # [B, rewards, N + 1], the greedy output's last.


def _per_token(loss: Array, batch: Batch, pad: int) -> Array:
    return loss * (batch.source[:, 0] != pad).sum() / jnp.maximum((batch.target != pad).sum(), 1)


def _added(tree: Any, path: tuple[str, ...], part: Any) -> Any:
    """`tree` with `part` added to its subtree at `path`."""
    if not path:
        return jax.tree.map(operator.add, tree, part)
    return {**tree, path[0]: _added(tree[path[0]], path[1:], part)}


@dataclasses.dataclass(frozen=True)
class CrossEntropyStep:
    network: Network
    label_smoothing: float = 0.0
    sampled_words: int = 0

    def loss(self, params: Params, batch: Batch, key: Array, frozen: Params = None) -> Array:
        policy, target = self.network.read(frozen, params, batch.source, key), batch.target
        size, words = self.network.vocab_size, None
        if 0 < self.sampled_words < size:
            words = shortlist.draw(jax.random.fold_in(key, 1), target, size, self.sampled_words)
            target = words.renumber(target)
        distribution = policy.distribution(teach(policy, batch.target), shortlist=words)
        return likelihood.cross_entropy(
            distribution, batch.source, target, self.network.marks.pad, self.label_smoothing
        )

    def __call__(
        self, state: TrainState, batch: Batch, key: Array, frozen: Params = None
    ) -> tuple[TrainState, Scalars]:
        loss, grads = jax.value_and_grad(self.loss)(state.params, batch, key, frozen)
        state, scalars = state.apply(loss, grads)
        return state, {**scalars, "loss_per_token": _per_token(loss, batch, self.network.marks.pad)}


@dataclasses.dataclass(frozen=True)
class ReinforceStep:
    """One REINFORCE loss a reward, and cross-entropy unless the settings leave it out."""

    network: Network
    settings: RlSettings
    best: tuple[float, ...]  # Each reward's best value.
    max_length: int  # Of a sample.
    label_smoothing: float = 0.0

    @property
    def objectives(self) -> tuple[str, ...]:
        return ("ce",) * self.settings.cross_entropy + self.settings.rewards

    @property
    def gradnorm(self) -> GradNorm:
        return GradNorm(self.settings.gradnorm_asymmetry, self.settings.gradnorm_learning_rate)

    def init_weights(self) -> GradNormState:
        weights = self.settings.weights or (1.0,) * len(self.objectives)
        return self.gradnorm.init(jnp.array(weights, jnp.float32))

    def rollout(self, params: Params, batch: Batch, key: Array, frozen: Frozen) -> Drawn:
        """The samples and the greedy baseline, decoded side by side."""
        settings, marks = self.settings, self.network.marks
        dropout_key, sample_key = jax.random.split(key)
        policy = self.network.read(frozen.base, params, batch.source, dropout_key)
        compared = frozen.reference is not None

        def choose(state: Any, tokens: Array, position: Array) -> tuple[Array, Array, Any]:
            previous = sampling.previous_token(tokens, position, marks)
            distribution, state = policy.step(state, previous, position)
            explorers, last = distribution.at(slice(-1)), distribution.at(slice(-1, None))
            step_key = jax.random.fold_in(sample_key, position)
            explored = gumbel.explore(step_key, explorers, settings.temperature, settings.gumbel)
            words = jnp.concatenate([explored, last.most_likely()], 1)
            return (
                words,
                distribution.log_probs_of(words) if compared else jnp.zeros(words.shape),
                state,
            )

        count = (1 if settings.shared_samples else len(settings.rewards)) * settings.samples + 1
        length = min(batch.target.shape[1] + settings.extra_length, self.max_length)
        shape = len(batch.source), count, length
        tokens, log_ratio = sampling.unroll(choose, policy.start(count, length), shape, marks)
        if compared:
            first = self.network.read(frozen.base, frozen.reference, batch.source, dropout_key)
            distribution = first.distribution(first.force(tokens))
            log_ratio -= likelihood.token_log_probs(distribution, tokens, marks.pad).sum(-1)
        return Drawn(tokens, log_ratio)

    def losses(self, policy: Policy, layers: list[Params], scored: Scored) -> Array:
        """Eq. 13's terms [objectives]. Term i passes through `layers[i]`, as the shared layer."""
        batch, pad, count = scored.batch, self.network.marks.pad, self.settings.samples
        terms = []
        if self.settings.cross_entropy:
            distribution = policy.distribution(teach(policy, batch.target), layers[0])
            terms = [
                likelihood.cross_entropy(
                    distribution, batch.source, batch.target, pad, self.label_smoothing
                )
            ]
        samples = scored.tokens[:, :-1]
        readout = policy.force(samples)
        for i, layer in enumerate(layers[len(terms) :]):
            first = 0 if self.settings.shared_samples else i * count
            part = operator.itemgetter((slice(None), slice(first, first + count)))
            distribution = policy.distribution(jax.tree.map(part, readout), layer)
            log_probs = likelihood.token_log_probs(distribution, part(samples), pad)
            scores = scored.scores[:, i]
            gain = reinforce.advantages(scores[:, :-1], scores[:, -1], self.settings.baseline)
            loss = reinforce.surrogate(log_probs.sum(-1), gain)
            terms.append(likelihood.sentence_mean(loss, batch.source[:, 0] != pad))
        return jnp.stack(terms)

    def update(
        self, state: TrainState, scored: Scored, key: Array, frozen: Frozen
    ) -> tuple[TrainState, Scalars]:
        batch, path, weights = scored.batch, self.network.shared_layer, state.extra.weights
        dropout_key, pad = jax.random.split(key)[0], self.network.marks.pad

        def loss_fn(params: Params, layers: list[Params]) -> tuple[Array, Array]:
            policy = self.network.read(frozen.base, params, batch.source, dropout_key)
            terms = self.losses(policy, layers, scored)
            return weights @ terms, terms

        # With a copy of the shared layer for each objective, one backward pass gives both the total
        # gradient and each objective's own gradient there.
        copies = [functools.reduce(operator.getitem, path, state.params)] * len(weights)
        gradient = jax.value_and_grad(loss_fn, (0, 1), has_aux=True)
        (loss, terms), (grads, per_objective_grads) = gradient(state.params, copies)
        grads = _added(grads, path, jax.tree.map(lambda *parts: sum(parts), *per_objective_grads))
        norms = jnp.stack([optax.tree.norm(part) for part in per_objective_grads]) / weights

        means, real = jax.vmap(likelihood.sentence_mean, (1, None)), batch.source[:, 0] != pad
        sampled, greedy = (
            means(scored.scores[..., :-1].mean(-1), real),
            means(scored.scores[..., -1], real),
        )
        gradnorm_state = state.extra
        if self.settings.weighting == "gradnorm":
            # A REINFORCE loss is signed, so progress is the reward's distance from its best value.
            entropy = _per_token(terms[: int(self.settings.cross_entropy)], batch, pad)
            remaining = jnp.concatenate([entropy, jnp.array(self.best) - sampled])
            gradnorm_state = self.gradnorm.update(gradnorm_state, norms, remaining)
        state, scalars = state.apply(loss, grads, gradnorm_state)

        for group, values in (("loss", terms), ("weight", weights), ("grad_norm", norms)):
            scalars |= {f"{group}/{name}": values[i] for i, name in enumerate(self.objectives)}
        for group, values in (("reward", sampled), ("baseline", greedy)):
            scalars |= {
                f"{group}/{name}": values[i] for i, name in enumerate(self.settings.rewards)
            }
        return state, scalars

    def with_callback(self, score: Callable[[Any, Drawn], Any]) -> Callable[..., Any]:
        """The whole step as one function, with `score(rows, drawn)` as a host callback."""

        def step(state: TrainState, batch: Batch, key: Array, frozen: Frozen) -> Any:
            drawn = self.rollout(state.params, batch, key, frozen)
            shape = len(batch.rows), len(self.settings.rewards), self.settings.samples + 1
            scores = jax.pure_callback(
                score, jax.ShapeDtypeStruct(shape, jnp.float32), batch.rows, drawn
            )
            return self.update(state, Scored(batch, drawn.tokens, scores), key, frozen)

        return step
