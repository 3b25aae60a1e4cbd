"""Finds clusters of paraphrases in a list: near neighbours first, then a detector."""

from collections.abc import Callable, Sequence

import numpy as np

from paraphrase_rl.errors import require
from paraphrase_rl.text import tokens

Embedder = Callable[[Sequence[str]], np.ndarray]  # Texts to unit vectors [N, D].

_LEAST_COSINE = 0.45  # Pairs with less in common are not worth the detector's time.
_LEAST_MEAN_COSINE = 0.2  # Between two clusters that would have more than _FEW members together.
_FEW = 4


def candidates(vectors: np.ndarray, neighbours: int) -> np.ndarray:
    """Pairs of positions [M, 2] that are worth judging, each once."""
    faiss, (count, dimensions) = require("faiss", "mine"), vectors.shape
    if count < 20_000:
        index = faiss.IndexFlatIP(dimensions)
    else:
        lists = int(count**0.5)
        index = faiss.index_factory(dimensions, f"IVF{lists},Flat", faiss.METRIC_INNER_PRODUCT)
        index.train(vectors)
        index.nprobe = 24
    index.add(vectors)
    cosines, found = index.search(vectors, min(neighbours + 1, count))
    own = np.broadcast_to(np.arange(count)[:, None], found.shape)
    least = _LEAST_COSINE if count > 1000 else -1.0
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
    judge: Callable[[Sequence[tuple[str, str]]], np.ndarray],
    threshold: float,
    neighbours: int,
) -> list[list[int]]:
    """Clusters of two or more positions, largest first. Equal wordings always share a cluster."""
    positions: dict[str, list[int]] = {}
    for i, sentence in enumerate(sentences):
        if sentence:
            positions.setdefault(tokens.wording(sentence), []).append(i)
    groups = list(positions.values())
    distinct = [sentences[group[0]] for group in groups]
    if len(distinct) < 2:
        return [group for group in groups if len(group) > 1]
    vectors = embed(distinct)
    pairs = candidates(vectors, neighbours)
    chances = judge([(distinct[a], distinct[b]) for a, b in pairs])
    merged: dict[int, list[int]] = {}
    for group, owner in zip(groups, cluster(vectors, pairs, chances, threshold), strict=True):
        merged.setdefault(owner, []).extend(group)
    return sorted((sorted(c) for c in merged.values() if len(c) > 1), key=lambda c: (-len(c), c))
