"""Paths, settings and helpers that several test files use."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
FIXTURES = ROOT / "tests" / "fixtures"
GENERATORS = FIXTURES / "generators"
PEER = ROOT / ".venv-peer" / "bin" / "python"
needs_peer = pytest.mark.skipif(not PEER.exists(), reason="`make peer` installs transformers")
COMMAND = [sys.executable, str(ROOT / "launch.py")]

# Both phases end in mid-epoch, with dropout on.
GENERATOR = [
    "--config=demo:tiny",
    "--config.train.steps=200",
    "--config.rl.steps=24",
    "--config.log.eval_every=100",
    "--config.log.every=4",
]
TRANSFORMER = [
    "--config=quora:bart,tiny",
    f"--config.model.base={GENERATORS / 'bart'}",
    "--config.model.lora_rank=4",
    "--config.model.dropout=0.1",
    "--config.data.reverse=true",
    "--config.train.sampled_words=0",
    "--config.rl.learning_rate=1e-4",
    "--config.rl.schedule=constant",
    "--config.data.train=sample:train",
    "--config.data.valid=sample:valid",
    "--config.data.test=sample:test",
    "--config.text.max_length=48",
    "--config.train.learning_rate=1e-2",
    "--config.train.steps=60",
    "--config.rl.steps=6",
    "--config.checkpoint.every=4",
    "--config.log.eval_every=30",
    "--config.log.every=2",
    "--config.decode.detector=",
]
DETECTOR = ["--config=demo:compare,tiny", "--config.train.steps=200", "--config.log.eval_every=100"]


def start(*arguments, env=None, **options):
    command = [*COMMAND, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env={**os.environ, **(env or {})}, **pipes, **options)


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == status, err
    return out, err


def checkpoint(workdir, step=None):
    """Every array of a run's newest checkpoint, or of `step`."""
    from paraphrase_rl.storage.checkpoints import Archive

    archive = Archive(workdir / "checkpoints")
    return archive.load(step or archive.all_steps()[-1])[0]


def assert_bitwise_equal(first, second):
    assert first.keys() == second.keys()
    assert [name for name in first if first[name].tobytes() != second[name].tobytes()] == []


def host_rewards(names, source, target, **provided):
    """The named rewards on one pair, in the words a, b and c, whose ids are 5, 6 and 7."""
    from paraphrase_rl.configs import loading
    from paraphrase_rl.generation import rewards
    from paraphrase_rl.generation.corpus import Corpus
    from paraphrase_rl.generation.families.pointer import Pointer
    from paraphrase_rl.generation.host_rewards import HostRewards
    from paraphrase_rl.settings import Settings
    from paraphrase_rl.text.vocabulary import Vocabulary

    settings = Settings.of(loading.load("quora", {"rl.rewards": ",".join(names)}))
    family = Pointer(settings, Vocabulary("abc"), {"bare_endings": True}, str.split, None)
    corpus = Corpus.build(family.codec, [(source, target)])
    lexicon = family.lexicon({"embedding": [[1.0]] * 8}, "", corpus.words)
    return HostRewards(rewards.resolve(settings.rl, family.codec, provided), corpus, lexicon)


def replacing(longest=99, **words):
    """A stand-in for a model, which replaces words and never sees markup."""
    from paraphrase_rl.generation.predictor import Answer
    from paraphrase_rl.generation.search import Candidate
    from paraphrase_rl.text.protection import Protected

    def answer(text):
        spans = Protected(text)
        new = spans.restore(re.sub(r"\w+", lambda word: words.get(word[0], word[0]), spans.plain))
        if new in (None, text) or len(text.split()) > longest:
            return Answer([], "no change")
        return Answer([Candidate(new.split(), new, 0.0, True)])

    return lambda texts: list(map(answer, texts))
