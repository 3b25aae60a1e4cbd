"""Guarded decoding: a steered beam, then `selection`, then a wider beam where that fell short."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from paraphrase_rl.generation import selection
from paraphrase_rl.generation.guards import Guard
from paraphrase_rl.generation.recovery import recovery
from paraphrase_rl.generation.search import Candidate, Search, Searcher
from paraphrase_rl.generation.selection import Answer, Judge, Ranker
from paraphrase_rl.text import distance


def _distance(guard: Guard, candidates: Sequence[Candidate]) -> float:
    """How far the first candidate is from its source; below 0 if there is none."""
    return distance.edit_distance(guard.source.text, candidates[0].text) if candidates else -1


def _merged(guard: Guard, old: Answer, new: Answer, least: float) -> Answer:
    """The candidates of two attempts. After the first, those closer than `least` come last."""
    # An answer that was only short of candidates keeps its first, however many are wanted.
    before, after = (_distance(guard, own.candidates) for own in (old, new))
    if before < least and before <= after:
        old, new = new, old
    both = selection.distinct([*old.candidates, *new.candidates])
    both[1:] = sorted(both[1:], key=lambda own: _distance(guard, [own]) < least)
    return old._replace(candidates=both)


@dataclasses.dataclass(frozen=True)
class Decoder:
    searcher: Searcher
    search: Search
    ranker: Ranker
    judge: Judge | None

    def _recovery(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        return self.ranker.recipe.recovery * recovery(self.searcher, pairs)

    def _attempt(self, guards: Sequence[Guard], count: int, width: int) -> list[Answer]:
        recipe, codec = self.ranker.recipe, self.ranker.codec
        sources, required = [own.source for own in guards], [own.required for own in guards]
        # Steering brings errors, so a model first has the chance to reword of its own accord.
        push = self.ranker.diversity
        cost = recipe.copying * (push if width == recipe.retry_width else max(0, 2 * push - 1))
        free = map(codec.replaceable, sources, required) if recipe.copying else ()
        charges = [[cost * own for own in mask] for mask in free]
        search = dataclasses.replace(self.search, width=width, patient=False)
        beams = self.searcher(sources, search, 0, codec.constraints(sources, required), charges)
        pools = [selection.Pool(*own, self.ranker) for own in zip(guards, beams, strict=True)]
        bonus = self._recovery if recipe.recovery else None
        selection.judge_best(pools, count, self.judge, recipe.detector, bonus)
        return [Answer(pool.passed, pool.reason, False, pool.rejected) for pool in pools]

    def __call__(self, guards: Sequence[Guard], count: int) -> list[Answer]:
        """Up to `count` paraphrases of each guard's source."""
        recipe, rows = self.ranker.recipe, list(range(len(guards)))
        least = recipe.retry_distance * self.ranker.diversity
        widths = (recipe.width,) * (2 * count <= recipe.width) + (recipe.retry_width,)
        answers: dict[int, Answer] = {}

        def enough(row: int) -> bool:
            best = answers[row].candidates[:count]
            return sum(_distance(guards[row], [own]) >= least for own in best) == count

        for width in widths:
            found = self._attempt([guards[i] for i in rows], count, width) if rows else []
            for i, new in zip(rows, found, strict=True):
                answers[i] = _merged(guards[i], answers.get(i, new), new, least)
            rows = [i for i in rows if not enough(i)]
        return [own._replace(candidates=own.candidates[:count]) for own in answers.values()]
