"""METEOR 1.5, by its authors' Java program, which the pycocoevalcap package carries."""

import contextlib
import importlib.util
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import regex

from paraphrase_rl.metrics.overlap import Sentences


class Unavailable(Exception):
    """METEOR cannot run here; the message says why."""


def language(references: Sentences) -> str:
    """English stems, synonyms and paraphrases for Latin script; exact matches for any other."""
    text = " ".join(word for words in references[:200] for word in words)
    latin = len(regex.findall(r"\p{Latin}", text)) >= len(regex.findall(r"\p{L}", text)) / 2
    return "en" if latin else "other"


@contextlib.contextmanager
def scorer(language: str) -> Iterator[Callable[[Sentences, Sentences], float]]:
    """Starts the program, which takes some seconds, and yields its corpus score."""
    spec = importlib.util.find_spec("pycocoevalcap")
    if not spec or not spec.submodule_search_locations:
        raise Unavailable("it needs the 'meteor' extra: in a clone, run pip install '.[meteor]'")
    if not shutil.which("java"):
        raise Unavailable("it needs Java on the PATH")
    jar = Path(next(iter(spec.submodule_search_locations))) / "meteor" / "meteor-1.5.jar"
    command = ["java", "-Xmx2G", "-Dfile.encoding=UTF-8", "-Duser.language=en", "-jar", str(jar)]
    command += ["-", "-", "-stdio", "-l", language, *(["-norm"] if language == "en" else [])]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, encoding="utf-8"
    ) as java:

        def ask(*parts: str, answers: int = 1) -> str:
            assert java.stdin and java.stdout
            with contextlib.suppress(BrokenPipeError):
                print(*parts, sep=" ||| ", file=java.stdin, flush=True)
            if last := [java.stdout.readline() for _ in range(answers)][-1].strip():
                return last
            raise Unavailable("its Java program stopped")

        def score(hypotheses: Sentences, references: Sentences) -> float:
            # Tokens hold no line breaks, so only the protocol's separator needs removing.
            counts = [
                ask(
                    "SCORE",
                    *(" ".join(words).replace("|", "/") for words in (reference, hypothesis)),
                )
                for hypothesis, reference in zip(hypotheses, references, strict=True)
            ]
            return 100 * float(ask("EVAL", *counts, answers=len(counts) + 1))

        try:
            yield score
        finally:
            java.kill()
