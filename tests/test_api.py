"""Training, scoring and comparing from a program."""

import functools
import re
import subprocess
import sys

import pytest
import sacrebleu
from support import ROOT

import paraphrase_rl as prl
from paraphrase_rl.configs import demo
from paraphrase_rl.objectives import rewards

HOSTED = """
import concurrent.futures, logging, os, signal, sys, gc, asyncio

def state():
    root, own = logging.getLogger(), logging.getLogger("paraphrase_rl")
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    loggers = list(root.handlers), root.level, list(own.handlers), own.level, own.propagate
    return handlers, loggers, os.environ.get("XLA_FLAGS"), gc.get_threshold(), sys.excepthook

def work(name):
    pairs = prl.read_pairs("sample:valid")
    own = {"train.steps": 2, "deterministic": True}
    run = prl.train("demo:compare,tiny", f"{sys.argv[1]}/{name}", pairs=pairs, overrides=own)
    return prl.evaluate(run, pairs, step="latest")["pairs"], prl.score(["a"], ["a"], meteor=False)

async def in_a_notebook():
    return work("notebook")

before = state()
import paraphrase_rl as prl
threaded = concurrent.futures.ThreadPoolExecutor().submit(work, "thread").result()
assert threaded == work("main") == asyncio.run(in_a_notebook())
assert state() == before, (before, state())
"""


def test_pairs_from_memory_train_the_command_s_model(cli, detector, tmp_path):
    config = demo.get_config("compare,tiny")
    config.train.steps, config.log.eval_every = 200, 100
    before = config.to_dict()
    pairs = [(a, b, label == "P") for a, b, label in prl.read_pairs("sample:train")]
    run = prl.train(config, tmp_path / "run", pairs=pairs)
    weights = [(path / "weights.safetensors").read_bytes() for path in (run.workdir, detector)]
    assert weights[0] == weights[1] and config.to_dict() == before and not config.is_locked
    assert run.history[-1]["step"] == 200 and run.load().labels == ("P", "NP")
    printed = cli("evaluate", "--model", run.workdir, "--json").json
    assert prl.evaluate(run, prl.read_pairs("sample:test")) == printed


def test_any_callable_is_a_reward(tmp_path):
    def constant(value, rollouts):
        assert isinstance(rollouts, prl.Rollouts) and prl.Rollouts is rewards.Rollouts
        return [value] * len(rollouts.texts())

    own = [functools.partial(constant, 0.25), lambda r: constant(0.5, r), lambda r: constant(1, r)]
    short = {"train.steps": 2, "rl.steps": 1}
    run = prl.train("demo:tiny", tmp_path / "a", rewards=own, overrides=short)
    (entry,) = (e for e in run.history if (e["phase"], e["split"]) == ("rl", "train"))
    assert [entry[f"reward/{n}"] for n in ("constant", "lambda", "lambda_2")] == [0.25, 0.5, 1]


@pytest.mark.parametrize(
    ("config", "arguments", "words"),
    [
        ("demo:tiny", {"pairs": "my.csv"}, "read_pairs"),
        ("demo:tiny", {"pairs": ["ab", "cd"]}, r"pairs\[0\] must be"),
        ("demo:tiny", {"pairs": [("a", "b"), ("a", None)]}, r"pairs\[1\].*text"),
        ("demo:tiny", {"pairs": [("a", "b", "maybe")]}, "label 'maybe'"),
        ("demo:tiny", {"pairs": []}, "no pair"),
        ("demo:tiny", {"rewards": [3]}, "a name or a function"),
        ("demo:tiny", {"overrides": {"train.steps": [1]}}, "train.steps"),
        ("general", {"rewards": [len]}, "no RL phase"),
        ("demo:compare", {"pairs": [("a", "b")]}, "needs labels"),
        ("demo:compare", {"rewards": [len]}, "for generators"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, config, arguments, words):
    with pytest.raises(prl.UserError, match=words):
        prl.train(config, tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


def test_several_references_agree_with_sacrebleu():
    outputs = ["the cat sat on a mat", "it rains hard all day long"]
    others = ["a cat sat on a mat", "it pours"]
    references = [["the cat sat on the rug", others[0]], "it rains hard all day"]
    scores = prl.score(outputs, references, meteor=False)
    streams = [[references[0][0], references[1]], [others[0], None]]
    assert scores["bleu4"] == pytest.approx(sacrebleu.corpus_bleu(outputs, streams).score)
    assert scores["rouge1"] == pytest.approx(100 * (5 / 6 + 10 / 11) / 2)
    with pytest.raises(prl.UserError, match="1 hypotheses for 2 references"):
        prl.score(outputs[:1], references)


def test_compare(cli, detector, generator):
    pairs, models = prl.read_pairs("sample:test"), (detector, "english-detector")
    first, second = (prl.evaluate(model, pairs)["accuracy"] for model in models)
    result = prl.compare(*models, pairs)
    cell = result["metrics"]["accuracy"]
    assert (cell["first"], cell["second"], cell["difference"]) == (first, second, second - first)
    assert cell["interval"][0] < second - first < cell["interval"][1]
    assert cli("compare", *models, "--json").json == result
    assert re.search(rf"accuracy +{first:.2f} +{second:.2f}", cli("compare", *models).out)
    same = prl.compare(generator, generator, pairs)["metrics"]["bleu2"]
    assert (same["difference"], same["interval"], same["p_value"]) == (0, [0, 0], 1)
    assert cli("compare", detector, generator).refused("one kind")


def test_the_host_program_is_left_as_it_was(tmp_path):
    result = subprocess.run([sys.executable, "-c", HOSTED, tmp_path], capture_output=True, cwd=ROOT)
    assert result.returncode == 0, result.stderr.decode()


def test_the_manual_s_example_raises_its_reward_and_plots_it(tmp_path, monkeypatch):
    page, names = (ROOT / "docs" / "api.md").read_text("utf-8"), {}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec(re.search(r"(?s)```python\n(import matplotlib.*?)```", page)[1], names)
    values = [entry["reward/brevity"] for entry in names["log"]]
    assert values[-1] > values[0] + 0.05 and (tmp_path / "brevity.png").stat().st_size
