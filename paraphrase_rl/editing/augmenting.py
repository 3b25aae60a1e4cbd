"""More examples for a classifier or a bot, in the file that it trains from."""

import dataclasses
import gzip
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from paraphrase_rl import files
from paraphrase_rl.data_prep import examples as example_files
from paraphrase_rl.data_prep import rasa, reader
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.examples import Example
from paraphrase_rl.editing.journal import Found, Journal
from paraphrase_rl.editing.rewriting import Paraphrase
from paraphrase_rl.errors import UserError
from paraphrase_rl.retrieval.mining import Embedder
from paraphrase_rl.text import batching, tokens
from paraphrase_rl.text.protection import Protected

_REPEAT, _STRAY = "repeated an example", "lay closer to another label"


@dataclasses.dataclass(frozen=True)
class Unanswered:
    text: str
    reason: str


@dataclasses.dataclass(frozen=True)
class Augmented:
    examples: int
    added: int
    rejected: dict[str, int]  # Candidates, by the objection to them.
    unanswered: list[Unanswered]  # The examples that had no sound paraphrase.
    model: str


def _room(labels: Sequence[str], n: int, balance: bool) -> Counter[str]:
    """How many examples each label may gain. Balancing raises all to the size of the largest, or
    to what the smallest can reach if that is more."""
    sizes = Counter(labels)
    level = max(max(sizes.values()), min(sizes.values()) * (n + 1))
    return Counter({k: level - size if balance else size * n for k, size in sizes.items()})


def _strays(
    examples: Sequence[Example], candidates: Sequence[Example], embed: Embedder
) -> set[Example]:
    """The candidates whose nearest example has another label."""
    labels = np.array([example.label for example in examples])
    if len(set(labels)) < 2 or not candidates:
        return set()
    vectors = embed([Protected(own.text).plain for own in (*examples, *candidates)])
    known, strays = vectors[: len(examples)], set()
    for rows in batching.chunks(range(len(candidates)), 256):
        for row, cosines in zip(rows, vectors[len(examples) :][rows] @ known.T, strict=True):
            own = labels == candidates[row].label
            if cosines[~own].max() > cosines[own].max():
                strays.add(candidates[row])
    return strays


def choose(
    examples: Sequence[Example],
    find: Callable[[Sequence[str]], dict[str, Found]],
    embed: Embedder,
    n: int,
    balance: bool = False,
) -> tuple[list[list[str]], Counter[str], list[Unanswered]]:
    """Each example's new texts, the objections to others, and the examples that got nothing."""

    def wording(text: str) -> str:
        return tokens.wording(Protected(text).plain)

    room = _room([example.label for example in examples], n, balance)
    rows = [i for i, example in enumerate(examples) if room[example.label]]
    found = find(list(dict.fromkeys(examples[i].text for i in rows)))
    rejected = Counter(why for own in found.values() for why in own.objections)
    waiting = {
        i: [Example(text, examples[i].label) for text in found[examples[i].text].texts]
        for i in rows
    }
    strays = _strays(examples, [own for i in rows for own in waiting[i]], embed)
    seen, added = {wording(own.text) for own in examples}, [list[str]() for _ in examples]
    # Every example gets its best paraphrase before any gets its second. Of two that are the same,
    # the label with more room takes it.
    rows.sort(key=lambda i: -room[examples[i].label] * balance)
    for _ in range(n):
        for i in rows:
            while waiting[i] and room[examples[i].label]:
                candidate = waiting[i].pop(0)
                if (key := wording(candidate.text)) in seen or candidate in strays:
                    rejected[_REPEAT if key in seen else _STRAY] += 1
                    continue
                seen.add(key)
                added[i].append(candidate.text)
                room[candidate.label] -= 1
                break
    unanswered = [
        Unanswered(text, found[text].reason or f"each paraphrase {_REPEAT} or {_STRAY}")
        for i in sorted(rows)
        for text in [examples[i].text]
        if not added[i] and not waiting[i]
    ]
    return added, rejected, unanswered


@dataclasses.dataclass(frozen=True)
class Augmenter:
    paraphrase: Paraphrase
    embed: Embedder
    model: str
    fingerprint: str  # Of all that `paraphrase` depends on.

    def __call__(
        self, path: str, out: Path, n: int, balance: bool, options: ReadOptions
    ) -> Augmented:
        source = example_files.read(path, options)
        with files.atomic(out, [path]) as scratch:
            journal = Journal(out, self.fingerprint, self.paraphrase)
            added, rejected, unanswered = choose(source.examples, journal, self.embed, n, balance)
            written = source.extended(added)
            scratch.write_bytes(gzip.compress(written) if out.suffix.lower() == ".gz" else written)
        journal.close()
        counts = len(source.examples), sum(map(len, added))
        return Augmented(*counts, dict(rejected.most_common()), unanswered, self.model)


def check_paths(path: str, out: Path) -> None:
    """Refuses at once what would fail only after a model has loaded."""
    files.refuse_overwrite(out, [path])
    kinds = [reader.suffix_of(str(own)) for own in (path, out)]
    if path != "-" and kinds[0] != kinds[1] and not set(kinds) <= set(rasa.SUFFIXES):
        raise UserError(f"{out}: the output has the input's format, so name it *{kinds[0]}")
