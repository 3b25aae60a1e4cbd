"""The LoRA detector, weighted files and narrow kernels, on tiny random encoders."""

import shutil
from collections import Counter

import jax
import numpy as np
import pytest
from support import FIXTURES

import paraphrase_rl as prl
from paraphrase_rl import runs
from paraphrase_rl.configs import loading
from paraphrase_rl.models import precision
from paraphrase_rl.settings import Settings
from paraphrase_rl.text import batching


@pytest.mark.parametrize(("kind", "error"), [("bfloat16", 0.01), ("int8", 0.02)])
def test_a_narrow_product_is_near_and_each_row_is_its_own(kind, error):
    rng = np.random.default_rng(0)
    x, kernel = rng.standard_normal((5, 64), "f4"), rng.standard_normal((64, 9), "f4")
    x[0], x[1] = 0, 1000 * x[1]
    narrow, exact = precision.narrow(kernel, kind, True), x @ kernel
    found = precision.product(x, **narrow)
    assert (abs(found - exact).max(1) <= error * abs(exact).max(1)).all()
    np.testing.assert_allclose(precision.product(x[2:3], **narrow), found[2:3], rtol=1e-5)
    if kind == "bfloat16":
        gradient = jax.grad(lambda x: precision.product(x, **narrow).sum())(x)
        np.testing.assert_allclose(gradient[3], kernel.sum(1), atol=0.05)


def test_a_row_s_padding_depends_on_its_own_length_alone():
    batches = batching.separate_batches(np.array([3, 9, 4, 2, 1, 2]), (4, 2), [4, 16])
    assert [(rows.tolist(), length) for rows, length in batches] == [
        ([4, 3, 5, 0], 4), ([2, -1], 4), ([1, -1], 16),
    ]  # fmt: skip


def test_it_learns_stores_only_its_own_weights_and_notices_a_changed_base(cli, tmp_path):
    base = shutil.copytree(FIXTURES / "encoders" / "bert", tmp_path / "base")
    own = {"model.base": str(base), "data.train": "sample:train", "train.learning_rate": 0.01}
    own |= {"dtype": "bfloat16", "text.buckets": ()}
    run = prl.train("dpil:best,tiny", tmp_path / "run", overrides=own)
    scores = prl.evaluate(run, prl.read_pairs("sample:test"))
    assert scores["accuracy"] > scores["baselines"]["majority"]["accuracy"] + 5
    assert cli("export", "--model", run.workdir, "--out", tmp_path / "m").status == 0
    weights = runs.open_model(tmp_path / "m").params()[0]
    assert set(weights["bert"]["layer_0"]["query"]) == {"down", "up"}
    a, b = "How can I fix my tent?", "What isn't a tent?"
    pairs = [(a, b), (b, a), (a, "What is n't a tent ?"), (a * 9, b)]
    one, swapped, tokenised, long = prl.Detector.load(tmp_path / "m").predict(pairs)
    assert one.probabilities == swapped.probabilities == tokenised.probabilities
    assert long.truncated and "over 34 tokens" in long.reason and one.reason is None
    (narrow,) = prl.Detector.load(tmp_path / "m", precision="int8").predict(pairs[:1])
    assert 0 < abs(narrow.probabilities["P"] - one.probabilities["P"]) < 0.05
    (base / "model.safetensors").write_bytes((base / "model.safetensors").read_bytes()[:-1] + b"!")
    assert cli("detect", "--model", tmp_path / "m", a, b).refused("has changed")


def test_files_are_mixed_by_weight_and_none_repeats_a_held_out_pair(tmp_path):
    for name in "abv":
        rows = "".join(f"{name} {i}\tx\t{i % 2}\n" for i in range(40))
        (tmp_path / f"{name}.tsv").write_text(rows + "X\tV 3\t1\n" * (name == "b"))
    own = {"data.train": f"{tmp_path}/a.tsv", "data.more": f"{tmp_path}/b.tsv"}

    def mix(**more):
        flags = own | {f"data.{name}": value for name, value in more.items()}
        return runs.load_data(Settings.of(loading.load("qqp", flags)))

    data = mix(weights="2.5,0.25", valid=f"{tmp_path}/v.tsv")
    assert Counter(pair.first[0] for pair in data.train) == {"a": 100, "b": 10}
    data = mix(weights="3,1")
    assert {pair.first[0] for pair in data.valid} >= {"a", "b"}
    assert not set(data.valid) & set(data.train)
    with pytest.raises(prl.UserError, match="one for each of data.more"):
        mix(weights="1")
