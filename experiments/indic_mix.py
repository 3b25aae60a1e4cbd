"""Writes the files that indic-detector trains on.

    python -m experiments.indic_mix DATA ENGLISH_MIX OUT

DPIL's labels can be guessed from overlap, and in Tamil from the second sentence alone. So a program
adds pairs that neither gives away: a sentence with a near one from another pair, with its own
negative, or with another city or number. No pair has a sentence of a test file.
"""

import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import regex

from experiments.detector_mix import balanced, drawn, write
from paraphrase_rl.data_prep import reader, splits
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.retrieval import tfidf
from paraphrase_rl.text.tokens import wording

DPIL = ("Tamil", "Malayalam", "Hindi", "Punjabi")
_END = r"(?=[\s.|।]*$)"
_NEGATIONS = {  # The first rule that fits a sentence gives its negative.
    "Tamil": [
        (r"ப்பட்ட(து|னர்|ார்|ன)|ப்பட்டுள்ள(து|னர்|ார்)", "ப்படவில்லை"),
        (r"த்த(ார்|னர்|து)|த்துள்ள(ார்|து|னர்)|(?<=நட|உயிரிழ)ந்த(து|னர்|ார்)", "க்கவில்லை"),
        (r"(?<=செய்)த(ார்|னர்|து|ுள்ளது|ுள்ளனர்)", "யவில்லை"),
        (r"ின(ார்|ர்)|ிய(து|ுள்ளார்|ுள்ளது)|(?<=பெற)்ற(து|ார்|னர்)", "வில்லை"),
        (r"வேண்டும்", "வேண்டாம்"),
    ],
    "Malayalam": [(r"(?<=ച്ച|ഞ്ഞ|ന്ന|ട്ട|ത്ത|യ്ത|ണ്ട)(ു|്)|ും", "ില്ല"), (r"ാണ്", "ല്ല")],
    "Hindi": [(r"(?<= )(किया|की|दिया|हुआ|हुई|हुए|मिला|मिली|गया|गई|होगा|सकता)( है| था)?", r"नहीं \g<0>")],
    "Punjabi": [(r"(?<= )(ਕੀਤਾ|ਕੀਤੀ|ਹੋਇਆ|ਹੋਈ|ਦਿੱਤਾ|ਦਿੱਤੀ|ਗਿਆ|ਗਈ)( ਹੈ| ਸੀ)?", r"ਨਹੀਂ \g<0>")],
    "Marathi": [("आहेत", "नाहीत"), ("आहे", "नाही"), ("होत(ा|ी|े)", r"नव्हत\1")],
}  # fmt: skip


def _tables() -> tuple[dict[str, list[str]], dict[str, list[list[str]]]]:
    cities, frames = {}, defaultdict(list)
    for line in Path(__file__).with_name("indic_pairs.txt").read_text("utf-8").splitlines()[1:]:
        kind, _, rest = line.partition(": ")
        if kind.endswith("cities"):
            cities[kind.split()[0]] = rest.split()
        else:
            frames[kind].append(rest.split("|"))
    return cities, frames


def _everyday(cities: list[str], frames: list[list[str]], rng: random.Random) -> Iterator[Pair]:
    for _ in range(22 * len(frames)):
        own, other = rng.sample(frames, 2)
        values = {"c": rng.choice(cities), "n": rng.randint(2, 12)}
        plain, negative, reworded = (frame.format(**values) for frame in own)
        name = rng.choice([name for name in values if f"{{{name}}}" in own[0]])
        changed = values | {name: rng.choice(cities) if name == "c" else rng.randint(2, 60)}
        *words, verb = (first := rng.choice([plain, negative])).split()
        moved = " ".join([*words[1:], words[0], verb])
        yield rng.choice([Pair(plain, reworded, "P")] * 3 + [Pair(first, moved, "P")])
        wrong = [negative] * 3 + [own[i].format(**changed) for i in (0, 0, 2)]
        second = rng.choice([*wrong, other[0].format(**values)])
        if second not in (plain, reworded):
            yield Pair(rng.choice([plain, plain, reworded]), second, "NP")


def _edited(
    pairs: Sequence[Pair], language: str, cities: list[str], rng: random.Random
) -> Iterator[Pair]:
    """Real sentences against their edits: NP if the meaning changes, P if only the order does."""
    city = regex.compile(rf"(?<!\w)({'|'.join(cities)})")
    for text in (text for pair in pairs for text in pair[:2] if 4 <= len(text.split()) <= 12):
        rules = (regex.sub(f"(?:{old}){_END}", new, text) for old, new in _NEGATIONS[language])
        edits = [
            *[next((own for own in rules if own != text), text)] * 2,
            city.sub(rng.choice(cities), text, 1),
            regex.sub("[0-9]+", lambda n: str(int(n[0]) + rng.randint(1, 30)), text, count=1),
        ]
        if edits := [own for own in edits if own != text]:
            *words, verb = text.split()
            cut = rng.randrange(1, len(words))
            moved = " ".join([*words[cut:], *words[:cut], verb])
            yield Pair(rng.choice([text, text, moved]), rng.choice(edits), "NP")
            yield Pair(text, rng.choice([moved] * 6 + [text]), "P")


def _crossed(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """A paraphrase's first sentence with the nearest second one that is plainly about another
    event."""
    pairs = [pair for pair in pairs if pair.label == "P"]
    vectors = tfidf.embed([text for pair in pairs for text in pair[:2]])
    cosines = vectors[::2] @ vectors[1::2].T
    cosines[cosines > 0.5 * cosines.diagonal()[:, None]] = -1
    for pair, near in zip(pairs, np.argmax(cosines, 1), strict=True):
        yield Pair(pair.first, pairs[near].second, "NP")


def main(data: Path, english: Path, out: Path) -> None:
    rng, (cities, frames) = random.Random(0), _tables()
    tests = [*sorted(data.glob("dpil/Test*.xml")), *sorted(data.glob("dpil/*.tsv"))]
    tests += [data / "marathi/test.tsv", data / "marathi/valid.tsv"]
    held = {wording(t) for path in tests for p in reader.read_pairs(str(path)) for t in p[:2]}
    files: dict[str, list[Pair]] = defaultdict(list)
    files["valid"] = drawn(reader.read_pairs(str(data / "marathi/valid.tsv")), 200)
    for language in (*DPIL, "Marathi"):
        name = f"dpil/dpil-{language}-train-Task1.xml" if language in DPIL else "marathi/train.tsv"
        pairs = [p for p in reader.read_pairs(str(data / name)) if not splits.pair_key(p) & held]
        if language in DPIL:
            pairs, valid = splits.fold(pairs, 0, 12, 0)
            files["valid"] += valid
            files["crossed"] += drawn(list(_crossed(pairs)), 400 if language == "Tamil" else 120)
        files[language.lower()] = drawn(
            pairs, {"Punjabi": 800, "Malayalam": 1700}.get(language, 2500)
        )
        edited = list(_edited(pairs, language, cities[language], rng))
        files["edited"] += balanced(edited, 1000 if language == "Tamil" else 350)
        files["everyday"] += _everyday(cities[language], frames[language], rng)
    for name, count in (("hard", 900), ("general", 400), ("stsb", 500), ("qqp", 500)):
        files["english"] += drawn(reader.read_pairs(str(english / f"{name}.tsv")), count)
    for name, pairs in files.items():
        write(out / f"{name}.tsv", pairs)
        print(name, dict(Counter(pair.label for pair in pairs)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
