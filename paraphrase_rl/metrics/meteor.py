"""METEOR 1.5, by its authors' Java program, which the pycocoevalcap package carries."""

import contextlib
import importlib.util
import os
import queue
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import regex

from paraphrase_rl.metrics.overlap import Sentences, line

PATIENCE = 120  # Seconds for one answer. The first waits for the program to start.


class Unavailable(Exception):
    """METEOR cannot run here; the message says why."""


def language(references: Sentences) -> str:
    """English stems, synonyms and paraphrases for Latin script; exact matches for any other."""
    text = " ".join(word for words in references[:200] for word in words)
    latin = len(regex.findall(r"\p{Latin}", text)) >= len(regex.findall(r"\p{L}", text)) / 2
    return "en" if latin else "other"


@contextlib.contextmanager
def _program(command: list[str], folder: Path) -> Iterator[Callable[[str, int], str]]:
    """Runs a program, and yields a function that sends it a line and returns the last of so many
    lines of reply. A thread does the talking, since pipes have no time limit."""
    pipe = subprocess.PIPE
    java = subprocess.Popen(
        command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, encoding="utf-8"
    )
    requests: queue.SimpleQueue[tuple[str, int] | None] = queue.SimpleQueue()
    replies: queue.SimpleQueue[str] = queue.SimpleQueue()

    def talk() -> None:
        assert java.stdin and java.stdout
        with contextlib.suppress(OSError), java:
            while request := requests.get():
                print(request[0], file=java.stdin, flush=True)
                replies.put([java.stdout.readline() for _ in range(request[1])][-1])
        replies.put("")

    def ask(text: str, lines: int) -> str:
        requests.put((text, lines))
        try:
            if reply := replies.get(timeout=PATIENCE).strip():
                return reply
        except queue.Empty:
            raise Unavailable(f"its Java program gave no answer in {PATIENCE} s") from None
        raise Unavailable("its Java program stopped")

    threading.Thread(target=talk, daemon=True).start()
    try:
        yield ask
    finally:
        java.kill()
        requests.put(None)


@contextlib.contextmanager
def scorer(language: str) -> Iterator[Callable[..., float]]:
    """Starts the program, which takes some seconds, and yields its corpus score."""
    spec = importlib.util.find_spec("pycocoevalcap")
    if not spec or not spec.submodule_search_locations:
        raise Unavailable("it needs the 'meteor' extra: in a clone, run pip install '.[meteor]'")
    if not (java := shutil.which("java")):
        raise Unavailable("it needs Java on the PATH")
    folder = Path(next(iter(spec.submodule_search_locations))) / "meteor"
    command = [os.path.abspath(java), "-Xmx2G", "-Dfile.encoding=UTF-8", "-Duser.language=en"]
    command += ["-jar", "meteor-1.5.jar", "-", "-", "-stdio", "-l", language]
    if language == "en":  # The program cannot find its own table if a space is in its path.
        command += ["-norm", "-a", "data/paraphrase-en.gz"]
    with _program(command, folder) as ask:

        def score(hypotheses: Sentences, *references: Sentences) -> float:
            # A `line` holds no line breaks, so only the protocol's separator needs removing.
            hyps, *refs = (
                [line(words).replace("|", "/") for words in side]
                for side in (hypotheses, *references)
            )
            rows = zip(*refs, hyps, strict=True)
            counts = [ask(" ||| ".join(["SCORE", *row]), 1) for row in rows]
            reply = ask(" ||| ".join(["EVAL", *counts]), len(counts) + 1)
            try:
                return 100 * float(reply)
            except ValueError:
                raise Unavailable(f"its Java program answered '{reply[:80]}'") from None

        yield score
