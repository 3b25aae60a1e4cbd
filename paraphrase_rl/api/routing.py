"""Which detector and which embedder read a text. With no model named, its script decides."""

import functools
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paraphrase_rl import assets
from paraphrase_rl.configs import base
from paraphrase_rl.detection.predictor import Predictor
from paraphrase_rl.judges import language
from paraphrase_rl.judges.similarity import SentenceEmbedder
from paraphrase_rl.pretrained import hub
from paraphrase_rl.storage import store
from paraphrase_rl.text import scripts

_log = logging.getLogger(__name__)
_ENGLISH = (assets.DEFAULTS["detection"], assets.QUICK["detection"])
_INDIC_LANGUAGES = "Tamil, Malayalam, Hindi, Marathi and Punjabi"
# The share of a cosine that comes from spelling. The multilingual embedder never learned these
# three scripts: alone, it finds a Tamil sentence's paraphrase among 130 about one time in four.
_SPELLING = {scripts.LATIN: 0.0, "Tamil": 0.8, "Malayalam": 0.8, "Gurmukhi": 0.8}
_SOME_SPELLING = 0.3


def by_script(found: Iterable[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for i, script in enumerate(found):
        rows[script].append(i)
    return rows


class Route(NamedTuple):
    predictor: Predictor
    encoder: SentenceEmbedder | None  # None where tf-idf serves alone.
    spelling: float

    def embedder(self, corpus: Sequence[str]) -> Callable[[Sequence[str]], np.ndarray]:
        """For finding texts of `corpus`, which tells how rare each spelling is."""
        from paraphrase_rl.retrieval import tfidf  # SciPy is slow to import.

        encoder, share = self.encoder, self.spelling
        if encoder and not share:
            return encoder
        letters = tfidf.Letters(corpus)
        if not encoder:
            return letters
        return lambda own: np.hstack([(1 - share) ** 0.5 * encoder(own), share**0.5 * letters(own)])


class Router:
    """Opens each model when a text first needs it."""

    def __init__(self, model: str | Path | None, step: store.Step, precision: str | None) -> None:
        self._precision, self._warned = precision, set[str]()
        self._ready = functools.cache(self._open_ready)
        self._encoder = functools.cache(SentenceEmbedder)
        self.named: Predictor | None = None
        if model is not None or step is not None:
            stored = store.Stored.open(_ENGLISH[0] if model is None else model, "detection")
            self.named = Predictor(stored, step, precision)

    def _open_ready(self, name: str) -> Predictor:
        try:
            return Predictor(store.Stored.open(assets.models()[name]), None, self._precision)
        except hub.Unavailable as error:
            _log.warning("%s; using %s, which knows only English questions", error, _ENGLISH[1])
            return self._ready(_ENGLISH[1])

    def _warn_once(self, limit: str, text: str) -> None:
        if limit not in self._warned:
            self._warned.add(limit)
            _log.warning("'%s' %s", text[:40], limit)

    def predictor(self, script: str, example: str) -> Predictor:
        """The model for a script. It warns if `example`, a text in it, is past a ready model."""
        found = self.named or self._ready(_ENGLISH[0] if script == scripts.LATIN else assets.INDIC)
        name, cure = found.stored.name, "train a detector of your own: see docs/detect.md"
        if name in (*_ENGLISH, assets.INDIC) and script == scripts.OTHER:
            limit = f"is in a script that no ready detector knows, so {name}'s answer is a guess"
            self._warn_once(f"{limit}. They know English, {_INDIC_LANGUAGES}; {cure}", example)
        elif name in _ENGLISH and script != scripts.LATIN:
            limit = f"is not English, and {name} knows no other language"
            self._warn_once(f"{limit}; {assets.INDIC} knows {_INDIC_LANGUAGES}", example)
        elif name == _ENGLISH[0] and not self._warned and language.foreign(example, "en"):
            self._warn_once(f"is not English, and {name} knows no other language; {cure}", example)
        return found

    def route(self, script: str, example: str, embedder: str | None) -> Route:
        """A detector that needs no download gets tf-idf, which needs none either."""
        predictor = self.predictor(script, example)
        if embedder == "tfidf" or not (embedder or "base" in predictor.stored.meta):
            return Route(predictor, None, 1.0)
        if embedder:
            return Route(predictor, self._encoder(embedder), 0.0)
        name = base.EMBEDDER if script == scripts.LATIN else base.MULTILINGUAL_EMBEDDER
        try:
            return Route(predictor, self._encoder(name), _SPELLING.get(script, _SOME_SPELLING))
        except hub.Unavailable as error:
            _log.warning("%s; finding candidates by their spelling alone", error)
            return Route(predictor, None, 1.0)
