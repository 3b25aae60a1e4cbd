"""Finds clusters of paraphrases in a list: near neighbours first, then a detector."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from paraphrase_rl.retrieval.neighbours import Embedder, Index, Scorer, log_odds
from paraphrase_rl.text import tokens

_LEAST_MEAN_COSINE = 0.2  # Between two clusters that would have more than _FEW members together.
_FEW = 4
_MOST_ODDS = 8.0


class Trust(NamedTuple):
    """What an embedder's cosine is good for."""

    least: float  # In a long list, pairs with less in common are not worth the detector's time.
    slope: float = 0.0  # What a cosine adds to the detector's log-odds, as it rises above `even`.
    even: float = 0.0

    def weighed(self, chances: np.ndarray, cosines: np.ndarray) -> np.ndarray:
        if not self.slope:
            return chances
        return expit(log_odds(chances, _MOST_ODDS) + self.slope * (cosines - self.even))


LEXICAL, SEMANTIC = Trust(0.45), Trust(0.6, 4.0, 0.8)


def candidates(vectors: np.ndarray, neighbours: int, least: float) -> np.ndarray:
    """Pairs of positions [M, 2] that are worth judging, each once."""
    cosines, found = Index(vectors).search(vectors, neighbours + 1)
    own = np.broadcast_to(np.arange(len(vectors))[:, None], found.shape)
    least = least if len(vectors) > 1000 else -1.0
    pairs = np.stack([own, found], -1)[(found != own) & (found >= 0) & (cosines >= least)]
    return np.unique(np.sort(pairs, 1), axis=0)


def cluster(
    vectors: np.ndarray, pairs: np.ndarray, chances: np.ndarray, threshold: float
) -> list[int]:
    """A cluster's number for each item. Likeliest pairs merge first, and two clusters merge only if
    the pairs judged between them reach the threshold on average. One link is often all that was
    judged, so larger clusters must also resemble each other as wholes, or they would chain."""
    count, sums = len(vectors), vectors.copy()
    owner = list(range(count))
    members = {i: [i] for i in range(count)}
    judged: list[list[tuple[int, float]]] = [[] for _ in range(count)]
    for (a, b), chance in zip(pairs.tolist(), chances.tolist(), strict=True):
        judged[a].append((b, chance))
        judged[b].append((a, chance))
    for position in np.argsort(-chances, kind="stable")[: (chances >= threshold).sum()]:
        small, large = sorted((owner[i] for i in pairs[position]), key=lambda c: len(members[c]))
        if small == large:
            continue
        sizes = len(members[small]), len(members[large])
        alike = sums[small] @ sums[large] >= _LEAST_MEAN_COSINE * sizes[0] * sizes[1]
        if sum(sizes) > _FEW and not alike:
            continue
        between = [chance for i in members[small] for j, chance in judged[i] if owner[j] == large]
        if sum(between) >= threshold * len(between):
            for i in members[small]:
                owner[i] = large
            sums[large] += sums[small]
            members[large] += members.pop(small)
    return owner


def mine(
    sentences: Sequence[str],
    embed: Embedder,
    judge: Scorer,
    threshold: float,
    neighbours: int,
    trust: Trust = LEXICAL,
    unread: Container[str] = (),
) -> list[list[int]]:
    """Clusters of two or more positions, largest first. Equal wordings always share a cluster,
    and that is all that the sentences in `unread` do."""
    positions: dict[str, list[int]] = {}
    for i, sentence in enumerate(sentences):
        if sentence:
            positions.setdefault(tokens.wording(sentence), []).append(i)
    groups = [group for group in positions.values() if sentences[group[0]] not in unread]
    found = [group for group in positions.values() if sentences[group[0]] in unread]
    distinct = [sentences[group[0]] for group in groups]
    if len(distinct) < 2:
        return [group for group in groups + found if len(group) > 1]
    vectors = embed(distinct)
    pairs = candidates(vectors, neighbours, trust.least)
    chances = judge([(distinct[a], distinct[b]) for a, b in pairs])
    chances = trust.weighed(chances, np.array([vectors[a] @ vectors[b] for a, b in pairs]))
    merged: dict[int, list[int]] = {}
    for group, owner in zip(groups, cluster(vectors, pairs, chances, threshold), strict=True):
        merged.setdefault(owner, []).extend(group)
    found += merged.values()
    return sorted((sorted(c) for c in found if len(c) > 1), key=lambda c: (-len(c), c))
