"""The networks against their equations in NumPy, and their gradients against finite differences."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads

from paraphrase_rl.generation.families.pointer.network import PointerNetwork
from paraphrase_rl.generation.policy import teach
from paraphrase_rl.models import cells
from paraphrase_rl.models.attention import Attention
from paraphrase_rl.models.gnmt import EncoderDecoderClassifier, uniform_init
from paraphrase_rl.models.pointer_generator import PointerGenerator
from paraphrase_rl.objectives import likelihood
from paraphrase_rl.text.vocabulary import BOS, EOL, EOS, PAD, UNK

KEY = jax.random.key(0)
V = 12


def randomised(params):
    rng = np.random.default_rng(0)
    return jax.tree.map(lambda p: rng.normal(0, 0.4, p.shape).astype(np.float32), params)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


def linear(p, *parts):
    return np.concatenate(parts) @ p["kernel"] + p.get("bias", 0)


def lstm(p, xs, state=None):
    h, c = state or (np.zeros(len(p["kernel"])),) * 2
    outputs = []
    for x in xs:
        i, f, g, o = np.split(linear(p["input"], x) + h @ p["kernel"], 4)
        c = sigmoid(f + 1) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        outputs.append(h)
    return np.array(outputs), (h, c)


def bilstm(p, xs):
    (forward, first), (backward, second) = lstm(p["forward"], xs), lstm(p["backward"], xs[::-1])
    return np.concatenate([forward, backward[::-1]], 1), first, second


def attention_weights(p, kind, query, values):
    keys = values @ p["key"]["kernel"]
    if kind == "scaled_luong":
        return softmax(p["gain"] * keys @ query)
    v = p["vector"] if kind == "additive" else p["gain"] * p["vector"] / np.linalg.norm(p["vector"])
    return softmax(np.tanh(linear(p["query"], query) + keys) @ v)


def word_distributions(model, p, source, target):
    """Eqs. 2-4 for one sentence, a word at a time."""

    def embed(i):
        return p["embedding"][i if i < V else UNK] * model.embedding_size**0.5

    values, states = np.array([embed(i) for i in source]), []
    for layer in range(2):
        if model.bidirectional:
            values, first, second = bilstm(p[f"encoder_{layer}"], values)
            states.append(tuple(map(np.concatenate, zip(first, second, strict=True))))
        else:
            values, state = lstm(p[f"encoder_{layer}"], values)
            states.append(state)
    for previous in [BOS, *target[:-1]]:
        before, s = states[1][0], embed(previous)
        for layer in range(2):
            (s,), states[layer] = lstm(p[f"decoder_{layer}"], [s], states[layer])
        query = s if model.query_state == "current" else before
        a = attention_weights(p["attention"], "additive", query, values)
        logits = linear(p["projection"], linear(p["output"], query, embed(previous), a @ values))
        logits[[PAD, BOS, EOL]] = -np.inf
        p_gen = sigmoid(linear(p["gate"], s, embed(previous), a @ values)) if model.pointer else 1
        probs = np.concatenate([p_gen * softmax(logits), np.zeros(6)])
        np.add.at(probs, source, (1 - p_gen) * a)
        yield probs


@pytest.mark.parametrize(
    "options", [{}, {"pointer": False}, {"bidirectional": False, "query_state": "previous"}]
)
def test_generator_follows_the_equations(options):
    model = PointerGenerator(V, 4, 6, 5, **options)
    params = randomised(PointerNetwork(model).init(KEY))
    source, target = [5, V, 7, 5], [7, V if model.pointer else 9, 5, EOS]

    @jax.jit
    def run(source, target):
        weights = jax.tree.map(jnp.asarray, params)
        policy = PointerNetwork(model).read(None, weights, source).for_search()
        forced = policy.distribution(teach(policy, target))
        _, state = policy.step(policy.start(1, 2), jnp.array([[BOS]]), 0)
        stepped, _ = policy.step(state, target[:, :1], 1)
        loss = likelihood.cross_entropy(forced, source, target, PAD)
        return forced.log_probs(), stepped.log_probs(), loss

    forced, stepped, loss = run(np.array([source + [PAD, PAD]]), np.array([target + [PAD]]))
    expected = np.array(list(word_distributions(model, params, source, target)))
    np.testing.assert_allclose(np.exp(forced[0, :4]), expected, atol=2e-6)
    np.testing.assert_allclose(np.exp(stepped[0, 0]), expected[1], atol=2e-6)
    assert loss == pytest.approx(-np.log(expected[range(4), target]).sum(), rel=1e-5)


@pytest.mark.parametrize("reverse", [False, True])
def test_lstm_backward_pass_matches_finite_differences(reverse):
    rng, mask = np.random.default_rng(0), np.array([[1, 1], [1, 1], [1, 0], [0, 0]], bool)
    with jax.enable_x64():
        arguments = [
            jnp.array(rng.normal(size=shape)) for shape in ((3, 12), (4, 2, 12), (2, 3), (2, 3))
        ]
        run = jax.jit(lambda kernel, x, h, c: cells.lstm_scan(reverse, kernel, x, mask, (h, c)))
        check_grads(run, arguments, 1, ["rev"])


def test_generator_gradient_matches_finite_differences():
    model = PointerGenerator(V, 4, 6, 5)
    params = randomised(PointerNetwork(model).init(KEY))
    source, target = np.array([[5, V, 7], [8, 9, 0]]), np.array([[V, 7, EOS], [10, EOS, 0]])

    @jax.jit
    @jax.value_and_grad
    def loss(params):
        policy = PointerNetwork(model).read(None, params, source)
        distribution = policy.distribution(teach(policy, target))
        return likelihood.cross_entropy(distribution, source, target, PAD)

    leaves, tree = jax.tree.flatten(params)
    for i, grad in enumerate(jax.tree.leaves(loss(params)[1])):
        norm = np.linalg.norm(grad)
        up, down = (
            loss(
                tree.unflatten(
                    [*leaves[:i], leaves[i] + h * np.asarray(grad) / norm, *leaves[i + 1 :]]
                )
            )[0]
            for h in (0.02, -0.02)
        )
        assert (up - down) / 0.04 == pytest.approx(norm, rel=0.02, abs=1e-4)


def test_gru_follows_the_equations():
    layer, x = cells.Recurrent(3, "gru"), np.random.default_rng(0).normal(size=(4, 1, 2))
    p = randomised(jax.eval_shape(layer.init, KEY, x))["params"]
    h = np.zeros(3)
    for step in x[:3, 0]:
        z = linear(p["input"], step)
        reset, update = np.split(sigmoid(z[:6] + h @ p["kernel"][:, :6] + 1), 2)
        h = update * h + (1 - update) * np.tanh(z[6:] + (reset * h) @ p["kernel"][:, 6:])
    (last,), _ = layer.apply({"params": p}, jnp.array(x), np.array([[1], [1], [1], [0]], bool))
    np.testing.assert_allclose(last[0], h, atol=1e-6)


@pytest.mark.parametrize("kind", ["scaled_luong", "normed_bahdanau"])
def test_gnmt_follows_the_equations(kind):
    model, inputs = (
        EncoderDecoderClassifier(V, 3, "gnmt", kind, 4, 5),
        {"ids": np.array([[2, 7, 4, 8, 3, 0]])},
    )
    p = randomised(jax.eval_shape(model.init, KEY, inputs))["params"]
    values, _, backward = bilstm(p["encoder_0"], p["embedding"]["embedding"][[2, 7, 4, 8, 3]])
    states = [backward]
    for i in (1, 2, 3):
        outputs, state = lstm(p[f"encoder_{i}"], values)
        values = outputs + (values if i > 1 else 0)
        states.append(state)
    (x,), _ = lstm(p["decoder_0"], p["start"], states[0])
    context = attention_weights(p["attention"], kind, x, values) @ values
    for i in (1, 2, 3):
        (y,), _ = lstm(p[f"decoder_{i}"], [np.concatenate([x, context])], states[i])
        x = y + (x if i > 1 else 0)
    actual = jax.jit(model.apply)({"params": p}, inputs)
    np.testing.assert_allclose(actual[0], linear(p["projection"], x), atol=1e-5)


@pytest.mark.parametrize(
    ("architecture", "layers", "kind"),
    [("gru", 2, "scaled_luong"), ("bilstm", 2, "normed_bahdanau"), ("gnmt", 3, "normed_bahdanau")],
)
def test_every_classifier_weight_gets_a_gradient(architecture, layers, kind):
    model, inputs = (
        EncoderDecoderClassifier(V, 2, architecture, kind, layers, 4),
        {"ids": np.array([[2, 7, 4, 8, 3]])},
    )
    params = randomised(jax.eval_shape(model.init, KEY, inputs))
    grads = jax.jit(jax.grad(lambda p: model.apply(p, inputs)[0, 0]))(params)
    assert "attention" in grads["params"]
    assert [path for path, g in jax.tree.leaves_with_path(grads) if not np.any(g)] == []


def test_uniform_init_spares_biases_and_gains():
    params = uniform_init(
        KEY, {"kernel": jnp.zeros(2000), "bias": jnp.zeros(3), "gain": jnp.ones(())}, 0.1
    )
    assert -0.1 <= params["kernel"].min() < -0.099 and 0.099 < params["kernel"].max() <= 0.1
    assert not params["bias"].any() and params["gain"] == 1


def test_attention_ignores_padding():
    module, values = Attention(3), jnp.ones((1, 4, 3))
    arguments = (values[:, :1], values, values, np.array([[True, True, False, False]]))
    (_, log_weights), _ = module.init_with_output(KEY, *arguments)
    np.testing.assert_allclose(np.exp(log_weights[0, 0]), [0.5, 0.5, 0, 0], atol=1e-6)
