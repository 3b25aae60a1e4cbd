"""Guarded decoding's second half: from a wide beam to the paraphrases that a user gets."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from paraphrase_rl.decoding import reranking
from paraphrase_rl.generation.codec import Codec
from paraphrase_rl.generation.guards import Guard, clumsiness
from paraphrase_rl.generation.guards.reading import Reading
from paraphrase_rl.generation.search import Candidate
from paraphrase_rl.text import distance, phrases, tokens
from paraphrase_rl.text.surface import Source

Judge = Callable[[Sequence[tuple[str, str]]], np.ndarray]  # Pairs to P(paraphrase), [N].
_JUDGED_AT_ONCE = 4
_GRAMMAR_WORDS = 30
_FREEST_DISTANCE = 0.6


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The widths of the search, and what each part of the ranking weighs. The defaults were chosen
    on Quora's validation pairs; experiments/decoding_study.py measures each part."""

    width: int = 16
    retry_width: int = 64
    retry_distance: float = 0.0  # A closer answer is tried again, at a diversity of 1.
    sibling_penalty: float = 0.0
    copying: float = 0.0  # In nats, for each pair of words that a beam copies, at a diversity of 1.
    consensus: float = 1.0
    likelihood: float = 0.6
    fidelity: float = 0.6
    closeness: float = 1.5  # At a diversity of 1.
    novelty: float = 0.0  # For reaching an edit distance that grows with the diversity.
    fullness: float = 0.0  # For length, since the likeliest way to differ is to leave words out.
    clumsiness: float = 0.0  # For each clumsy turn.
    unattested: float = 0.08
    detector: float = 0.1
    recovery: float = 0.0


class Answer(NamedTuple):
    candidates: list[Candidate]
    reason: str | None = None
    truncated: bool = False
    rejected: Sequence[tuple[str, str]] = ()  # Each text, with the objection to it.


def distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The first of each wording."""
    first: dict[str, Candidate] = {}
    for candidate in candidates:
        first.setdefault(tokens.wording(" ".join(candidate.words)), candidate)
    return list(first.values())


@dataclasses.dataclass(frozen=True)
class Ranker:
    recipe: Recipe
    diversity: float
    codec: Codec
    known_phrases: np.ndarray | None

    def _content(self, word: str) -> float:
        """How much meaning a word carries, going by its rank: none for the commonest."""
        return max(0.0, math.log(self.codec.rank(word) / _GRAMMAR_WORDS)) * tokens.is_word(word)

    def values(
        self, candidates: Sequence[Candidate], beam: Sequence[Candidate], original: Source
    ) -> np.ndarray:
        source = original.words
        recipe, texts = self.recipe, [candidate.words for candidate in candidates]
        values = recipe.consensus * reranking.consensus(texts, [c.words for c in beam])
        values += recipe.likelihood * np.array([candidate.score for candidate in candidates])
        values += recipe.fidelity * reranking.fidelity(texts, source, self._content)
        values -= recipe.closeness * self.diversity * reranking.closeness(texts, source)
        if recipe.novelty and (enough := _FREEST_DISTANCE * self.diversity):
            apart = np.array([distance.edit_distance(original.text, c.text) for c in candidates])
            values += recipe.novelty * np.minimum(apart / enough, 1)
        if recipe.fullness:
            lengths = np.array([len(c.text.split()) for c in candidates]) / len(
                original.text.split()
            )
            values += recipe.fullness * np.minimum(lengths, 1)
        if recipe.clumsiness:
            reading = Reading(original.text)
            turns = [clumsiness.count(reading, Reading(c.text)) for c in candidates]
            values -= recipe.clumsiness * np.array(turns)
        if self.known_phrases is not None:
            # The cheapest way to seem less close is a stray "a" or "the", which this charges for.
            odd = [phrases.unattested(self.known_phrases, words, source) for words in texts]
            values -= recipe.unattested * np.array(odd)
        return values


class Pool:
    """One source's candidates, on their way from `waiting` to `passed` or `rejected`."""

    def __init__(self, guard: Guard, beam: Sequence[Candidate], ranker: Ranker) -> None:
        self.source = guard.source
        self.rejected: list[tuple[str, str]] = []  # Each text, with the objection to it.
        self.passed: list[Candidate] = []
        self.waiting: list[tuple[float, Candidate]] = []  # With their values, best first.
        sound = []
        for candidate in distinct(beam):
            candidate = candidate._replace(text=ranker.codec.polish(candidate.text, self.source))
            objection = guard.objection(candidate.text) if candidate.ended else "did not end"
            if objection:
                self.rejected.append((candidate.text, objection))
            else:
                sound.append(candidate)
        if sound:
            values = ranker.values(sound, beam, guard.source)
            self.waiting = sorted(zip(values, sound, strict=True), key=lambda pair: -pair[0])

    @property
    def reason(self) -> str | None:
        if self.passed:
            return None
        counts = Counter(objection for _, objection in self.rejected)
        causes = ", ".join(f"{count} {cause}" for cause, count in counts.most_common())
        return f"no candidate passed the guards ({causes or 'none found'})"


def judge_best(
    pools: Sequence[Pool],
    count: int,
    judge: Judge | None,
    weight: float,
    bonus: Judge | None = None,
) -> None:
    """Passes `count` candidates of each pool, if it can. The judge is slow, so it sees a few of the
    best at a time; it rejects some, and `weight` of its probability reorders the rest, as does
    any slow `bonus`."""
    while pools := [pool for pool in pools if pool.waiting and len(pool.passed) < count]:
        blocks = [pool.waiting[:_JUDGED_AT_ONCE] for pool in pools]
        pairs = [
            (pool.source.text, candidate.text)
            for pool, block in zip(pools, blocks, strict=True)
            for _, candidate in block
        ]
        chances = judge(pairs) if judge else np.ones(len(pairs))
        gains, sound = weight * chances, chances >= 0.5
        if bonus and sound.any():
            gains[sound] += bonus(list(itertools.compress(pairs, sound)))
        verdicts = zip(gains, sound, strict=True)
        for pool, block in zip(pools, blocks, strict=True):
            del pool.waiting[: len(block)]
            judged = [(value, own, *next(verdicts)) for value, own in block]
            for _, candidate, _, passes in sorted(judged, key=lambda j: -j[0] - j[2]):
                if passes:
                    pool.passed.append(candidate)
                else:
                    pool.rejected.append((candidate.text, "failed the detector"))
