"""Scores an RL step's samples on the host."""

import dataclasses
import functools
from collections.abc import Mapping

import numpy as np

from paraphrase_rl.errors import UserError
from paraphrase_rl.generation.codec import Output
from paraphrase_rl.generation.corpus import Corpus
from paraphrase_rl.generation.family import Lexicon
from paraphrase_rl.generation.steps import Drawn
from paraphrase_rl.objectives.rewards import Reward, Rollouts


@dataclasses.dataclass(eq=False)
class HostRewards:
    rewards: Mapping[str, Reward]
    corpus: Corpus
    lexicon: Lexicon
    shared_samples: bool = False
    failure: UserError | None = None

    def rollouts(
        self, rows: np.ndarray, hypotheses: np.ndarray, log_ratio: np.ndarray | None = None
    ) -> Rollouts:
        """Hypotheses [N, T] for the corpus's rows [N]. Text is made only if a reward asks."""
        corpus, codec = self.corpus, self.corpus.codec

        @functools.cache
        def outputs() -> list[tuple[Output, int]]:
            pairs = zip(hypotheses.tolist(), rows, strict=True)
            return [(codec.decode(ids, corpus.sources[row]), row) for ids, row in pairs]

        def texts() -> list[tuple[str, str, str]]:
            return [
                (
                    " ".join(output.words),
                    " ".join(codec.words_read(corpus.sources[row])),
                    " ".join(corpus.targets[row].words),
                )
                for output, row in outputs()
            ]

        @functools.cache
        def natural() -> list[tuple[str, str, str]]:
            return [
                (codec.polish(output.text, source), source.text, corpus.targets[row].text)
                for output, row in outputs()
                for source in [corpus.sources[row]]
            ]

        sides = hypotheses, corpus.source_ids[rows], corpus.target_ids[rows]
        (own, sources, references), vectors = self.lexicon(sides, texts)
        return Rollouts(own, sources, references, vectors, texts, natural, log_ratio)

    def score(self, name: str, rollouts: Rollouts) -> np.ndarray:
        try:
            values = np.asarray(self.rewards[name](rollouts), np.float32)
        except Exception as error:
            raise UserError(f"the reward '{name}' failed: {error!r}") from error
        if values.shape != (expected := rollouts.hypotheses.shape[:1]):
            raise UserError(f"the reward '{name}' returned shape {values.shape}, not {expected}")
        return values

    def _count(self, drawn: Drawn) -> int:
        return (drawn.tokens.shape[1] - 1) // (1 if self.shared_samples else len(self.rewards))

    def __call__(self, rows: np.ndarray, drawn: Drawn) -> np.ndarray:
        """The `scores` of `steps.Scored`, for the corpus's rows [B]."""
        rows, count = np.asarray(rows), self._count(drawn)
        tokens, log_ratio = (np.asarray(x)[rows >= 0] for x in drawn)

        @functools.cache
        def group(number: int) -> Rollouts:
            columns = [*range(number * count, (number + 1) * count), -1]
            own = tokens[:, columns].reshape(-1, tokens.shape[-1])
            return self.rollouts(
                rows[rows >= 0].repeat(count + 1), own, log_ratio[:, columns].ravel()
            )

        scores = np.zeros((len(rows), len(self.rewards), count + 1), np.float32)
        for i, name in enumerate(self.rewards):
            values = self.score(name, group(0 if self.shared_samples else i))
            scores[rows >= 0, i] = values.reshape(-1, count + 1)
        return scores

    def callback(self, rows: np.ndarray, drawn: Drawn) -> np.ndarray:
        """An error in a callback would reach the user as XLA's. So it is kept in `failure` for the
        trainer to raise, and NaN makes the step a skipped one."""
        try:
            return self(rows, drawn)
        except UserError as error:
            self.failure = error
            return np.full(
                (len(rows), len(self.rewards), self._count(drawn) + 1), np.nan, np.float32
            )
