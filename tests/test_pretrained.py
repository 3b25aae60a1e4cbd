import os
import shutil
import subprocess

import jax
import numpy as np
import pytest
import tokenizers
from support import FIXTURES, GENERATORS, PEER, needs_peer

from paraphrase_rl import Detector, UserError
from paraphrase_rl.generation.families.pointer import embeddings
from paraphrase_rl.models.bert import Bert
from paraphrase_rl.pretrained import encoders, hub
from paraphrase_rl.text.vocabulary import Vocabulary
from paraphrase_rl.training import writers

ENCODERS = FIXTURES / "encoders"


def assert_same_states(name, folder):
    encoder, expected = encoders.load(str(name)), np.load(folder / "states.npz")
    mask = expected["ids"] != 1
    inputs = encoder.words[expected["ids"]], expected["segments"], mask
    states = jax.jit(Bert(encoder.shape).apply)({"params": encoder.params}, *inputs)
    np.testing.assert_allclose(np.asarray(states)[mask], expected["states"][mask], atol=1e-4)


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "distilbert"])
def test_hidden_states_match_transformers(kind):
    assert_same_states(ENCODERS / kind, ENCODERS / kind)


@needs_peer
@pytest.mark.usefixtures("hub_access")
@pytest.mark.parametrize(
    "name", os.environ.get("ENCODERS", "cross-encoder/ms-marco-MiniLM-L6-v2").split()
)
def test_a_hub_model_matches_transformers(name, tmp_path):
    subprocess.run([PEER, FIXTURES / "make_encoders.py", tmp_path, name], check=True)
    assert_same_states(name, tmp_path)


def test_fine_tuning_gives_a_symmetric_model_that_stands_alone(cli, tmp_path):
    encoder = shutil.copytree(ENCODERS / "bert", tmp_path / "encoder")
    flags = (
        f"--config.model.encoder={encoder}",
        "--config.data.train=sample:train",
        "--config.train.learning_rate=0.01",
    )
    result = cli("train", "--config=mrpc:pretrained,tiny", *flags, "--workdir", tmp_path / "w")
    assert result.status == 0, result.err
    assert writers.read_log(tmp_path / "w")[-1]["loss"] < 0.66  # It starts at log 2.
    shutil.rmtree(encoder)
    assert cli("export", "--model", tmp_path / "w", "--out", tmp_path / "m").status == 0
    a, b = "How can I fix my tent?", "What is the best tent?"
    one, other, long = Detector.load(tmp_path / "m").predict([(a, b), (b, a), (a * 9, b)])
    assert one.probabilities == other.probabilities != long.probabilities
    assert long.truncated and not one.truncated


def test_pickled_weights_are_refused(tmp_path):
    folder = shutil.copytree(ENCODERS / "bert", tmp_path / "m")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(UserError, match="lacks model.safetensors"):
        encoders.load(str(folder))


def test_score_offers_bertscore(cli, tmp_path):
    for name, text in (("out", "how can i fix\n"), ("in", "what is the best\n")):
        (tmp_path / name).write_text(text)
    files = (
        f"--hypotheses={tmp_path / 'out'}",
        f"--references={tmp_path / 'out'}",
        f"--sources={tmp_path / 'in'}",
    )
    scores = cli("score", *files, "--bertscore", ENCODERS / "bert", "--no-meteor", "--json").json
    assert scores["bertscore"] == pytest.approx(100) and scores["bert_ibleu"] > 0
    assert (
        scores["baselines"]["copy"]["bertscore"] < 99.9
        and scores["baselines"]["copy"]["bert_ibleu"] == 0
    )


def test_a_long_pair_is_cut_without_keeping_the_rest():
    predictor, joined = Detector.load(FIXTURES / "format-1" / "pretrained")._router.named, []
    real = predictor.family._joiner.tokenizer

    class Watched:
        encode, num_special_tokens_to_add = real.encode, real.num_special_tokens_to_add

        def post_process(self, *sides):
            joined.append(real.post_process(*sides))
            return joined[-1]

    predictor.family._joiner.tokenizer = Watched()
    assert predictor.probabilities([("how can i " * 300, "what is the " * 300)])[1].all()
    assert len(joined[0].overflowing) <= 3


def test_a_mark_in_a_user_s_text_is_text_under_a_unigram_tokenizer():
    pieces = [("<pad>", 0), ("</s>", 0), ("<unk>", 0), *((c, -5) for c in "▁</>spad")]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(pieces, 2))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.add_special_tokens(["<pad>", "</s>"])
    found = hub.load_tokenizer(tokenizer.to_str()).encode("a</s> <pad>").tokens
    assert found == list("▁a</s>▁<pad>")


def test_word_vectors_are_those_of_words_after_a_space(monkeypatch):
    text, asked = (GENERATORS / "bart" / "tokenizer.json").read_text("utf-8"), []

    class Table:
        def __getitem__(self, ids):
            asked.append(hub.load_tokenizer(text).decode(ids))
            return np.ones((len(ids), 2))

    monkeypatch.setattr(
        encoders, "load", lambda *_, **__: encoders.Encoder(None, None, Table(), text)
    )
    embeddings._components("roberta", Vocabulary(["tent", " ing"]))
    assert asked == [" tent", "ing"]
