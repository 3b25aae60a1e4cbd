"""Writes the files that general-detector trains on, and the panel that it is measured on.

    python -m experiments.detector_mix DATA OUT

Each training file is free of the held-out sentences. QQP's split shares sentences by design, so
there only the pairs are kept apart. Tweets, and a third of CLINC150's intents, are in no training
file, to show what carries over.
"""

import csv
import itertools
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from experiments import hard_pairs
from paraphrase_rl.data_prep import reader, splits, writer
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.retrieval import tfidf
from paraphrase_rl.text.tokens import wording

Utterances = list[tuple[str, str]]
_HELD_OUT = (
    *("mrpc/msr_paraphrase_test.txt", "paws/dev.tsv", "paws/test.tsv", "general/valid.tsv"),
    *("labelled/stsb-valid.tsv", "labelled/semantoneg-valid.tsv"),
)
_HARD = {"negations": 1100, "reversals": 900, "names": 900, "numbers": 600, "opposites": 1100}
_HARD |= {"harmless": 700, "symbols": 900, "roles": 900}


def utterances(path: Path) -> Utterances:
    with path.open(encoding="utf-8", newline="") as file:
        return [(text, intent) for text, intent in csv.reader(file, "excel-tab")][1:]


def unseen_intents(rows: Utterances) -> set[str]:
    return set(sorted({intent for _, intent in rows})[::3])


def write(path: Path, pairs: Iterable[Pair]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    writer.write_table(path, [["first", "second", "label"], *map(list, pairs)])


def drawn(pairs: Sequence[Pair], count: int) -> list[Pair]:
    return random.Random(0).sample(pairs, min(count, len(pairs)))


def balanced(pairs: Sequence[Pair], count: int) -> list[Pair]:
    sides = [[pair for pair in pairs if pair.label == label] for label in ("P", "NP")]
    return [pair for side in sides for pair in drawn(side, min(count // 2, *map(len, sides)))]


def _requests(rows: Utterances) -> Iterator[Pair]:
    """A request and a near one of another intent is NP. One of the same intent is P, if they differ
    only in words that many of its requests use, and so probably in no name or amount."""
    words = [set(text.split()) for text, _ in rows]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for own, (_, intent) in zip(words, rows, strict=True):
        counts[intent].update(own)
    common = {word for word, _ in Counter(itertools.chain(*words)).most_common(100)}
    vectors, intents = tfidf.embed([text for text, _ in rows]), np.array([i for _, i in rows])
    rng = random.Random(0)
    for i, (text, intent) in enumerate(rows):
        near, same = np.argsort(-(vectors @ vectors[i])), intents == intent
        yield Pair(text, rows[rng.choice(near[~same[near]][:5].tolist())][0], "NP")
        j = rng.choice(near[same[near]][1:12].tolist())
        least = max(3, same.sum() // 8)
        if all(w in common or counts[intent][w] >= least for w in words[i] ^ words[j]):
            yield Pair(text, rows[j][0], "P")


def _tweets(pairs: Sequence[Pair]) -> list[Pair]:
    """The corpus has only paraphrases. A tweet with the nearest one on another story is NP."""
    story = {row: i for i, rows in enumerate(splits.clusters(pairs)) for row in rows}
    vectors = tfidf.embed([text for pair in pairs for text in pair[:2]])
    stories, found = np.array([story[i] for i in range(len(pairs))]), []
    for i, pair in enumerate(pairs):
        near = np.where(stories == story[i], -1, vectors[1::2] @ vectors[2 * i]).argmax()
        found += [pair._replace(label="P"), Pair(pair.first, pairs[int(near)].second, "NP")]
    return found


def main(data: Path, out: Path) -> None:
    def read(name: str) -> list[Pair]:
        return [p._replace(label=p.label or "P") for p in reader.read_pairs(str(data / name))]

    clinc, valid = (utterances(data / f"intents/clinc150-{s}.tsv") for s in ("train", "valid"))
    snips, unseen = utterances(data / "intents/snips-train.tsv"), unseen_intents(clinc)
    panel = {
        "similarity": read("labelled/stsb-valid.tsv"),
        "negation": read("labelled/semantoneg-valid.tsv"),
        "commands": list(_requests([row for row in valid if row[1] in unseen])),
        "word_swaps": read("paws/dev.tsv"),
        "tweets": _tweets(read("twitter/valid.tsv")),
        "qqp": read("qqp/valid.tsv"),
    }
    for name, pairs in panel.items():
        write(out / "panel" / f"{name}.tsv", balanced(pairs, 600))
    held = {wording(text) for name in _HELD_OUT for pair in read(name) for text in pair[:2]}
    held |= {wording(text) for text, _ in valid + utterances(data / "intents/clinc150-test.tsv")}
    quora = set(map(splits.pair_key, read("qqp/valid.tsv") + read("qqp/test.tsv")))

    def clean(pairs: Iterable[Pair]) -> list[Pair]:
        distinct = {splits.pair_key(pair): pair for pair in pairs}
        return [pair for key, pair in distinct.items() if key not in quora and not key & held]

    def short(name: str, words: int = 24) -> list[Pair]:
        return clean(pair for pair in read(name) if len(pair.first.split()) <= words)

    general = {"paranlu": 2200, "tatoeba": 1300, "wmt": 900, "sgd-x": 500, "webnlg": 300}
    positives = {name: short(f"general/{name}.tsv") for name in general}
    questions = clean(read("qqp/train.tsv"))
    editable = [pair for name in ("paranlu", "tatoeba", "wmt") for pair in positives[name]]
    maker = hard_pairs.Maker(editable + drawn([p for p in questions if p.label == "P"], 8000))
    made = (itertools.islice(getattr(maker, kind)(), count) for kind, count in _HARD.items())
    files = {
        "qqp": balanced(questions, 17000),
        "paws": clean(read("paws/train-part.tsv")),
        "paws-qqp": balanced(short("labelled/paws-qqp.tsv"), 2400),
        "mrpc": balanced(clean(read("mrpc/msr_paraphrase_train.txt")), 1200),
        "stsb": drawn(short("labelled/stsb-train.tsv"), 2600),
        "cannot": drawn(short("labelled/cannot.tsv", 16), 1000),
        "apt": balanced(short("labelled/apt.tsv"), 1000),
        "general": [pair for name, n in general.items() for pair in drawn(positives[name], n)],
        "hard": clean(itertools.chain(*made)),
        "requests": balanced(clean(_requests([r for r in clinc if r[1] not in unseen])), 2400)
        + clean(itertools.islice(hard_pairs.commands(snips), 1200)),
    }
    for name, pairs in files.items():
        write(out / f"{name}.tsv", pairs)
        print(name, dict(Counter(pair.label for pair in pairs)))
    # For calibration. Tweets stay out of this too.
    write(out / "valid.tsv", (p for n in panel if n != "tweets" for p in balanced(panel[n], 400)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
