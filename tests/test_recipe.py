"""What `quora:best` can add to the paper's recipe."""

import shutil

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import DETECTOR, FIXTURES, GENERATOR, checkpoint, host_rewards

from paraphrase_rl import Paraphraser, runs
from paraphrase_rl.configs import loading
from paraphrase_rl.data_prep.augment import augment
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.generation.corpus import Batch
from paraphrase_rl.generation.families.pointer import embeddings
from paraphrase_rl.generation.families.pointer.network import PointerNetwork
from paraphrase_rl.generation.steps import CrossEntropyStep
from paraphrase_rl.generation.trainer import Trainer
from paraphrase_rl.models.pointer_generator import PointerGenerator
from paraphrase_rl.objectives import rewards, shortlist
from paraphrase_rl.pretrained import encoders, hub
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage import store
from paraphrase_rl.text import subwords
from paraphrase_rl.text.vocabulary import EOS, RESERVED, UNK, Vocabulary


def pairs(text):
    return [Pair(*pair) for pair in text.split()]


def test_added_pairs_are_new_and_never_held_out():
    train, held = pairs("ab bc xy"), [Pair("C?", "A?"), Pair("q", "p")]
    assert augment(train, held) == train
    assert augment(train, held, more=pairs("ab pq zz cd")) == pairs("ab bc xy cd")
    assert augment(train, held, reverse=True) == pairs("ab bc xy ba cb yx")
    implied = augment(train, held, more=pairs("cd"), implied=9)
    assert sorted(implied) == sorted(pairs("ab bc xy cd ba cb dc ad da bd db"))


def test_an_implied_target_is_the_most_typical_one():
    sentences = ["zip zap", "odd words here", "learn chess fast", "learn chess", "learn chess well"]
    chain = [Pair(*pair) for pair in zip(sentences, sentences[1:], strict=False)]
    added = augment(chain, [], implied=1)[len(chain) :]
    assert len(added) == len(sentences) and added[0].first.startswith("learn")
    assert dict(pair[:2] for pair in added)["zip zap"] == "learn chess"


def test_raw_pairs_take_on_a_tokenised_corpus_s_habits(tmp_path):
    own = [f"why do n't -lrb- {i} -rrb- go\twhy not {i}" for i in range(60)]
    (tmp_path / "train.tsv").write_text("\n".join(["source\ttarget", *own]))
    (tmp_path / "more.tsv").write_text("source\ttarget\nWhy don't (we) go?\tWhy not?\n")
    paths = {"data.dir": str(tmp_path), "data.more": str(tmp_path / "more.tsv")}
    config = Settings.of(loading.load("quora:tiny", paths))
    corpus = Trainer(config, runs.load_data(config)).corpus
    assert corpus.sources[-1].words == "why do n't -lrb- we -rrb- go".split()


def test_a_run_s_added_pairs_can_be_audited(cli, tmp_path):
    more = ("--config.data.implied=2", "--config.data.reverse=true", "--config.rl.rewards=")
    assert cli("train", *GENERATOR, *more, "--workdir", tmp_path).status == 0
    before, after = (
        cli("audit", train, "sample:test", "--json").json
        for train in ("sample:train", tmp_path / "train_pairs.json.gz")
    )
    assert after["train_pairs"] > before["train_pairs"] and after["pairs_seen"] == 0


def test_subwords_spell_any_word_of_a_known_script():
    text = "மொழி மொழிகள் மொழியை பழம் பழங்கள் walking talking walked".split()
    vocabulary = subwords.learn([text] * 3, 70, 2)
    assert len(vocabulary) == 70 and vocabulary.words == subwords.learn([text] * 3, 70, 2).words
    new = ["பழமொழிகள்", "talked"]
    pieces = vocabulary.split(new)
    assert 2 < len(pieces) < len("".join(new)) and UNK not in vocabulary.encode(pieces)
    assert vocabulary.decode(vocabulary.encode(pieces)) == new
    foreign = vocabulary.split(["walk漢字"])
    copyable = vocabulary.unknown(foreign)
    assert vocabulary.decode(vocabulary.encode(foreign, copyable), copyable) == ["walk漢字"]
    assert Vocabulary(["a"]).split(["ab"]) == ["ab"]


def test_a_subword_generator_keeps_names_and_counts_pieces(cli, tmp_path):
    flags = ("--config.text.subwords=true", "--config.text.vocab_size=300", "--config.rl.rewards=")
    length = "--config.text.max_length=24"
    assert cli("train", *GENERATOR, *flags, length, "--workdir", tmp_path).status == 0
    short, long = Paraphraser.load(tmp_path).paraphrase(
        ["How do I get better at chess?", "How is " + "xq" * 20 + "?"], keep=["chess"]
    )
    assert "chess" in short.paraphrases[0].text and long.truncated and not long.paraphrases


def test_pretrained_vectors_keep_their_geometry():
    name = str(FIXTURES / "encoders" / "bert")
    known = hub.load_tokenizer(encoders.load(name).tokenizer).get_vocab()
    words = sorted(filter(str.isalpha, known))[:12]
    vocabulary = Vocabulary([*words, f"{words[0]} {words[0]}"])  # The same mean piece as words[0].
    rng = np.random.default_rng(0)
    table, kernel = rng.normal(size=(len(vocabulary), 4)), rng.normal(size=(3, len(vocabulary)))
    new = embeddings.initialise(
        {"embedding": table, "projection": {"kernel": kernel}}, name, vocabulary
    )
    first = len(RESERVED)
    for old, own in ((table, new["embedding"]), (kernel.T, new["projection"]["kernel"].T)):
        assert own[-1] == pytest.approx(own[first], abs=1e-4)
        assert own[first:].std() == pytest.approx(old.std()) and (own[:first] == old[:first]).all()


def test_a_sum_of_rewards_is_one_objective():
    name, other = "rouge_ref+0.25*rouge_ori", "ngram_ref+0.5*mine"
    host = host_rewards([name, other], "a c", "a b", mine=rewards.Reward(len, 3))
    rollouts = host.rollouts(np.array([0]), np.array([[5, 6]]))
    assert host.score(name, rollouts) == pytest.approx([1 - 0.25 * 0.5])
    assert (host.rewards[name].best, host.rewards[other].best) == (1, 2.5)


def test_averaging_takes_regular_checkpoints_only(cli, tmp_path):
    saves = ("--config.checkpoint.every=60", "--config.checkpoint.average=3")
    command = ("train", *DETECTOR, *saves, "--config.checkpoint.keep=1", "--workdir", tmp_path)
    assert cli(*command).status == 0
    kept = [checkpoint(tmp_path, step)["params:embedding"] for step in (120, 180, 200)]
    saved = tmp_path / "checkpoints" / "train"
    shutil.copytree(saved / "120", saved / "190")  # As an interruption would leave.
    assert cli(*command).status == 0
    params, step = store.read_weights(tmp_path / store.WEIGHTS)
    assert step == 200 and (params["embedding"] == np.mean(kept, 0)).all()
    assert (params["embedding"] != kept[-1]).any()


def test_the_sampled_softmax_estimates_the_full_one():
    model, key = PointerNetwork(PointerGenerator(200, 4, 4, 4, layers=1)), jax.random.key(0)
    params = model.init(key)
    params["projection"]["bias"] = -jnp.arange(200) / 100
    batch = Batch(np.array([[150, 200, 77]]), np.array([[200, 150, 199, 6, EOS, 0]]), None)
    full = jax.jit(CrossEntropyStep(model).loss)(params, batch, key)
    sampled = jax.jit(jax.vmap(CrossEntropyStep(model, 0, 30).loss, (None, None, 0)))
    losses = sampled(params, batch, jax.random.split(key, 200))
    assert losses.std() > 0.05 and abs(losses.mean() - full) < 0.05
    crowded = shortlist.draw(key, jnp.arange(100, 140), 200, 30)
    assert crowded.words.tolist() == [*range(5), *range(100, 140)]
