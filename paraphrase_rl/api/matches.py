"""What `Detector.matcher` does, and the records that it gives."""

import dataclasses
import functools
import logging
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from paraphrase_rl.api.inputs import sentence, several
from paraphrase_rl.api.routing import Route, Router, by_script
from paraphrase_rl.errors import UserError
from paraphrase_rl.text import batching, scripts, tokens

_log = logging.getLogger(__name__)
MOST_MATCHES = 100


@dataclasses.dataclass(frozen=True)
class Match:
    id: str | int
    text: str
    score: float  # From 0 to 1.
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Matches:
    id: str | int
    text: str
    matches: list[Match]  # Best first; empty if no entry is near enough.
    reason: str | None = None  # Why the input was not read, if it was not.
    truncated: bool = False
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)
    model: str = dataclasses.field(default="", compare=False)


def matcher(
    router: Router, against: Iterable[str], k: int, threshold: float, embedder: str | None
) -> Callable[[Iterable[str]], list[Matches]]:
    from paraphrase_rl.retrieval.matching import Matcher  # SciPy is slow to import.

    if not 1 <= k <= MOST_MATCHES:
        raise UserError(f"k must be between 1 and {MOST_MATCHES}, not {k}")
    entries = {i: own for i, text in enumerate(several(against), 1) if (own := sentence(text))}
    if not entries:
        raise UserError("there are no entries to match against")
    ids, listed = list(entries), list(entries.values())
    usual = Counter(map(scripts.of, listed)).most_common(1)[0][0]

    @functools.cache
    def prepared(route: Route) -> Matcher:
        if route.encoder and (cut := sum(route.encoder.too_long(listed))):
            limit = route.encoder.limit
            _log.warning("%d entries are matched by their first %d tokens", cut, limit)
        return Matcher(listed, route.embedder(listed), route.predictor.support)

    def chunk(texts: list[str], first: int) -> list[Matches]:
        results = {}
        found = (usual if own == scripts.LATIN else own for own in map(scripts.of, texts))
        for script, rows in by_script(found).items():
            route = router.route(script, texts[rows[0]], embedder)
            encoder, name = route.encoder, route.predictor.stored.name
            long = encoder.too_long([texts[i] for i in rows]) if encoder else [False] * len(rows)
            for i, cut in zip(rows, long, strict=True):
                reason = None if tokens.wording(texts[i]) else "the input has no words"
                if cut and encoder:
                    reason = f"the input is over {encoder.limit} tokens, the most that is read"
                results[i] = Matches(first + i, texts[i], [], reason, cut, model=name)
            rows = [i for i in rows if not results[i].reason]
            ranked = prepared(route)([texts[i] for i in rows], k) if rows else []
            for i, own in zip(rows, ranked, strict=True):
                results[i].matches.extend(
                    Match(ids[j], listed[j], score) for j, score in own if score >= threshold
                )
        return [results[i] for i in range(len(texts))]

    def match(texts: Iterable[str]) -> list[Matches]:
        results: list[Matches] = []
        for own in batching.chunks(map(sentence, several(texts)), 1024):
            results += chunk(own, len(results) + 1)
        return results

    return match
