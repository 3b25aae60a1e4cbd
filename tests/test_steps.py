"""The generator's train steps, against gradients taken the slow, plain way."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from paraphrase_rl.configs import loading
from paraphrase_rl.generation.policy import Policy, init_params
from paraphrase_rl.generation.steps import Batch, CrossEntropyStep, ReinforceStep
from paraphrase_rl.models.pointer_generator import PointerGenerator
from paraphrase_rl.objectives import likelihood
from paraphrase_rl.text.vocabulary import EOS, PAD, UNK
from paraphrase_rl.training.state import TrainState

KEY = jax.random.key(0)
MODEL = PointerGenerator(7, 4, 4, 4, layers=1)
BATCH = Batch(np.array([[5, 7], [6, 0]]), np.array([[7, 6, EOS], [5, EOS, 0]]), np.arange(2))


@pytest.fixture(scope="module")
def params():
    return init_params(MODEL, KEY)


def settings(**fields):
    return loading.load("quora", {f"rl.{name}": value for name, value in fields.items()}).rl


def toy_rewards(rows, samples, greedy):
    """Objective i pays for each use of the id 5 + i."""
    both = np.concatenate([samples, np.repeat(greedy[:, None, None], samples.shape[1], 1)], 2)
    return (both == 5 + np.arange(samples.shape[1])[:, None, None]).mean(-1).astype(np.float32)


@jax.jit
def log_prob(params, source, tokens):
    mixture = Policy.read(MODEL, params, source).predict(tokens)
    return likelihood.token_log_probs(mixture, tokens).sum(1)


def test_one_backward_pass_gives_each_objective_s_norm_and_the_total_gradient(params):
    seen = []

    def spy(*arrays):
        seen.append([np.array(x) for x in arrays])
        return toy_rewards(*seen[-1])

    step = ReinforceStep(MODEL, settings(weights=(1.5, 0.5, 1.2, 0.8)), spy)
    state, scalars = jax.jit(step)(
        TrainState.create(params, optax.sgd(1.0), step.init_weights()), BATCH, KEY
    )
    jax.block_until_ready(state)
    ((_, samples, _),), scores = seen, toy_rewards(*seen[0])
    gradient = jax.jit(
        jax.grad(lambda p, tokens, gain: -(gain * log_prob(p, BATCH.source, tokens)).mean())
    )
    grads = [gradient(params, np.pad(BATCH.target, [(0, 0), (0, 2)]), np.ones(2, np.float32))]
    grads += [
        gradient(params, samples[:, i, 0], scores[:, i, 0] - scores[:, i, 1]) for i in range(3)
    ]
    norms = [float(optax.tree.norm(grad["projection"])) for grad in grads]
    assert np.count_nonzero(norms) >= 3
    for name, norm in zip(("ce", *step.settings.rewards), norms, strict=True):
        assert scalars[f"grad_norm/{name}"] == pytest.approx(norm, rel=1e-4, abs=1e-7)
    expected = jax.tree.map(
        lambda p, *g: p - np.tensordot(step.settings.weights, g, 1), params, *grads
    )
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), state.params, expected)
    assert not np.allclose(state.extra.weights, step.settings.weights)


def test_sampled_gradient_matches_the_enumerated_expectation(params):
    """With the noise off and temperature 1, eq. 8 is unbiased."""
    rl = settings(rewards=("rouge_ref",), gumbel=False, temperature=1.0, samples=20000,
                  extra_length=0, weighting="fixed", weights=(1e-9, 1.0))  # fmt: skip
    step, batch = (
        ReinforceStep(MODEL, rl, toy_rewards),
        Batch(BATCH.source[:1], np.array([[5, EOS]]), np.arange(1)),
    )
    state, _ = jax.jit(step)(
        TrainState.create(params, optax.sgd(1.0), step.init_weights()), batch, KEY
    )
    words = (UNK, 5, 6, 7)
    outputs = np.array([(EOS, PAD), *itertools.product(words, (*words, EOS))])
    sources = np.repeat(batch.source, len(outputs), 0)
    assert np.exp(log_prob(params, sources, outputs)).sum() == pytest.approx(1, abs=1e-5)
    exact = jax.jit(
        jax.grad(lambda p: jnp.exp(log_prob(p, sources, outputs)) @ (outputs == 5).mean(1))
    )(params)
    error = jax.tree.map(lambda new, old, true: new - old - true, state.params, params, exact)
    assert optax.tree.norm(error) < 0.06 * optax.tree.norm(exact)
    np.testing.assert_allclose(state.extra.weights, rl.weights, rtol=1e-5)


def test_the_control_takes_a_plain_cross_entropy_step(params):
    control = ReinforceStep(MODEL, loading.load("quora:no_reward", {}).rl, toy_rewards)
    state = TrainState.create(params, optax.sgd(1.0), control.init_weights())
    ours, scalars = jax.jit(control)(state, BATCH, KEY)
    plain, _ = jax.jit(CrossEntropyStep(MODEL))(state.replace(extra=None), BATCH, KEY)
    assert scalars["grad_norm/rouge_ref"] > 0.01
    jax.tree.map(
        lambda a, b: np.testing.assert_allclose(a, b, atol=1e-6), ours.params, plain.params
    )


def test_a_step_favours_the_sample_with_the_positive_advantage(params):
    step = ReinforceStep(MODEL, settings(rewards=("rouge_ref",), samples=2), toy_rewards)
    batch, samples = Batch(*(x[:1] for x in BATCH)), np.array([[[[5, 6, EOS], [7, EOS, PAD]]]])

    def loss(p):
        policy, scores = Policy.read(MODEL, p, batch.source), jnp.array([[[1.0, -1.0, 0.0]]])
        return step.losses(policy, [p["projection"]] * 2, batch, samples, scores)[1]

    updated = jax.tree.map(lambda p, g: p - 0.01 * g, params, jax.jit(jax.grad(loss))(params))
    before, after = (
        log_prob(p, np.repeat(batch.source, 2, 0), samples[0, 0]) for p in (params, updated)
    )
    assert after[0] > before[0] and after[1] < before[1]


def test_a_step_that_is_not_finite_changes_only_the_counters(params):
    state = TrainState.create(params, optax.adam(0.1))
    apply = jax.jit(lambda state, loss, grads: state.apply(loss, grads)[0])
    nans = jax.tree.map(lambda p: np.full_like(p, np.nan), params)
    skipped = apply(apply(state, np.inf, params), 1.0, nans)
    jax.tree.map(
        np.testing.assert_array_equal,
        (skipped.params, skipped.opt_state),
        (params, state.opt_state),
    )
    assert (skipped.skipped, skipped.skipped_in_a_row) == (2, 2)
    recovered = apply(skipped, 1.0, params)
    assert (recovered.skipped, recovered.skipped_in_a_row) == (2, 0)


def test_bfloat16_keeps_weights_and_losses_in_float32(params):
    step = jax.jit(CrossEntropyStep(MODEL.clone(dtype=jnp.bfloat16)))
    arguments = TrainState.create(params, optax.sgd(0.1)), BATCH, KEY
    state, scalars = step(*arguments)
    assert "bf16" in step.lower(*arguments).as_text()
    assert {leaf.dtype.name for leaf in jax.tree.leaves((state.params, scalars))} == {"float32"}
    assert scalars["loss"] == pytest.approx(-float(log_prob(params, *BATCH[:2]).mean()), rel=0.03)
