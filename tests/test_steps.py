"""The generator's train steps, against gradients taken the slow, plain way."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from paraphrase_rl.configs import loading
from paraphrase_rl.generation.corpus import Batch
from paraphrase_rl.generation.families.pointer.network import PointerNetwork
from paraphrase_rl.generation.policy import teach
from paraphrase_rl.generation.steps import CrossEntropyStep, Frozen, ReinforceStep, Scored
from paraphrase_rl.models.pointer_generator import PointerGenerator
from paraphrase_rl.objectives import likelihood
from paraphrase_rl.settings import Settings
from paraphrase_rl.text.vocabulary import EOS, PAD, UNK
from paraphrase_rl.training.state import TrainState

KEY = jax.random.key(0)
MODEL = PointerNetwork(PointerGenerator(7, 4, 4, 4, layers=1))
BATCH = Batch(np.array([[5, 7], [6, 0]]), np.array([[7, 6, EOS], [5, EOS, 0]]), np.arange(2))


@pytest.fixture(scope="module")
def params():
    return MODEL.init(KEY)


def reinforce_step(config="quora", **fields):
    flags = {f"rl.{name}": value for name, value in fields.items()}
    rl = Settings.of(loading.load(config, flags)).rl
    return ReinforceStep(MODEL, rl, (1.0,) * len(rl.rewards), 20)


def learn(step, state, batch):
    """One step in which objective i pays for each use of the id 5 + i: its state and scalars, its
    samples [B, rewards, N, T], and their scores."""
    tokens = np.asarray(jax.jit(step.rollout)(state.params, batch, KEY, Frozen()).tokens)
    count = len(step.settings.rewards)
    samples = tokens[:, :-1].reshape(len(tokens), count, step.settings.samples, -1)
    both = np.concatenate([samples, np.repeat(tokens[:, None, -1:], count, 1)], 2)
    scores = (both == 5 + np.arange(count)[:, None, None]).mean(-1).astype(np.float32)
    learned = jax.jit(step.update)(state, Scored(batch, tokens, scores), KEY, Frozen())
    return *learned, samples, scores


@jax.jit
def log_prob(params, source, tokens):
    policy = MODEL.read(None, params, source)
    mixture = policy.distribution(teach(policy, tokens))
    return likelihood.token_log_probs(mixture, tokens, PAD).sum(1)


def test_one_backward_pass_gives_each_objective_s_norm_and_the_total_gradient(params):
    step = reinforce_step(weights=(1.5, 0.5, 1.2, 0.8))
    state, scalars, samples, scores = learn(
        step, TrainState.create(params, optax.sgd(1.0), step.init_weights()), BATCH
    )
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
    step = reinforce_step(rewards=("rouge_ref",), gumbel=False, temperature=1.0, samples=20000,
                          extra_length=0, weighting="fixed", weights=(1e-9, 1.0))  # fmt: skip
    batch = Batch(BATCH.source[:1], np.array([[5, EOS]]), np.arange(1))
    state = learn(step, TrainState.create(params, optax.sgd(1.0), step.init_weights()), batch)[0]
    words = (UNK, 5, 6, 7)
    outputs = np.array([(EOS, PAD), *itertools.product(words, (*words, EOS))])
    sources = np.repeat(batch.source, len(outputs), 0)
    assert np.exp(log_prob(params, sources, outputs)).sum() == pytest.approx(1, abs=1e-5)
    exact = jax.jit(
        jax.grad(lambda p: jnp.exp(log_prob(p, sources, outputs)) @ (outputs == 5).mean(1))
    )(params)
    error = jax.tree.map(lambda new, old, true: new - old - true, state.params, params, exact)
    assert optax.tree.norm(error) < 0.06 * optax.tree.norm(exact)
    np.testing.assert_allclose(state.extra.weights, step.settings.weights, rtol=1e-5)


def test_the_control_takes_a_plain_cross_entropy_step(params):
    control = reinforce_step("quora:no_reward")
    state = TrainState.create(params, optax.sgd(1.0), control.init_weights())
    ours, scalars, *_ = learn(control, state, BATCH)
    plain, _ = jax.jit(CrossEntropyStep(MODEL))(state.replace(extra=None), BATCH, KEY)
    assert scalars["grad_norm/rouge_ref"] > 0.01
    jax.tree.map(
        lambda a, b: np.testing.assert_allclose(a, b, atol=1e-6), ours.params, plain.params
    )


def test_a_step_favours_the_sample_with_the_positive_advantage(params):
    step = reinforce_step(rewards=("rouge_ref",), samples=2)
    batch, samples = Batch(*(x[:1] for x in BATCH)), np.array([[[[5, 6, EOS], [7, EOS, PAD]]]])

    def loss(p):
        scored = Scored(batch, samples[0][:, [0, 1, 0]], jnp.array([[[1.0, -1.0, 0.0]]]))
        return step.losses(MODEL.read(None, p, batch.source), [p["projection"]] * 2, scored)[1]

    updated = jax.tree.map(lambda p, g: p - 0.01 * g, params, jax.jit(jax.grad(loss))(params))
    before, after = (
        log_prob(p, np.repeat(batch.source, 2, 0), samples[0, 0]) for p in (params, updated)
    )
    assert after[0] > before[0] and after[1] < before[1]


def test_the_log_ratio_compares_a_sample_s_likelihood_under_two_models(params):
    step = reinforce_step(rewards=("kl",), samples=3, gumbel=False, temperature=1.0)
    first = jax.tree.map(lambda p: p / 2, params)
    tokens, ratios = jax.jit(step.rollout)(params, BATCH, KEY, Frozen(None, first))
    rows = np.repeat(BATCH.source, 4, 0), tokens.reshape(8, -1)
    expected = log_prob(params, *rows) - log_prob(first, *rows)
    assert np.abs(expected).max() > 0.05
    np.testing.assert_allclose(ratios.ravel(), expected, atol=1e-5)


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
    step = jax.jit(CrossEntropyStep(PointerNetwork(MODEL.model.clone(dtype=jnp.bfloat16))))
    arguments = TrainState.create(params, optax.sgd(0.1)), BATCH, KEY
    state, scalars = step(*arguments)
    assert "bf16" in step.lower(*arguments).as_text()
    assert {leaf.dtype.name for leaf in jax.tree.leaves((state.params, scalars))} == {"float32"}
    assert scalars["loss"] == pytest.approx(-float(log_prob(params, *BATCH[:2]).mean()), rel=0.03)
