"""Guarded decoding: a steered beam, then `selection`, then a wider beam where that fell short."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from paraphrase_rl.generation import selection
from paraphrase_rl.generation.guards import Guard
from paraphrase_rl.generation.recovery import recovery
from paraphrase_rl.generation.search import Search, Searcher
from paraphrase_rl.generation.selection import Answer, Judge, Ranker
from paraphrase_rl.text import distance


def _distance(guard: Guard, answer: Answer) -> float:
    """How far the best candidate is from its source; below 0 if there is none."""
    if not answer.candidates:
        return -1
    return distance.edit_distance(guard.source.text, answer.candidates[0].text)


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
        return [Answer(pool.passed[:count], pool.reason, False, pool.rejected) for pool in pools]

    def __call__(self, guards: Sequence[Guard], count: int) -> list[Answer]:
        """Up to `count` paraphrases of each guard's source."""
        recipe, rows = self.ranker.recipe, list(range(len(guards)))
        least = recipe.retry_distance * self.ranker.diversity
        widths = (recipe.width,) * (2 * count <= recipe.width) + (recipe.retry_width,)
        answers: dict[int, Answer] = {}

        def close(row: int, answer: Answer) -> bool:
            return _distance(guards[row], answer) < least

        for width in widths:
            found = self._attempt([guards[i] for i in rows], count, width) if rows else []
            for i, new in zip(rows, found, strict=True):
                best, other = answers.get(i, new), new
                # An answer that was only short of candidates keeps its first, whatever `count` is.
                if close(i, best) and _distance(guards[i], new) >= _distance(guards[i], best):
                    best, other = new, best
                both = selection.distinct([*best.candidates, *other.candidates])
                answers[i] = best._replace(candidates=both[:count])
            rows = [i for i in rows if close(i, answers[i]) or len(answers[i].candidates) < count]
        return [answers[i] for i in range(len(guards))]
