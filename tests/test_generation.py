"""The generator through its commands and its API."""

import csv
import dataclasses
import io
import json

import numpy as np
import pytest
from support import GENERATOR, assert_bitwise_equal, checkpoint, host_rewards

from paraphrase_rl import Paraphraser, UserError, runs
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.generation import evaluation, scoring
from paraphrase_rl.generation.predictor import Options, Predictor
from paraphrase_rl.generation.steps import Drawn
from paraphrase_rl.objectives.rewards import Reward
from paraphrase_rl.storage import store
from paraphrase_rl.text import tokens
from paraphrase_rl.training import writers

QUESTION = "How can I improve my English?"
LONG = "How can I " + "really " * 20 + "improve?"


def test_training_learns_and_logs(generator):
    log = writers.read_log(generator)
    losses = [entry["loss_per_token"] for entry in log if "loss_per_token" in entry]
    assert losses[-1] < losses[0] / 3
    rl, valid = log[-2:]
    rewards = ("rouge_ref", "rouge_ori", "sem_ori")
    assert {
        f"{group}/{name}" for group in ("loss", "reward", "weight", "grad_norm") for name in rewards
    } < set(rl)
    assert sum(rl[f"weight/{name}"] for name in ("ce", *rewards)) == pytest.approx(4, abs=1e-3)
    assert (valid["step"], valid["phase"], len(valid["samples"])) == (224, "rl", 5)
    assert any(
        b"train/weight/ce" in path.read_bytes() for path in (generator / "tensorboard").iterdir()
    )
    meta = json.loads((generator / "model.json").read_text())
    assert (
        meta["format_version"] == 2 and meta["versions"]["jax"] and meta["data"]["train"]["sha256"]
    )


def test_evaluate(cli, generator):
    scores = cli("evaluate", "--model", generator, "--json", "--no-meteor").json
    assert set(scoring.METRICS) < set(scores) and scores["rouge1"] > 35
    assert scores["signature"]["decode"] == "beam" and scores["sources_seen"] < 5
    assert scores["baselines"]["copy"]["copy_rate"] == 100
    seen = cli(
        "evaluate", "--model", generator, "--data=sample:train", "--json", "--no-meteor"
    ).json
    assert seen["baselines"]["lookup"]["bleu4"] > 70 and seen["sources_seen"] > 85
    steps = cli("evaluate", "--model", generator, "--json", "--no-meteor", "--all-steps").json[
        "steps"
    ]
    assert [s["step"] for s in steps] == [100, 200, 224] and steps[-1] == scores
    assert cli("evaluate", "--model", generator, "--step=7").refused("100, 200, 224")


def test_look_up_takes_the_commonest_target():
    training = [Pair("A?", "x"), Pair("a", "y"), Pair("a", "y")]
    assert evaluation.look_up(training, ["a", "b"]) == ["y", "b"]


def test_guarded_paraphrases_are_new_distinct_and_keep_the_name(cli, generator):
    text = "How do I get better at ZorBlax?"
    record = cli("generate", "--model", generator, "--json", "-n", 3, text).json
    texts = [p["text"] for p in record["paraphrases"]]
    assert len({tokens.wording(t) for t in [text, *texts]}) == 4 and record["reason"] is None
    assert all("ZorBlax" in t and t[0].isupper() and "<unk>" not in t for t in texts)
    assert dataclasses.asdict(Paraphraser.load(generator).paraphrase([text], n=3)[0]) == record
    kept = cli("generate", "--model", generator, "--json", "-n", 3, "--keep=better", text).json
    assert kept["paraphrases"] and all("better" in p["text"] for p in kept["paraphrases"])


def test_the_judge_can_reject_everything(generator):
    predictor = Predictor(store.Stored.open(generator))
    (answer,) = predictor.answer(
        [predictor.read(QUESTION)], Options(), lambda pairs: np.zeros(len(pairs))
    )
    assert not answer.candidates and "detector" in answer.reason


def test_the_judge_sees_few_candidates_and_reorders_them(generator):
    predictor, seen = Predictor(store.Stored.open(generator)), []
    predictor.recipe = dataclasses.replace(predictor.recipe, detector=100)
    source = predictor.read(QUESTION)

    def judge(pairs):
        seen.extend(text for _, text in pairs)
        return np.array([0.6, 0.1, 0.9, 0.7])

    (answer,) = predictor.answer([source], Options(n=2), judge)
    assert [c.text for c in answer.candidates] == seen[2:]


def test_the_quick_generator(cli):
    texts = ["How can I learn C++ in 30 days?", "Why doesn't Priya like Gmail?"]
    first, second, third = cli(
        "generate", "--model=english-generator", "--json", QUESTION, *texts
    ).records
    assert first["paraphrases"][0]["text"] == "What can I do to improve my English?"
    assert all(word in second["paraphrases"][0]["text"] for word in ("C++", "30 days?"))
    assert all(word in third["paraphrases"][0]["text"] for word in ("Priya", "Gmail", "n't"))
    model = Paraphraser.load("english-generator")
    foreign, loud = model.paraphrase(["நான் வீட்டுக்கு போகிறேன்?", "HOW CAN I LOSE WEIGHT?"])
    assert not foreign.paraphrases and "knows none" in foreign.reason
    assert loud.paraphrases[0].text.isupper()
    close, free = (model.paraphrase(QUESTION, diversity=d)[0].paraphrases[0] for d in (0, 1))
    assert close.text.startswith("How can I improve my") and not free.text.startswith("How")


def test_blank_and_long_lines_get_records(cli, generator, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(f"{QUESTION}\n\n{LONG}\n".encode()))
    )
    result = cli("generate", "--model", generator, "--json", "--input", "-")
    first, blank, long = result.records
    assert [r["id"] for r in result.records] == [1, 2, 3] and first["paraphrases"]
    assert blank["paraphrases"] == [] and blank["reason"]
    assert (
        long["truncated"]
        and not long["paraphrases"]
        and "1 of 3 inputs were too long" in result.err
    )
    assert Paraphraser.load(generator).paraphrase([LONG], decode="beam")[0].truncated


@pytest.mark.parametrize("decode", ["beam", "greedy", "sample"])
def test_an_answer_does_not_depend_on_its_batch(generator, decode):
    model = Paraphraser.load(generator)
    alone, together = (
        model.paraphrase(texts, 3, decode=decode)[0].paraphrases
        for texts in (["hi ?"], ["hi ?", LONG])
    )
    assert [p.text for p in alone] == [p.text for p in together] != []
    scores = [p.score for p in alone]
    assert (
        scores
        == sorted(scores, reverse=True)
        == pytest.approx([p.score for p in together], abs=1e-4)
    )


def test_a_labelled_file_is_augmented_with_its_columns(cli, generator, tmp_path):
    source = tmp_path / "in.csv"
    source.write_text(f"id,text,intent\nq1,{QUESTION},=learn\n")
    command = ("generate", "--model", generator, "--input", source, "-n", 2, "--out")
    assert cli(*command, tmp_path / "out.csv").status == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(r["id"], r["source"], r["intent"]) for r in rows] == [("q1", QUESTION, "'=learn")] * 2
    assert cli(*command, source).refused("also an input") and "intent" in source.read_text()


def test_an_export_answers_like_its_run(cli, generator, tmp_path):
    assert cli("export", "--model", generator, "--out", tmp_path / "m").status == 0
    assert Paraphraser.load(tmp_path / "m").paraphrase([QUESTION]) == Paraphraser.load(
        generator
    ).paraphrase([QUESTION])
    assert cli("export", "--model", generator, "--out", tmp_path / "m").refused("already exists")
    assert cli("train", *GENERATOR, "--workdir", tmp_path / "m").refused("is an export")
    meta = tmp_path / "m" / "model.json"
    meta.write_text(meta.read_text().replace('"format_version": 2', '"format_version": 99'))
    assert cli("generate", "--model", tmp_path / "m", "x").refused("format version 99")


def test_mistakes(cli, generator, detector, tmp_path):
    assert cli("generate", "--model", tmp_path, "x").refused("not a model")
    assert cli("generate", "--model", detector, "x").refused("detection model")
    assert cli("generate", "--model", generator, "-n", 0, "x").refused("between 1 and")
    assert cli("generate", "--model", generator, "--input", tmp_path / "no.txt").refused("no.txt")
    assert cli("train", "--config=quora", "--workdir", tmp_path / "w").refused("data.train")
    assert cli(
        "train", *GENERATOR, "--config.rl.rewards=nice", "--workdir", tmp_path / "w"
    ).refused("'nice'")
    with pytest.raises(UserError, match="must be text"):
        Paraphraser.load(generator).paraphrase([None])


def test_a_shared_pretraining_gives_the_same_run(cli, generator, tmp_path):
    assert (
        cli("train", *GENERATOR, f"--config.rl.init_from={generator}", "--workdir", tmp_path).status
        == 0
    )
    assert_bitwise_equal(checkpoint(tmp_path), checkpoint(generator))
    assert {entry["phase"] for entry in writers.read_log(tmp_path)} == {"rl"}


def test_rewards_of_one_s_own_and_of_a_detector(cli, generator, detector, tmp_path):
    code = tmp_path / "mine.py"
    code.write_text(
        "def words(rollouts):\n    return [len(s.split()) / 100 for _, s, _ in rollouts.texts()]\n"
    )
    flags = (
        f"--config.rl.init_from={generator}",
        f"--config.rl.detector={detector}",
        "--config.rl.steps=2",
    )
    result = cli(
        "train",
        *GENERATOR,
        *flags,
        f"--config.rl.rewards={code}:words,detector",
        "--workdir",
        tmp_path / "w",
    )
    assert result.status == 0, result.err
    entry = writers.read_log(tmp_path / "w")[0]
    assert 0.05 < entry[f"reward/{code}:words"] < 0.13
    judge = runs.load_judge(detector)
    host = host_rewards(
        ["detector"], "a b", "c", **runs._wired_rewards(store.Stored.open(tmp_path / "w").config)
    )
    rollouts = host.rollouts(np.array([0]), np.array([[6, 7]]))
    assert host.score("detector", rollouts) == pytest.approx(judge([("b c", "a b")]))


def test_a_beam_s_scores_are_those_that_it_ranks_by(cli):
    flags = "--model=english-generator", "--decode=beam", "-n5", "--json"
    texts = "How can I improve my English?", "What is the best way to learn to cook rice at home?"
    for record in cli("generate", *flags, *texts).records:
        scores = [own["score"] for own in record["paraphrases"]]
        assert len(scores) > 2 and scores == sorted(scores, reverse=True)


def test_a_failing_reward_is_kept_for_the_trainer_to_raise():
    host = host_rewards(["mine"], "a", "b", mine=Reward(lambda rollouts: 1 / 0))
    scores = host.callback(np.array([0]), Drawn(np.full((1, 2, 2), 5), np.zeros((1, 2))))
    assert np.isnan(scores).all() and "'mine' failed: ZeroDivisionError" in str(host.failure)
