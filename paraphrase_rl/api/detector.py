"""`Detector`, and the records that it gives."""

import dataclasses
import functools
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from paraphrase_rl.api.host import logging_untouched
from paraphrase_rl.api.inputs import sentence, several
from paraphrase_rl.api.routing import Route, Router
from paraphrase_rl.errors import UserError
from paraphrase_rl.text import batching, scripts, tokens

_log = logging.getLogger(__name__)
_EMPTY = "the sentence is empty"
MOST_MATCHES = 100


@dataclasses.dataclass(frozen=True)
class Detection:
    id: str | int
    label: str | None  # P, SP or NP; None if a sentence is empty.
    probabilities: dict[str, float]
    reason: str | None
    truncated: bool
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)
    model: str = dataclasses.field(default="", compare=False)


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


@dataclasses.dataclass(frozen=True)
class Mined:
    clusters: list[list[int]]
    reasons: dict[int, str]  # By position, for the texts that only an exact repeat can join.
    models: list[str]  # For each text.


def _check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(f"the threshold must be between 0 and 1, not {threshold}")


def _by_script(found: Iterable[str]) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for i, script in enumerate(found):
        rows[script].append(i)
    return rows


class Detector:
    """Says whether two sentences are paraphrases. Get one from `load`."""

    def __init__(self, router: Router) -> None:
        self._router = router
        self.labels = tuple(router.named.labels) if router.named else ("P", "NP")

    @classmethod
    @logging_untouched()
    def load(
        cls,
        model: str | Path | None = None,
        *,
        step: int | str | None = None,
        precision: str | None = None,
    ) -> "Detector":
        """Opens a work directory, an export or a bundled model.

        With no model named, each text's script picks a ready one. If what that needs cannot be
        downloaded, it warns and opens the quick one.
        """
        return cls(Router(model, step, precision))

    def predict(
        self, pairs: Iterable[Sequence[str]], *, threshold: float | None = None
    ) -> list[Detection]:
        """The likeliest label of each pair, or P wherever its probability reaches `threshold`."""
        _check_threshold(threshold)
        texts = []
        for pair in pairs:
            if isinstance(pair, str) or len(pair) != 2:
                raise UserError("predict takes a list of pairs, as in [(first, second)]")
            texts.append([sentence(text) for text in pair])
        results = {}
        for script, rows in _by_script(scripts.of_pair(*pair) for pair in texts).items():
            model = self._router.predictor(script, " ".join(texts[rows[0]]))
            name, labels, limit = model.stored.name, model.labels, model.family.max_length
            for i in rows:
                results[i] = Detection(i + 1, None, {}, "a sentence is empty", False, model=name)
            rows = [i for i in rows if all(texts[i])]
            probs, truncated = model.probabilities([texts[i] for i in rows])
            chosen = model.decide(probs, threshold)
            for i, own, label, cut in zip(rows, probs.tolist(), chosen, truncated, strict=True):
                reason = None
                if cut and "base" in model.stored.meta:
                    reason = f"the pair is over {limit} tokens, so only its beginnings were read"
                chances = dict(zip(labels, own, strict=True))
                results[i] = Detection(i + 1, labels[label], chances, reason, bool(cut), model=name)
        return [results[i] for i in range(len(texts))]

    def mined(
        self,
        texts: Iterable[str],
        *,
        threshold: float = 0.5,
        neighbours: int = 4,
        embedder: str | None = None,
    ) -> Mined:
        """`mine`'s clusters, with the model that read each text or the reason why none did."""
        from paraphrase_rl.retrieval import mining, tfidf  # SciPy is slow to import.

        _check_threshold(threshold)
        sentences = [sentence(text) for text in several(texts)]
        named, models = self._router.named, [""] * len(sentences)
        groups = _by_script(map(scripts.of, sentences))
        routes = {
            script: self._router.route(script, sentences[rows[0]], embedder)
            for script, rows in groups.items()
        }
        if named and routes and not (route := next(iter(routes.values()))).encoder:
            groups, routes = {"": list(range(len(sentences)))}, {"": route}
        clusters, reasons = [], {i: _EMPTY for i, text in enumerate(sentences) if not text}
        for script, rows in groups.items():
            route, own = routes[script], [sentences[i] for i in rows]
            model, unread = route.predictor, set()
            if "base" in model.stored.meta:
                unread = set(model.too_long(own))
            for position, i in enumerate(rows):
                models[i] = model.stored.name
                if own[position] in unread:
                    reasons[i] = f"the sentence is over {model.family.max_length // 2} tokens"
            embed = route.embedder(own) if route.encoder else tfidf.embed
            trust = mining.SEMANTIC if route.encoder and not route.spelling else mining.LEXICAL
            judge = model.paraphrase_probability
            found = mining.mine(own, embed, judge, threshold, neighbours, trust, unread)
            clusters += [[rows[i] for i in cluster] for cluster in found]
        return Mined(sorted(clusters, key=lambda c: (-len(c), c)), reasons, models)

    def mine(
        self,
        texts: Iterable[str],
        *,
        threshold: float = 0.5,
        neighbours: int = 4,
        embedder: str | None = None,
    ) -> list[list[int]]:
        """Clusters of paraphrases, as positions in `texts`. Each text meets its `neighbours`.

        `embedder` finds them: a sentence encoder's name, or "tfidf".
        """
        options: dict[str, Any] = {"threshold": threshold, "neighbours": neighbours}
        return self.mined(texts, embedder=embedder, **options).clusters

    def matcher(
        self,
        against: Iterable[str],
        k: int = 3,
        *,
        threshold: float = 0.5,
        embedder: str | None = None,
    ) -> Callable[[Iterable[str]], list[Matches]]:
        """`match` as a function of the inputs alone, which embeds the entries once."""
        from paraphrase_rl.retrieval.matching import Matcher

        _check_threshold(threshold)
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
            for script, rows in _by_script(found).items():
                route = self._router.route(script, texts[rows[0]], embedder)
                encoder, name = route.encoder, route.predictor.stored.name
                long = (
                    encoder.too_long([texts[i] for i in rows]) if encoder else [False] * len(rows)
                )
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

    def match(
        self,
        texts: Iterable[str],
        against: Iterable[str],
        k: int = 3,
        *,
        threshold: float = 0.5,
        embedder: str | None = None,
    ) -> list[Matches]:
        """For each text, up to `k` entries of `against` whose score reaches `threshold`. Texts and
        entries have their positions, from 1, as ids."""
        return self.matcher(against, k, threshold=threshold, embedder=embedder)(texts)
