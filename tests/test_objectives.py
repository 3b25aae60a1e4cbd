import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score import rouge_scorer

from paraphrase_rl.objectives import gradnorm, likelihood, reinforce, rewards
from paraphrase_rl.objectives.mixture import Mixture
from paraphrase_rl.text import batching, tokens
from paraphrase_rl.text.vocabulary import PAD, UNK, Vocabulary

SENTENCE = st.lists(st.integers(5, 10), max_size=8)


@given(st.lists(st.tuples(SENTENCE, SENTENCE), min_size=1, max_size=4), st.sampled_from([1, 2, 3]))
def test_rouge_on_ids_equals_rouge_score(pairs, n):
    scorer = rouge_scorer.RougeScorer([f"rouge{n}"])
    expected = [
        scorer.score(*(" ".join(map(str, s)) for s in (b, a)))[f"rouge{n}"] for a, b in pairs
    ]
    ids = batching.pad([a for a, _ in pairs], 8), batching.pad([b for _, b in pairs], 9)
    np.testing.assert_allclose(rewards.rouge(*ids, n), [s.fmeasure for s in expected])
    np.testing.assert_allclose(rewards.rouge(*ids, n, recall=True), [s.recall for s in expected])


def test_rewards_on_tamil_and_on_unknown_words():
    words = tokens.tokenize("தமிழ் மொழி")
    ids = np.array([Vocabulary(words).encode(words)])
    rollouts = rewards.Rollouts(ids, ids, ids, np.zeros((7, 2)), list)
    assert ids.shape == (1, 2)
    assert [f(rollouts)[0] for f in (rewards.rouge_ref, rewards.rouge_ori, rewards.sem_ori)] == [
        1,
        -1,
        1,
    ]
    assert rewards.rouge(np.array([[UNK, 5]]), np.array([[UNK, 5]]))[0] == 0.5


def test_greedy_matching_follows_equation_11():
    vectors = np.zeros((8, 2))
    vectors[5:] = [[1, 0], [0.6, 0.8], [0, 1]]
    # Ids 8 and 9 are copied unknown words: 8 matches itself, and 9 nothing.
    a, b = np.array([[5, 8, 9, 0], [0, 0, 0, 0]]), np.array([[6, 7, 8], [5, 0, 0]])
    expected = ((0.6 + 1 + 0) / 3 + (0.6 + 0 + 1) / 3) / 2
    np.testing.assert_allclose(rewards.greedy_matching(a, b, vectors), [expected, 0])


@pytest.mark.parametrize("gate", [100.0, -100.0])
def test_saturated_gate_and_empty_row_keep_the_loss_finite(gate):
    source, target = jnp.array([[5, 8], [0, 0]]), jnp.array([[8, 6, 3], [0, 0, 0]])

    def loss(parts, rows=2):
        mixture = Mixture(*(x[:rows] for x in parts), source[:rows])
        return likelihood.cross_entropy(mixture, source[:rows], target[:rows], PAD)

    parts = jnp.zeros((2, 3, 8)), jnp.full((2, 3, 2), np.log(0.5)), jnp.full((2, 3), gate)
    value, grads = jax.jit(jax.value_and_grad(loss))(parts)
    assert value == pytest.approx((100 if gate > 0 else 200) + np.log(2 * 8 * 8), rel=1e-5)
    assert all(np.isfinite(g).all() and not g[1].any() for g in grads)
    assert value == pytest.approx(loss(parts, 1))


def test_most_likely_is_the_argmax_of_the_whole_mixture():
    rng = np.random.default_rng(0)
    attention = np.log(rng.dirichlet(np.ones(4), (50, 3)))
    parts = (
        rng.normal(0, 2, (50, 3, 9)),
        attention,
        rng.normal(size=(50, 3)),
        rng.integers(5, 13, (50, 4)),
    )
    mixture = Mixture(*map(jnp.array, parts))
    logits = jnp.pad(
        mixture.logits, [(0, 0), (0, 0), (0, 4)], constant_values=likelihood.IMPOSSIBLE
    )
    expected = jax.jit(Mixture.log_probs)(mixture._replace(logits=logits)).argmax(-1)
    np.testing.assert_array_equal(jax.jit(Mixture.most_likely)(mixture), expected)


def test_label_smoothing_mixes_in_the_uniform_target():
    logits = jnp.log(jnp.array([[[0.1, 0.2, 0.3, 0.4]]]))
    mixture = Mixture(logits, jnp.zeros((1, 1, 1)), jnp.full((1, 1), 50.0), jnp.array([[2]]))
    expected = -0.9 * np.log(0.4) - 0.1 * float(logits.mean())
    assert likelihood.cross_entropy(
        mixture, mixture.source, jnp.array([[3]]), PAD, 0.1
    ) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("baseline", ["greedy", "leave_one_out"])
def test_expected_reinforce_gradient_is_the_gradient_of_expected_reward(baseline):
    theta, reward = jnp.array([0.3, -0.5, 1.0]), jnp.array([0.9, 0.1, 0.4])
    pairs = jnp.array(list(itertools.product(range(3), repeat=2)))
    chance = jax.nn.softmax(theta)[pairs].prod(1)

    def expected_loss(theta):
        gain = reinforce.advantages(reward[pairs], jnp.full(9, 0.4), baseline)
        return chance @ reinforce.surrogate(jax.nn.log_softmax(theta)[pairs], gain)

    exact = jax.grad(lambda theta: -jax.nn.softmax(theta) @ reward)(theta)
    np.testing.assert_allclose(jax.grad(expected_loss)(theta), exact, atol=1e-6)


def test_the_best_of_many_samples_is_the_only_one_learned():
    gain = reinforce.advantages(jnp.array([[0.2, 0.9, 0.4]]), jnp.ones(1), "best")
    assert gain.tolist() == [[0, 1, 0]]


def test_novelty_saturates_and_pays_half_for_padding():
    source = "Please don't send the report to my manager today."
    outputs = [
        "please do not send the report to my manager today",
        "Please don't mail the report to my boss today.",
        "Please don't mail this summary to my boss today.",
        "Today manager my to report the send don't please.",
        "Please don't send the report to my manager today, I ask you once more, will you not, sir?",
    ]
    rollouts = rewards.Rollouts(*[None] * 5, lambda: [(text, source, "") for text in outputs])
    np.testing.assert_allclose(rewards.novelty(rollouts, 0.4), [0, 0.5, 1, 1, 9 / 19 / 2 / 0.4])


def balance(norms, losses, method=gradnorm.GradNorm()):  # noqa: B008
    def step(state, loss):
        state = method.update(state, jnp.array(norms), loss)
        return state, state.weights

    return np.asarray(jax.lax.scan(step, method.init(jnp.ones(len(norms))), jnp.array(losses))[1])


@pytest.mark.parametrize("norms", [(1000.0, 1, 1, 1), (1.0, 0, 0, 0)])
@pytest.mark.parametrize("first", [1.0, 0.0, -2.0])
def test_gradnorm_weights_stay_positive_and_sum_to_four(norms, first):
    weights = balance(norms, [[first, 1, 1, 1]] * 60 + [[1.0] * 4] * 140)
    assert np.isfinite(weights).all() and (weights > 0).all()
    np.testing.assert_allclose(weights.sum(1), 4, rtol=1e-5)
    assert weights[50, 0] < 0.5


def test_gradnorm_settles_at_its_target():
    np.testing.assert_allclose(
        balance((4.0, 1.0), [[1.0, 1.0]] * 400)[-100:].mean(0), [0.4, 1.6], rtol=0.1
    )
    lagging = balance((1.0, 1.0), [[1.0, 1.0]] * 50 + [[1.0, 0.8]] * 500)[-100:].mean(0)
    assert lagging[0] > 1.1 > 0.9 > lagging[1]


def test_training_rates_are_relative():
    np.testing.assert_allclose(
        gradnorm.training_rates(jnp.array([10, 1.0]), jnp.array([5, 0.5])), [1, 1]
    )
