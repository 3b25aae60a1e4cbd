"""For each input, the best of a fixed list of entries.

A question is seldom a strict paraphrase of the entry that answers it, so the embedder leads. Two
things reorder its best few: the detector, and how near the input is to each entry's neighbourhood,
which helps where several entries ask the same thing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from paraphrase_rl.retrieval import neighbours
from paraphrase_rl.retrieval.neighbours import Embedder, Scorer
from paraphrase_rl.text import batching, tokens

_CANDIDATES, _NEIGHBOURHOOD = 5, 8
_MOST_ODDS = 4.0


class Weights(NamedTuple):
    """Of a score's log-odds. `python -m experiments.matching DATA --tune` compares settings."""

    cosine: float = 6.0
    neighbourhood: float = 6.0
    detector: float = 0.2
    bias: float = -5.0


class Matcher:
    def __init__(self, entries: Sequence[str], embed: Embedder, judge: Scorer) -> None:
        self._entries, self._embed, self._judge = entries, embed, judge
        self._vectors = np.concatenate([embed(own) for own in batching.chunks(entries, 4096)])
        self._index = neighbours.Index(self._vectors)
        cosines, near = self._index.search(self._vectors, 1 + _NEIGHBOURHOOD)
        self._near, self._shares = near, np.where(near >= 0, cosines.clip(0), 0) ** 2

    def evidence(self, texts: Sequence[str], count: int) -> tuple[np.ndarray, np.ndarray]:
        """The candidates' positions [N, K], and what `Weights` weighs [N, K, 4]."""
        vectors = self._embed(texts)
        cosines, found = self._index.search(vectors, max(count, _CANDIDATES))
        around = np.zeros_like(cosines)
        for i, own in enumerate(found):
            centres = np.einsum("kn,knd->kd", self._shares[own], self._vectors[self._near[own]])
            around[i] = centres @ vectors[i] / np.maximum(np.linalg.norm(centres, axis=1), 1e-9)
        pairs = [(t, self._entries[j]) for t, own in zip(texts, found, strict=True) for j in own]
        odds = neighbours.log_odds(self._judge(pairs), _MOST_ODDS).reshape(found.shape)
        return found, np.stack([cosines, around, odds, np.ones_like(odds)], -1)

    def __call__(self, texts: Sequence[str], count: int) -> list[list[tuple[int, float]]]:
        """Positions and scores, best first. An entry in the input's own words scores 1."""
        found, evidence = self.evidence(texts, count)
        ranked = []
        for text, own, scores in zip(texts, found, expit(evidence @ Weights()), strict=True):
            same = tokens.wording(text)
            scored = (
                (j, 1.0 if tokens.wording(self._entries[j]) == same else score)
                for j, score in zip(own.tolist(), scores.tolist(), strict=True)
                if j >= 0
            )
            ranked.append(sorted(scored, key=lambda pair: (-pair[1], pair[0]))[:count])
        return ranked
