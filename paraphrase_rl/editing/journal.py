"""Keeps a long run's paraphrases beside its output, so that a stopped run goes on from there."""

import contextlib
import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from paraphrase_rl.editing.rewriting import Paraphrase
from paraphrase_rl.text import batching

_log = logging.getLogger(__name__)
_CHUNK = 20


class Found(NamedTuple):
    texts: list[str]
    objections: list[str]  # One for each rejected candidate.
    reason: str | None


class Journal:
    """A line a text: the fingerprint of the model and its options, the text, and what was found."""

    def __init__(self, out: Path, fingerprint: str, paraphrase: Paraphrase) -> None:
        self._path = out.with_name(f"{out.name}.progress")
        self._fingerprint, self._paraphrase = fingerprint, paraphrase

    def _read(self) -> dict[str, Found]:
        found = {}
        for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
            with contextlib.suppress(ValueError, TypeError):  # A kill may have cut a line short.
                fingerprint, text, *rest = json.loads(line)
                if fingerprint == self._fingerprint:
                    found[text] = Found(*rest)
        return found

    def __call__(self, texts: Sequence[str]) -> dict[str, Found]:
        found = self._read()
        left = [text for text in texts if text not in found]
        if done := len(texts) - len(left):
            _log.info("going on from %s: %d of %d examples are done", self._path, done, len(texts))
        bar = tqdm(desc="augmenting", initial=done, total=len(texts), unit="example", delay=2)
        with bar, open(self._path, "a", opener=lambda p, flags: os.open(p, flags, 0o600)) as file:
            for chunk in batching.chunks(left, _CHUNK):
                for text, answer in zip(chunk, self._paraphrase(chunk), strict=True):
                    own = [candidate.text for candidate in answer.candidates]
                    found[text] = Found(own, [why for _, why in answer.rejected], answer.reason)
                    file.write("\n" + json.dumps([self._fingerprint, text, *found[text]]))
                file.flush()
                bar.update(len(chunk))
        return {text: found[text] for text in texts}

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
