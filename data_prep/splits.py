"""Clusters of paraphrases, train/valid/test splits, and cross-validation folds."""

import dataclasses
import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.text.tokens import wording


@dataclasses.dataclass(frozen=True)
class Data:
    train: list[Pair]
    valid: list[Pair]
    test: list[Pair]
    sentences: list[Pair] = dataclasses.field(default_factory=list)  # For RL; each second is "".

    def hashes(self) -> dict[str, Any]:
        return {
            name: {"pairs": len(pairs), "sha256": content_hash(pairs)}
            for name, pairs in vars(self).items()
            if pairs or name != "sentences"
        }


def content_hash(pairs: Iterable[Pair]) -> str:
    """SHA-256 of the pairs as read, so the same in every file format."""
    digest = hashlib.sha256()
    for pair in pairs:
        digest.update(("\t".join(pair) + "\n").encode())
    return digest.hexdigest()


def pair_key(pair: Pair) -> frozenset[str]:
    """Equal for pairs that differ only in order, case, punctuation or spacing."""
    return frozenset((wording(pair.first), wording(pair.second)))


def components(count: int, edges: np.ndarray) -> np.ndarray:
    """The connected component [count] of each node, given edges [E, 2]."""
    from scipy.sparse import coo_array, csgraph  # Slow to import, and few commands need it.

    graph = coo_array((np.ones(len(edges)), tuple(edges.reshape(-1, 2).T)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def clusters(pairs: Sequence[Pair], key: Callable[[str], str] = wording) -> list[list[int]]:
    """Groups of row numbers such that no sentence occurs in two groups."""
    nodes: dict[str, int] = {}
    edges = np.array(
        [[nodes.setdefault(key(text), len(nodes)) for text in pair[:2]] for pair in pairs]
    )
    groups = defaultdict(list)
    for row, component in enumerate(components(len(nodes), edges)[edges[:, 0]]):
        groups[component].append(row)
    return list(groups.values())


def split(
    pairs: Sequence[Pair], sizes: Sequence[int], by: str, seed: int
) -> tuple[list[Pair], list[list[Pair]]]:
    """What remains for training, and one held-out set for each of `sizes`.

    `by="clusters"` moves whole clusters, so a set may come out smaller than asked.
    """
    groups = clusters(pairs) if by == "clusters" else [[row] for row in range(len(pairs))]
    rest: list[int] = []
    held: list[list[int]] = [[] for _ in sizes]
    for index in np.random.default_rng(seed).permutation(len(groups)):
        group = groups[index]
        room = (
            rows for rows, size in zip(held, sizes, strict=True) if len(rows) + len(group) <= size
        )
        next(room, rest).extend(group)
    return [pairs[row] for row in rest], [[pairs[row] for row in rows] for rows in held]


def fold(pairs: Sequence[Pair], index: int, count: int, seed: int) -> tuple[list[Pair], list[Pair]]:
    """All but one of `count` shuffled, stratified folds, and that one."""
    order = np.random.default_rng(seed).permutation(len(pairs))
    order = order[np.argsort([pairs[row].label for row in order], kind="stable")]
    held = np.arange(len(pairs)) % count == index
    rest, own = ([pairs[row] for row in np.sort(order[part])] for part in (~held, held))
    return rest, own
