"""Decoders on a Markov chain, whose best paths and frequencies can be enumerated."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from paraphrase_rl.decoding import beam, gumbel, reranking, sampling
from paraphrase_rl.objectives.likelihood import IMPOSSIBLE
from paraphrase_rl.objectives.mixture import Mixture
from paraphrase_rl.text.vocabulary import BOS, EOS, MARKS

WORDS = (5, 6, 7)
KEY = jax.random.key(0)


def chain(seed):
    """Log-probabilities [word before last, last word, next word]: the state matters."""
    table = np.full((8, 8, 8), IMPOSSIBLE, np.float32)
    table[..., [EOS, *WORDS]] = np.log(np.random.default_rng(seed).dirichlet(np.ones(4), (8, 8)))
    return table


def problem(tables, width, length):
    """A decoder's first four arguments."""
    rows, stacked = jnp.arange(len(tables))[:, None], jnp.array(np.stack(tables))

    def step(before, last, position):
        return stacked[rows, before, last], last

    shape = len(tables), width, length
    return step, jnp.zeros(shape[:2], jnp.int32), shape, MARKS


def enumerate_paths(table, length):
    paths = [(*p, EOS) for n in range(length) for p in itertools.product(WORDS, repeat=n)]
    paths += itertools.product(WORDS, repeat=length)
    return {p: sum(table[k] for k in zip((0, BOS, *p), (BOS, *p), p, strict=False)) for p in paths}


def unpadded(tokens):
    return [tuple(int(t) for t in row if t) for row in np.asarray(tokens)]


@pytest.mark.parametrize("power", [0.0, 1.0])
def test_a_wide_beam_equals_exhaustive_search(power):
    tables = [chain(seed) for seed in range(4)]
    found = beam.beam_search(*problem(tables, 121, 4), length_power=power)
    for i, table in enumerate(tables):
        paths = enumerate_paths(table, 4)
        best = sorted(paths, key=lambda p: -paths[p] / len(p) ** power)
        assert unpadded(found.tokens[i])[:10] == best[:10]
        np.testing.assert_allclose(
            found.log_probs[i, :10], [paths[p] for p in best[:10]], rtol=1e-5
        )


def test_blockwise_top_k_is_top_k():
    x = jnp.array(np.random.default_rng(0).normal(size=(20, 2001)))
    x = x.at[0, -6:].add(9)
    jax.tree.map(np.testing.assert_array_equal, beam.top_k(x, 6), tuple(jax.lax.top_k(x, 6)))


def test_beam_finds_what_greedy_misses():
    table = np.full((8, 8, 8), IMPOSSIBLE, np.float32)
    table[0, BOS, [5, 6]] = np.log([0.6, 0.4])
    table[BOS, 5, [EOS, 6, 7]] = np.log([0.4, 0.3, 0.3])
    table[BOS, 6, EOS] = table[5, :, EOS] = 0
    assert unpadded(sampling.greedy(*problem([table], 1, 4)).tokens[0]) == [(5, EOS)]
    found = beam.beam_search(*problem([table], 2, 4), length_power=0)
    assert unpadded(found.tokens[0]) == [(6, EOS), (5, EOS)]


def test_a_narrow_beam_does_not_depend_on_its_batch():
    tables = [chain(seed) for seed in range(6)]
    together = beam.beam_search(*problem(tables, 2, 9))
    for i in (0, 3, 5):
        alone = beam.beam_search(*problem([tables[i]], 2, 9))
        np.testing.assert_array_equal(alone.tokens[0], together.tokens[i])


@pytest.mark.parametrize("decoder", [sampling.greedy, beam.beam_search])
def test_repeats_are_blocked_and_decoding_ends(decoder):
    table = np.full((8, 8, 8), IMPOSSIBLE, np.float32)  # Prefers 7 5 7 5 ..., where 7 is a copy id.
    table[:, [BOS, 5], 7] = table[:, 7, 5] = -0.01
    table[:, [5, 7], EOS] = -9
    assert unpadded(decoder(*problem([table], 1, 12)).tokens[0]) == [(7, 5) * 6]
    assert unpadded(decoder(*problem([table], 1, 12), 3).tokens[0]) == [(7, 5, 7, 5, EOS)]


def test_samples_have_the_chain_s_frequencies():
    table, count = chain(1), 20000
    step, state, *rest = problem([table], count, 2)
    drawn = unpadded(sampling.sample(step, state, KEY[None], *rest).tokens[0])
    for path, log_prob in enumerate_paths(table, 2).items():
        assert drawn.count(path) / count == pytest.approx(np.exp(log_prob), abs=0.012)


def test_categorical_spans_blocks():
    probs = np.random.default_rng(0).dirichlet(np.full(150, 5.0))
    drawn = sampling.categorical(KEY, jnp.tile(jnp.log(probs), (30000, 1)))
    assert stats.chisquare(np.bincount(drawn, minlength=150), 30000 * probs).pvalue > 0.001


def test_gumbel_noise_is_gumbel_and_uncorrelated():
    noise = np.asarray(gumbel.gumbel_noise(KEY, (400, 500)))
    assert stats.kstest(noise.ravel(), "gumbel_r").pvalue > 0.001
    for matrix in (noise, noise.T):
        assert np.abs(np.triu(np.corrcoef(matrix), 1)).max() < 0.3


@pytest.mark.parametrize(
    ("temperature", "noise"), [(1.0, False), (0.01, True), (0.3, True), (3.0, True)]
)
def test_exploring_has_the_frequencies_of_equations_4_and_5(temperature, noise):
    logits, count = np.log([0.6, 0.3, 0.1]), 40000
    parts = logits, np.log([0.25, 0.75]), np.log(0.8 / 0.2)
    mixture = Mixture(*(jnp.array([[x] * count]) for x in parts), jnp.array([[1, 3]]))
    drawn = gumbel.explore(KEY, mixture, temperature, noise)[0]
    shaped = np.exp(logits)  # Near temperature 0, eq. 5 samples the plain softmax.
    if temperature > 0.1 and noise:
        noisy = (logits + np.random.default_rng(0).gumbel(size=(count, 3))) / temperature
        shaped = (np.exp(noisy) / np.exp(noisy).sum(1, keepdims=True)).mean(0)
    expected = 0.8 * np.append(shaped, 0) + 0.2 * np.array([0, 0.25, 0, 0.75])
    np.testing.assert_allclose(np.bincount(drawn) / count, expected, atol=0.012)


def test_what_reranking_measures():
    source, close, free, odd = (s.split() for s in ("a b c d e", "a b c d f", "e c a g h", "x y z"))
    candidates = [close, free, odd]
    assert reranking.consensus(candidates, [close, odd]) == pytest.approx([0.5, 0.2 / 3, 0.5])
    assert reranking.closeness(candidates, source) == pytest.approx(
        [(3 / 4 + 2 / 3 + 1 / 2) / 3, 0, 0]
    )
    only_e_matters = reranking.fidelity(candidates, source, lambda word: float(word == "e"))
    assert only_e_matters.tolist() == [0.5, 1, 0.5]
