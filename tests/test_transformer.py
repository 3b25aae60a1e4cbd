"""BART and T5: against `transformers`, and through every command."""

import dataclasses
import json
import os
import shutil
import subprocess

import jax
import numpy as np
import pytest
from support import GENERATORS, PEER, TRANSFORMER, assert_bitwise_equal, checkpoint, needs_peer

from paraphrase_rl import Paraphraser, runs
from paraphrase_rl.generation.policy import teach
from paraphrase_rl.generation.predictor import Predictor
from paraphrase_rl.generation.search import Room, Search, decode_batch
from paraphrase_rl.storage import store
from paraphrase_rl.text import style
from paraphrase_rl.training import writers

KINDS = ("bart", "t5", "flan-t5")
RECORDER = GENERATORS.parent / "make_generators.py"
QUESTION, OTHER = "How can I fix my tent?", "What is the best way to learn chess in a week or two?"


def assert_same_as_recorded(model, folder):
    predictor, expected = Predictor(runs.open_model(str(model))), np.load(folder / "expected.npz")
    network, weights = predictor.family.network, predictor.searcher("float32").weights
    source, outputs, marks = expected["source"], expected["outputs"][:, 1:], network.marks

    @jax.jit
    def logits(weights):
        policy = network.read(*weights, source)
        features = teach(policy, outputs).features
        return network.model.apply({"params": policy.weights}, features, method="logits")

    length = outputs.shape[1]
    np.testing.assert_allclose(logits(weights), expected["logits"][:, :length], atol=1e-3)
    how = Search("greedy", 1, length - 1, predictor.stored.config.decode.block_ngram)
    found = decode_batch(network, how, weights, source, np.zeros(len(source), np.uint32))
    assert found.tokens[:, 0].tolist() == outputs.tolist() and (outputs != marks.pad).sum() > 9


@pytest.mark.parametrize("kind", KINDS)
def test_logits_and_greedy_output_match_transformers(kind):
    assert_same_as_recorded(GENERATORS / kind, GENERATORS / kind)


@needs_peer
@pytest.mark.usefixtures("hub_access")
@pytest.mark.parametrize("name", os.environ.get("GENERATORS", "google/flan-t5-small").split())
def test_a_hub_model_matches_transformers(name, tmp_path):
    subprocess.run([PEER, RECORDER, tmp_path, name], check=True)
    assert_same_as_recorded(name, tmp_path)


@pytest.mark.parametrize("kind", ["bart", "flan-t5"])
@pytest.mark.parametrize(
    "how", [Search("beam", 4, 9, 0), Search("beam", 4, 9, 2, 1.0, 0.7), Search("sample", 4, 9, 0)]
)
def test_the_cache_gives_each_sequence_the_likelihood_that_forcing_does(kind, how):
    predictor = Predictor(runs.open_model(GENERATORS / kind))
    network, weights = predictor.family.network, predictor.searcher("float32").weights
    source = np.load(GENERATORS / kind / "expected.npz")["source"]
    tokens, totals = decode_batch(network, how, weights, source, np.arange(3, dtype=np.uint32))

    @jax.jit
    def forced(weights):
        policy = network.read(*weights, source)
        return policy.distribution(policy.force(tokens)).log_probs_of(tokens)

    expected = np.where(tokens != network.marks.pad, forced(weights), 0).sum(-1)
    np.testing.assert_allclose(totals, expected, atol=1e-3)
    assert len({tuple(row) for row in tokens[0].tolist()}) > 1


@pytest.mark.parametrize("method", ["beam", "sample"])
def test_an_output_that_outgrows_a_short_source_s_room_is_searched_again(method):
    predictor = Predictor(runs.open_model(GENERATORS / "bart"))
    sources, how = [predictor.read(text) for text in ("Hi", OTHER)], Search(method, 2, 24, 0)
    whole, staged = (
        dataclasses.replace(predictor.searcher("float32"), room=Room(2, short))
        for short in ((), (6,))
    )
    expected = [[(own.text, own.length) for own in beam] for beam in whole(sources, how)]
    assert max(length for _, length in expected[0]) > 10
    assert [[(own.text, own.length) for own in beam] for beam in staged(sources, how)] == expected
    hasty = staged(sources[:1], dataclasses.replace(how, patient=False))[0]
    assert max(own.length for own in hasty) == 10


def test_lora_learns_and_its_checkpoints_hold_no_base(transformer):
    log = writers.read_log(transformer)
    losses = [entry["loss_per_token"] for entry in log if "loss_per_token" in entry]
    assert losses[-1] < 0.8 * losses[0]
    weights = [value for name, value in log[-2].items() if name.startswith("weight/")]
    assert sum(weights) == pytest.approx(4, abs=1e-3) and len(set(weights)) == 4
    trained = [name for name in checkpoint(transformer) if name.startswith("params")]
    others = [name for name in trained if not name.endswith(("down", "up"))]
    assert len(trained) > 40 and len(others) == 2 and all("norm" in name for name in others)
    base = json.loads((transformer / "model.json").read_text())["base"]
    assert base["name"] == str(GENERATORS / "bart") and len(base["sha256"]) > 60


def test_full_training_moves_every_weight_of_t5(cli, tmp_path):
    flags = f"--config.model.base={GENERATORS / 'flan-t5'}", "--config.model.lora_rank=0"
    short = "--config.train.steps=3", "--config.rl.steps=2"
    assert cli("train", *TRANSFORMER, *flags, *short, "--workdir", tmp_path).status == 0
    before = Predictor(runs.open_model(GENERATORS / "flan-t5")).searcher("float32").weights[1]
    moved = jax.tree.map(
        lambda a, b: (a != b).any(), before, store.Stored.open(tmp_path).params()[0]
    )
    assert all(jax.tree.leaves(moved))


@pytest.mark.parametrize("lost", [("rl/66",), ("rl", "train/60")])
def test_either_phase_resumes_bit_for_bit(cli, transformer, tmp_path, lost):
    run = shutil.copytree(transformer, tmp_path / "run")
    for name in lost:
        shutil.rmtree(run / "checkpoints" / name)
    assert "resuming" in cli("train", *TRANSFORMER, "--workdir", run).err
    assert_bitwise_equal(checkpoint(run), checkpoint(transformer))


@pytest.mark.parametrize("decode", ["beam", "greedy", "sample"])
def test_an_answer_does_not_depend_on_its_batch(transformer, decode):
    model = Paraphraser.load(transformer)
    alone, together = (
        model.paraphrase(texts, 2, decode=decode)[0].paraphrases
        for texts in ([QUESTION], [QUESTION, OTHER])
    )
    assert [p.text for p in alone] == [p.text for p in together] != []


def test_a_long_input_is_declined_by_every_decoder(transformer):
    for decode in ("guarded", "greedy"):
        (answer,) = Paraphraser.load(transformer).paraphrase([OTHER * 5], decode=decode)
        assert answer.truncated and not answer.paraphrases and "over 48 tokens" in answer.reason


def test_the_guards_explain_themselves(cli, transformer):
    command = ("generate", "--model", transformer, "--json", "Pay 731 euros to Zoltan.")
    record = cli(*command, "--explain").json
    assert not record["paraphrases"] and cli(*command).json["rejected"] == []
    assert record["rejected"] and all(
        own["reason"] in record["reason"] for own in record["rejected"]
    )


def test_the_prompt_is_what_the_model_reads(cli):
    command = ("generate", "--model", GENERATORS / "t5", "--decode=greedy", "--json")
    prompted = cli(*command, "--prompt=Say it again: {}", QUESTION).json["paraphrases"]
    assert prompted == cli(*command, f"Say it again: {QUESTION}").json["paraphrases"]
    assert prompted != cli(*command, QUESTION).json["paraphrases"]
    assert cli(*command, "--prompt=Say it again", QUESTION).refused("one {}")
    assert cli("generate", "--model=english-generator", "--prompt={}", "x").refused("BART and T5")


def test_evaluate_takes_a_run_and_an_untuned_model(cli, transformer):
    flags = "--data=sample:valid", "--no-meteor", "--json"
    tuned, untuned = (
        cli("evaluate", "--model", model, *flags).json
        for model in (transformer, GENERATORS / "bart")
    )
    assert tuned["rouge1"] > 2 * untuned["rouge1"] and untuned["sources_seen"] is None
    assert tuned["baselines"]["copy"] == untuned["baselines"]["copy"]


def test_a_study_and_its_report(cli, tmp_path):
    flags = "--config.study.variants=no_rl,fixed_weights", "--config.train.steps=4", "--no-meteor"
    table = cli("study", *TRANSFORMER, *flags, "--workdir", tmp_path / "study").out
    assert "no_rl" in table and "fixed_weights" in table
    (run,) = (tmp_path / "study" / "fixed_weights").glob("seed*")
    assert cli("report", run, "--out", tmp_path / "page.html").status == 0
    assert "Attention" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("layout", [(), ("--format=huggingface",)])
def test_an_export_answers_like_its_run(cli, transformer, tmp_path, layout):
    assert cli("export", "--model", transformer, *layout, "--out", tmp_path / "m").status == 0
    ours, theirs = (
        Paraphraser.load(model).paraphrase([QUESTION, OTHER], decode="greedy")
        for model in (transformer, tmp_path / "m")
    )
    for a, b in zip(ours, theirs, strict=True):
        assert a.paraphrases[0].text == b.paraphrases[0].text
        assert a.paraphrases[0].score == pytest.approx(b.paraphrases[0].score, abs=1e-4)


@needs_peer
@pytest.mark.usefixtures("hub_access")
@pytest.mark.parametrize("model", os.environ.get("EXPORTS", "general-generator").split())
def test_other_engines_take_an_export(cli, model, tmp_path):
    out = tmp_path / "m"
    assert cli("export", "--model", model, "--format=huggingface", "--out", out).status == 0
    subprocess.run([PEER, RECORDER, tmp_path, out], check=True)
    theirs = json.loads((tmp_path / "expected.json").read_text())
    ours = Paraphraser.load(model, detector="none").paraphrase(theirs, decode="greedy")
    assert {answer.source: answer.paraphrases[0].text for answer in ours} == theirs
    converter = PEER.with_name("ct2-transformers-converter")
    subprocess.run([converter, "--model", out, "--output_dir", tmp_path / "ct2"], check=True)


def test_only_a_transformer_exports_for_hugging_face(cli, tmp_path):
    flags = "--format=huggingface", "--out", tmp_path / "m"
    assert cli("export", "--model=english-generator", *flags).refused("only a BART or T5")


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("what's my rating", "What is my score?", "what is my score"),
        ("STOP THE TRAIN!", "Halt the train.", "HALT THE TRAIN."),
        ("Thanks a lot! 🙏", "many thanks \ufffd", "Many thanks! 🙏"),
        ("I’m in the US", "I'm in the U.S.", "I’m in the U.S."),
    ],
)
def test_output_takes_the_input_s_typing_habits(source, output, expected):
    assert style.imitate(source, output) == expected
