"""Labelled pairs made by program, which a small edit decides.

Each kind of edit gives both labels, so that neither a word nor a high overlap gives the answer
away: a change on one side is NP, and the same change on both sides is P.
"""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from paraphrase_rl.data_prep.reader import Pair

Groups = list[list[str]]
_NUMBERS = "two three four five six seven eight nine ten".split()
_AUXILIARY = r"\b(is|are|was|were|can|should|would|could|will|did|does|do|has|have)"
_SLOT = re.compile(r"\[([^]]+)\]\((\w+)\)")
_FRAMES = {  # Two wordings of each.
    "sum": [("What is {}?", "How much is {}?"), ("Work out {}.", "Calculate {}.")],
    "sign": [
        ("What does {} mean?", "What is the meaning of {}?"),
        ("She replied with {}", "Her reply was {}"),
    ],
    "amount": [
        ("Send {} to my brother.", "Transfer {} to my brother."),
        ("The balance is {}.", "There is a balance of {}."),
        ("I was charged {} twice.", "You billed me {} two times."),
    ],
    "measure": [
        ("Set the limit to {}.", "Make {} the limit."),
        ("It changed by {} last week.", "Last week there was a change of {}."),
    ],
}


def word_lists(path: Path) -> dict[str, Groups]:
    lines = (line.split(": ") for line in path.read_text("utf-8").splitlines()[1:])
    return {
        kind: [group.replace("_", " ").split("/") for group in groups.split()]
        for kind, groups in lines
    }


def _replaced(text: str, old: str, new: str) -> str:
    return re.sub(rf"(?<![\w']){re.escape(old)}(?![\w'])", new, text, count=1)


def _negated(text: str) -> str:
    if re.search(r"n't\b| not\b| never\b", text):
        plain = text.replace("can't", "can").replace("won't", "will")
        return re.sub(r"n't\b| not\b| never\b", "", plain, count=1)
    short = re.sub(_AUXILIARY + " ", r"\1n't ", text, count=1)
    return short.replace("cann't", "can't").replace("willn't", "won't")


class Maker:
    """`paraphrases` are true pairs to edit. Each kind is a method that yields for ever."""

    def __init__(self, paraphrases: Sequence[Pair]) -> None:
        self.pairs, self.rng = paraphrases, random.Random(0)
        self.lists = word_lists(Path(__file__).with_suffix(".txt"))

    def _two(self, kind: str, group: int | None = None) -> list[str]:
        groups = self.lists[kind]
        return self.rng.sample(self.rng.choice(groups) if group is None else groups[group], 2)

    def _edits(self, edit: Callable[[str], Callable[[str], str] | None]) -> Iterator[Pair]:
        """`edit` looks at a sentence, and gives a change of meaning for it, if it has one."""
        while True:
            a, b = self.rng.sample(self.rng.choice(self.pairs)[:2], 2)
            if (change := edit(a)) and change(a) != a:
                both = change(b) != b
                yield Pair(change(a), b if both and self.rng.random() < 0.6 else a, "NP")
                if both and self.rng.random() < 0.7:
                    yield Pair(change(a), change(b), "P")

    def _words(self, kind: str) -> Iterator[Pair]:
        def edit(text: str) -> Callable[[str], str] | None:
            old, new = self._two(kind)
            return (lambda own: _replaced(own, old, new)) if old in text else None

        return self._edits(edit)

    def negations(self) -> Iterator[Pair]:
        return self._edits(lambda _: _negated)

    def reversals(self) -> Iterator[Pair]:
        return self._words("reverse")

    def names(self) -> Iterator[Pair]:
        return self._words("other")

    def numbers(self) -> Iterator[Pair]:
        def edit(text: str) -> Callable[[str], str] | None:
            if not (found := re.findall(rf"\b(?:\d+|{'|'.join(_NUMBERS)})\b", text)):
                return None
            old = self.rng.choice(found)
            near = self.rng.choice([f"{old}0", str(int(old) + 1)]) if old.isdigit() else ""
            new = near or self.rng.choice(_NUMBERS)
            return lambda own: _replaced(own, old, new)

        return self._edits(edit)

    def opposites(self) -> Iterator[Pair]:
        """An adjective against its opposite is NP, and against its negated opposite P."""
        frames = ["{} {}.", "I think {} {}.", "{} {}, you know.", "Well, {} {}.", "But {} {}!"]
        subjects = "it's/that's/this is/he's/she is/they're/you are/I'm/we were/the plan was"
        while True:
            (word, opposite), frame = self._two("opposite"), self.rng.choice(frames)
            subject = self.rng.choice(subjects.split("/"))
            plain, negated, other, twice = (
                (text := frame.format(subject, own))[0].upper() + text[1:]
                for own in (word, f"not {word}", opposite, f"not {opposite}")
            )
            yield Pair(plain, twice, "P")
            yield Pair(*self.rng.choice([(plain, negated), (plain, other), (negated, twice)]), "NP")

    def harmless(self) -> Iterator[Pair]:
        """Edits that change nothing, the empty one too."""
        while True:
            text, (old, new) = self.rng.choice(self.pairs).first, self._two("alike")
            digit = self.rng.randrange(len(_NUMBERS))
            for edited, share in (
                (_replaced(text, old, new), 1.0),
                (_replaced(text, _NUMBERS[digit], str(digit + 2)), 1.0),
                (re.sub(r"\b(is|are|was|did|does|do|have)n't", r"\1 not", text), 0.05),
                (text.lower().rstrip(".?!"), 0.005),
                (text + " ", 0.003),
            ):
                if edited != text and self.rng.random() < share:
                    yield Pair(text, edited.strip(), "P")

    def symbols(self) -> Iterator[Pair]:
        rng = self.rng
        while True:
            x, y = rng.randint(2, rng.choice([20, 500])), rng.randint(2, 99)
            kind, one, two = rng.choice(
                [
                    ("sum", *(f"{x} {sign} {y}" for sign in self._two("symbols", 1))),
                    ("sum", *(f"{x}{sign}{y}" for sign in self._two("symbols", 1))),
                    ("sum", f"{x} - {y}", f"{y} - {x}"),
                    ("sign", *self._two("symbols", 3)),
                    ("amount", *(f"{sign}{x}" for sign in self._two("symbols", 0))),
                    ("measure", *(f"{x} {unit}" for unit in self._two("symbols", 4))),
                    ("measure", f"{x} degrees", f"-{x} degrees"),
                    ("measure", *(f"{x % 12 + 1} {half}" for half in self._two("symbols", 5))),
                ]
            )
            a, b = rng.sample(rng.choice(_FRAMES[kind]), 2)
            if one != two:
                yield Pair(a.format(one), rng.choice([a, b]).format(two), "NP")
                yield Pair(a.format(one), b.format(one), "P")

    def roles(self) -> Iterator[Pair]:
        """Who does it to whom, in the active and the passive; and swaps that change nothing."""
        rng = self.rng
        while True:
            (x, y), (verb, past) = self._two("people"), rng.choice(self.lists["acts"])
            ask, (here, there) = rng.choice(["Why", "When", "How"]), self._two("other", 2)
            (formal, phrasal), thing = rng.choice(self.lists["phrasal"]), self._two("things")[0]
            frame, same = rng.choice(
                [
                    (f"The {{0}} {past} the {{1}}.", f"The {{1}} was {past} by the {{0}}."),
                    (f"{ask} do {{0}}s {verb} {{1}}s?", f"{ask} are {{1}}s {past} by {{0}}s?"),
                    (f"Can a {{0}} {verb} a {{1}}?", f"Is a {{0}} able to {verb} a {{1}}?"),
                    (f"Move the {thing} from {{2}} to {{3}}.",
                     f"Move the {thing} to {{3}} from {{2}}."),
                    ("Is {2} bigger than {3}?", "Is {3} smaller than {2}?"),
                ]
            )  # fmt: skip
            first = frame.format(x, y, here, there)
            yield Pair(first, rng.choice([frame, frame, same]).format(y, x, there, here), "NP")
            yield rng.choice(
                [
                    *[Pair(first, same.format(x, y, here, there), "P")] * 3,
                    Pair(f"The {x} and the {y} met.", f"The {y} and the {x} met.", "P"),
                    Pair(f"The {thing} was {formal}.", f"They {phrasal} the {thing}.", "P"),
                ]
            )


def commands(utterances: Sequence[tuple[str, str]]) -> Iterator[Pair]:
    """From SNIPS's texts and intents: another's wording with the same slot values is P, and with
    one value changed NP."""
    rng, alike = random.Random(0), defaultdict(list)
    for text, intent in utterances:
        slots = sorted(slot for _, slot in _SLOT.findall(text))
        if slots and len(set(slots)) == len(slots):
            alike[intent, *slots].append(text)

    def filled(text: str, values: dict[str, str]) -> str:
        return _SLOT.sub(lambda slot: values[slot[2]], text)

    groups = [group for group in alike.values() if len(group) > 1]
    while True:
        a, b = rng.sample(rng.choice(groups), 2)
        own, theirs = ({slot: value for value, slot in _SLOT.findall(t)} for t in (a, b))
        yield Pair(filled(a, own), filled(b, own), "P")
        slot = max(own, key=lambda slot: rng.random() * len(own[slot]))
        if own[slot].lower() != theirs[slot].lower() and rng.random() < 0.6:
            yield Pair(filled(a, own), filled(b, own | {slot: theirs[slot]}), "NP")
