import re

import pytest
from support import ROOT

from paraphrase_rl.configs import base, detectors, loading
from paraphrase_rl.errors import UserError


def test_the_defaults_are_the_papers():
    c = loading.load("quora:pnet_all")
    assert (c.text.vocab_size, c.text.max_length, c.train.batch_size, c.train.epochs) == (
        5000,
        20,
        64,
        10,
    )
    assert (c.model.layers, c.model.hidden_size, c.model.embedding_size, c.decode.beam_size) == (
        2,
        256,
        128,
        5,
    )
    assert (c.train.learning_rate, c.rl.learning_rate, c.optimizer.beta2, c.rl.temperature) == (
        1e-3,
        1e-4,
        0.98,
        0.3,
    )
    d = loading.load("dpil:gnmt3_nb")
    assert (d.optimizer.name, d.train.learning_rate, d.train.batch_size) == ("sgd", 1.0, 128)
    assert (d.model.layers, d.model.hidden_size, d.model.dropout, d.model.init_scale) == (
        5,
        128,
        0.2,
        0.1,
    )


def test_adam_changes_a_row_s_training_and_not_its_model():
    adam, sgd = loading.load("dpil:adam,gru_sl"), loading.load("dpil:gru_sl")
    assert (adam.optimizer.name, adam.train.learning_rate) == ("adam", 1e-3)
    assert adam.model == sgd.model and adam.train.batch_size == sgd.train.batch_size
    with pytest.raises(UserError, match="unknown variant 'adam'"):
        loading.load("dpil:compare,adam")


def test_every_variant_loads_names_no_file_and_takes_tiny_in_any_order():
    specs = [
        (name, variant) for name in ("quora", "twitter") for variant in base.GENERATOR_VARIANTS
    ]
    specs += [("quora", "best")]
    specs += [
        (n, v)
        for n in ("dpil", "qqp", "mrpc")
        for v in ("compare", "pretrained", *detectors.PAPER_ROWS)
    ]
    for name, variant in specs:
        config = loading.load(f"{name}:tiny,{variant}")
        assert config.to_dict() == loading.load(f"{name}:{variant},tiny").to_dict()
        assert config.train.steps > 0 and not config.data.train and not config.data.dir
    assert loading.load("quora:pnet,tiny").rl.rewards == ()


def test_overrides_take_the_field_s_type():
    texts = {"train.steps": "1e3", "rl.rewards": "rouge_ref,my.py:f", "rl.weights": "(1, 2, 0.5)",
             "model.copy": "False", "model.dropout": "0", "data.train": "12"}  # fmt: skip
    flat = loading.flatten(loading.load("quora", texts))
    assert [flat[name] for name in texts] == [
        1000,
        ("rouge_ref", "my.py:f"),
        (1, 2, 0.5),
        False,
        0.0,
        "12",
    ]


@pytest.mark.parametrize(
    ("spec", "overrides", "message"),
    [
        ("quorra", {}, "no config 'quorra'"),
        ("quora:pnett", {}, "unknown variant 'pnett'"),
        ("dpil:compare,gru_nb", {}, "different detectors"),
        ("quora", {"model.hiden_size": "3"}, "did you mean config.model.hidden_size"),
        ("quora", {"train.steps": "1.5"}, "whole number"),
        ("quora", {"train.batch_size": "0"}, "above 0"),
        ("quora", {"model.dropout": "1"}, "below 1"),
        ("quora", {"rl.weighting": "equal"}, "gradnorm, fixed"),
        ("quora", {"rl.weights": "1,1"}, "one for each reward"),
        ("dpil", {"data.folds": "5", "data.fold": "5"}, "below data.folds"),
    ],
)
def test_mistakes_are_named(spec, overrides, message):
    with pytest.raises(UserError, match=message):
        loading.load(spec, overrides)


def test_a_config_file(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from paraphrase_rl.configs import quora\n"
        "def get_config(variants=''):\n"
        "    config = quora.get_config(variants)\n"
        "    config.seed = 7\n"
        "    return config\n"
    )
    config = loading.load(f"{tmp_path / 'mine.py'}:seq2seq")
    assert config.seed == 7 and not config.model.copy


def test_every_field_is_documented():
    documented = set(re.findall(r"`([\w.]+)`", (ROOT / "docs" / "configs.md").read_text()))
    for spec in ("quora", "general", "dpil", "dpil:compare", "dpil:pretrained"):
        fields = {
            name
            for name in loading.flatten(loading.load(spec))
            if not {name, "." + name.split(".")[-1]} & documented
        }
        assert not fields
