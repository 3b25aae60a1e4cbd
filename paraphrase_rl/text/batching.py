"""Padding, and batches that depend on nothing but the seed and the step."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def pad(
    rows: Sequence[Sequence[int]], length: int, count: int | None = None, fill: int = 0
) -> np.ndarray:
    """Rows of at most `length` ids as an array [count, length]; extra rows are all padding."""
    array = np.full((len(rows) if count is None else count, length), fill, np.int32)
    for i, row in enumerate(rows):
        array[i, : len(row)] = row
    return array


def take(array: np.ndarray, rows: np.ndarray, fill: int = 0) -> np.ndarray:
    """`array[rows]`, with `fill` where the row is -1."""
    taken = array[rows]
    taken[rows < 0] = fill
    return taken


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(itertools.islice(iterator, size)):
        yield chunk


def bucket_edges(buckets: Sequence[int], limit: int) -> list[int]:
    """The padded lengths in use. Each costs one compilation."""
    return sorted({edge for edge in buckets if edge < limit} | {limit})


def sorted_batches(
    lengths: np.ndarray, size: int, edges: Sequence[int], order: np.ndarray | None = None
) -> list[tuple[np.ndarray, int]]:
    """Batches of similar length, as (row numbers [size], padded length). -1 fills the last."""
    padded = np.asarray(edges)[np.searchsorted(edges, lengths)]
    if order is None:
        order = np.argsort(lengths, kind="stable")
    order = order[np.argsort(padded[order], kind="stable")]
    table = np.concatenate([order, np.full(-len(order) % size, -1)]).reshape(-1, size)
    return [(rows, int(padded[rows[rows >= 0]].max())) for rows in table]


def separate_batches(
    lengths: np.ndarray, sizes: tuple[int, int], edges: Sequence[int]
) -> list[tuple[np.ndarray, int]]:
    """As `sorted_batches`, but a row's padded length depends on its own length alone. Another
    length rounds sums differently, and int8 would magnify that into another answer.

    The second of `sizes` serves where few rows are left, so that little is wasted on padding.
    """
    padded, batches = np.asarray(edges)[np.searchsorted(edges, lengths)], []
    for edge in np.unique(padded).tolist():
        rows = np.flatnonzero(padded == edge)
        rows = rows[np.argsort(lengths[rows], kind="stable")]
        while len(rows):
            size = sizes[0] if len(rows) ** 2 > sizes[0] * sizes[1] else min(sizes)
            own, rows = rows[:size], rows[size:]
            batches.append((np.pad(own, (0, size - len(own)), constant_values=-1), edge))
    return batches


class Schedule:
    """Shuffled epochs of length-bucketed batches; every example comes once an epoch."""

    def __init__(self, lengths: np.ndarray, size: int, edges: Sequence[int], seed: int) -> None:
        self._lengths, self._size, self._edges, self._seed = lengths, size, edges, seed
        self.steps_per_epoch = -(-len(lengths) // size)
        self._epoch = -1
        self._batches: list[tuple[np.ndarray, int]] = []

    def __call__(self, step: int) -> tuple[np.ndarray, int]:
        epoch, position = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            rng = np.random.default_rng([self._seed, epoch])
            order = rng.permutation(len(self._lengths))
            batches = sorted_batches(self._lengths, self._size, self._edges, order)
            self._batches = [batches[i] for i in rng.permutation(len(batches))]
            self._epoch = epoch
        return self._batches[position]
