"""A negation stays, though it may become a word that implies one: "not yet", "has yet to"."""

import regex

from paraphrase_rl.generation.guards import english
from paraphrase_rl.generation.guards.reading import Reading

_IMPLYING = frozenset(
    english.stem(word)
    for word in (
        "yet fail lack refuse decline deny avoid prevent stop quit cease hardly barely scarcely "
        "rarely seldom little few only unless except instead rather miss forget forgot ignore hate "
        "doubt wrong absent empty free nor zero 0 alone trouble difficulty struggle forbid "
        "forbidden prohibit ban refrain skip neglect non out off bad poor lost against"
    ).split()
)
_AFFIXED = regex.compile(r"(?:un(?!der|til|i[tvqof])|non|dis(?!c|t[ar]|p)).{4,}|.{3,}less")
_PREFIX = regex.compile(r"^(?:in|im|il|ir|dis)(?=.{4})")


class Negations:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.firm = self.loose = 0
        for i, word in enumerate(reading.words):
            if word in english.NEGATIONS:
                if self._is_loose(i):
                    self.loose += 1
                else:
                    self.firm += 1

    def _is_loose(self, i: int) -> bool:
        """Whether a faithful rewording may leave this negation out."""
        at = self._reading.at
        return (
            (at(i) == "not" and (at(i - 1) == "or" or at(i + 1) in ("only", "just")))
            or (at(i) == "no" and at(i + 1) in (",", "matter", "doubt"))
            or (at(i - 2) == "," and at(i + 2) == "?")  # ", isn't it?"
            or (self.firm > 0 and not english.COORDINATORS.isdisjoint(map(at, range(i - 3, i))))
        )

    def _most(self, other: "Negations") -> int:
        """The count, with each word that could stand for one of the other text's negations."""
        theirs = other._reading.stems
        return (
            self.firm
            + self.loose
            + sum(
                token.stem in _IMPLYING
                or bool(_AFFIXED.fullmatch(token.word))
                or _PREFIX.sub("", token.stem) in theirs
                or token.word.startswith(("imposs", "inab", "incap", "insuff", "incorr"))
                for token in self._reading.tokens
                if token.stem not in theirs
            )
            + ("yet to" in " ".join(self._reading.words) and "yet" in theirs)
        )

    def differ(self, other: "Negations") -> bool:
        fewer, more = (self, other) if self.firm < other.firm else (other, self)
        return fewer.firm < more.firm and fewer._most(more) < more.firm
