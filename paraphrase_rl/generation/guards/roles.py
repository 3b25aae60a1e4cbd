"""Who does what to whom, and in which direction, going by the small words around each word."""

from collections import Counter
from itertools import combinations, permutations, product
from typing import NamedTuple

from paraphrase_rl.generation.guards import english
from paraphrase_rl.generation.guards.reading import Kind, Reading

_MARKERS = {word: word for word in english.PREPOSITIONS}
_MARKERS |= dict.fromkeys(("into", "onto", "toward", "towards", "until", "till"), "to")
_DURATIONS = frozenset(map(english.stem, "second minute hour day week month year".split()))
_SKIPPED = english.DETERMINERS | english.words("$ € £ ¥ ₹")
_LINKS = english.COORDINATORS | english.words(", / plus times")
_BREAKS = _LINKS | english.SUBORDINATORS | english.QUESTION_WORDS | english.words(". ? ! ; : ( )")
_SYMMETRIC = english.COPULAS | english.words("married marries marry met meet meets equals 's")
_OPPOSITE_PAIRS = (
    "on off, up down, in out, left right, least most, before after, earlier later, above below, "
    "over under, more less, more fewer, maximum minimum, max min, plus minus, add subtract, "
    "multiplied divided, multiply divide, increase decrease, increase reduce, raise lower, "
    "enable disable, activate deactivate, upgrade downgrade, upload download, import export"
)
_OPPOSITES = {pair for text in _OPPOSITE_PAIRS.split(",") for pair in permutations(text.split())}
_HAVE_OPPOSITES = frozenset(word for word, _ in _OPPOSITES)
_VERBS = frozenset(map(english.stem, english.IMPERATIVES))
_VOICES = {("", "", "", ""), ("", "", "", "by"), ("", "by", "", "")}  # Two words' markers, twice.
_HAVING = english.words("has have had")
_MOST_PLACES = 60  # Pairs of places are compared, so a long text's later ones are left out.


class Place(NamedTuple):
    position: int
    marker: str  # The preposition that governs the word; "of" for an owner; "" for none.
    left: str  # The neighbours' stems, without determiners.
    right: str


class Roles:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.places = reading, dict[str, Place]()  # Of words that occur once.
        counts = Counter(reading.content)
        self._tokens = tokens = [token for token in reading.tokens if token.word not in _SKIPPED]
        stems = [".", *(t.stem if t.word[0] not in ".?!" else "." for t in tokens), "."]
        marker = ""
        for i, token in enumerate(tokens):
            if not token.is_content:
                infinitive = stems[i + 2] in _VERBS and stems[i + 3 : i + 4] != ["."]
                idle = token.word == "to" and (infinitive or stems[i] == "accord")
                following = tokens[i + 1].word if i + 1 < len(tokens) else ""
                idle |= token.word in ("of", "for", "in", "on") and _is_gerund(following)
                marker = "" if idle else _MARKERS.get(token.word, "")
            elif counts[token.stem] == 1:
                role = "of" if stems[i + 2] == "'s" else marker
                self.places[token.stem] = Place(i, role, stems[i], stems[i + 2])

    def _between(self, first: Place, second: Place) -> list[str]:
        start, end = sorted((first.position, second.position))
        return [token.word for token in self._tokens[start + 1 : end] if token.word != "not"]

    def _acts_on(self, first: Place, second: Place) -> bool:
        """Whether only a verb, with its helpers, stands between two words."""
        between = self._between(first, second)
        return (
            0 < len(between) < 5
            and _BREAKS.isdisjoint(between)
            and _SYMMETRIC.isdisjoint(between[-1:])
            and english.SUBJECTS.isdisjoint(between)
        )

    def _verb(self, first: Place, second: Place) -> list[str]:
        """The stem of the one content word between two places, or nothing."""
        start, end = sorted((first.position, second.position))
        stems = [token.stem for token in self._tokens[start + 1 : end] if token.is_content]
        return stems if len(stems) == 1 else []

    def _are_listed(self, first: Place, second: Place) -> bool:
        """Whether the order of two words is free: "tea or coffee", "big red", "Tom met Mary"."""
        between = self._between(first, second)
        if len(between) == 1 and between[0] in _SYMMETRIC:
            return True
        return not between or (
            not _LINKS.isdisjoint(between) and english.PREPOSITIONS.isdisjoint(between)
        )

    def _swaps(self, other: "Roles", a: str, b: str, named: bool) -> bool:
        """`a` precedes `b` here. `named` says that both are names or numbers."""
        own_a, own_b, new_a, new_b = (
            self.places[a],
            self.places[b],
            other.places[a],
            other.places[b],
        )
        crossed = new_b.position < new_a.position
        markers, new_markers = (own_a.marker, own_b.marker), (new_a.marker, new_b.marker)
        if self._tokens[own_a.position].kind is Kind.NUMBER is self._tokens[own_b.position].kind:
            counted = own_a.right != own_b.right and "." not in (own_a.right, own_b.right)
            counted &= _LINKS.isdisjoint((own_a.right, own_b.right))
            if counted and (own_a.right, own_b.right) == (new_b.right, new_a.right):
                return True
        if crossed and own_a[2:] == new_b[2:] and own_b[2:] == new_a[2:]:
            return not self._are_listed(own_a, own_b)
        if markers[0] != markers[1] and markers == new_markers[::-1]:
            directed = crossed and "to" in markers and len(self._between(own_a, own_b)) == 1
            directed = directed and len(other._between(new_a, new_b)) == 1
            # "Mars has a radius of 3390", "the radius of Mars is 3390".
            between = self._between(own_a, own_b) + other._between(new_a, new_b)
            if "of" in markers:
                apart = crossed or not english.COPULAS.isdisjoint(between)  # Not one long name.
                named &= apart and _HAVING.isdisjoint(between)
            return directed or (named and not self._are_listed(own_a, own_b))
        if markers + new_markers not in _VOICES:
            return False
        if not (self._acts_on(own_a, own_b) and other._acts_on(new_a, new_b)):
            return False
        verb = self._verb(own_a, own_b)
        if not named and (not verb or verb != other._verb(new_a, new_b)):
            return False
        return crossed == (markers == new_markers)  # The order changed or the voice did, not both.

    def swapped(self, other: "Roles", names: set[str]) -> bool:
        """Whether two words took each other's roles. `names` are stems, and include numbers."""
        shared = [stem for stem in self.places if stem in other.places][:_MOST_PLACES]
        moved = [stem for stem in shared if self.places[stem][1:] != other.places[stem][1:]]
        return any(
            self._swaps(other, a, b, a in names and b in names) for a, b in combinations(moved, 2)
        )

    def redirected(self, other: "Roles", names: set[str]) -> bool:
        """Whether "to" became "from", or fell away, or a word became its opposite."""
        for stem, own in self.places.items():
            new = other.places.get(stem)
            if new and own.marker and new.marker != own.marker:
                if {own.marker, new.marker} == {"to", "from"}:
                    return True
                # "Send John money" has moved John, but "upgrade version 2" has only lost "to".
                if _loses_direction(own, new, stem, names) and self._head(own) == other._head(new):
                    return True
        own_words, new_words = self.reading.word_set, other.reading.word_set
        gone, added = own_words - new_words, new_words - own_words
        pairs = product(gone & _HAVE_OPPOSITES, added & _HAVE_OPPOSITES)
        return any(pair in _OPPOSITES and self._replaces(other, *pair) for pair in pairs)

    def _head(self, place: Place) -> str:
        """The stem before a word's phrase: "upgrade" in "upgrade to version 2"."""
        i = place.position
        while i and self._tokens[i - 1].is_content and place.position - i < 2:
            i -= 1
        if i and place.marker and self._tokens[i - 1].word in _MARKERS:
            return self._tokens[i - 2].stem if i > 1 else "."
        return self._tokens[i].stem if i < place.position else "."

    def _replaces(self, other: "Roles", word: str, opposite: str) -> bool:
        """Whether an opposite stands where a word stood, and so says the opposite."""
        own, new = self.reading, other.reading
        if word in ("on", "off", "up", "down") and not own.word_set.isdisjoint(("turn", "switch")):
            return True
        i, j = own.words.index(word), new.words.index(opposite)
        beside = own.at(i - 1) == new.at(j - 1) or own.at(i + 1) == new.at(j + 1)
        if word in ("before", "after", "above", "below", "more", "less"):
            # "A before B" is "B after A", where what follows the word has changed.
            return beside and _next_content(own, i) == _next_content(new, j)
        return beside


def _loses_direction(own: Place, new: Place, stem: str, names: set[str]) -> bool:
    """Whether a preposition changed for the worse, given that the word before it is the same."""
    if not new.marker:
        if own.marker not in ("to", "from", "for") or own.right in _DURATIONS:
            return False  # "Wait for 5 minutes", "wait 5 minutes".
        return own.right in names or (stem in names and own.right == new.right)
    if own.marker == "to":
        return new.marker in ("of", "in", "on") or (new.marker == "for" and stem in names)
    return own.marker == "from" and new.marker in ("on", "for")


def _is_gerund(word: str) -> bool:
    return word.endswith("ing") and not word.endswith(("thing", "string", "morning", "evening"))


def _next_content(reading: Reading, i: int) -> list[str]:
    return [token.stem for token in reading.tokens[i + 1 :] if token.is_content][:2]
