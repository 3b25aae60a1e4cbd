"""Checks that a candidate keeps what a paraphrase must: numbers, names and negation."""

import dataclasses
from collections.abc import Container, Iterable, Sequence

import regex

from paraphrase_rl.text import tokens
from paraphrase_rl.text.surface import Source

_NUMBER = regex.compile(r"\d+(?:[.,:]\d+)*")
_NUMBER_WORDS = {
    **{
        word: str(value)
        for value, word in enumerate(
            "two three four five six seven eight nine ten eleven twelve".split(), 2
        )
    },
    **{word: word for word in "twenty thirty forty fifty hundred thousand million billion".split()},
}
_NEGATIONS = frozenset(
    "no not never none nor neither nobody nothing nowhere without cannot dont doesnt didnt isnt "
    "arent cant wont".split()
)


def numbers(words: Iterable[str]) -> list[str]:
    """The distinct numbers, in order. "one" is left out, being a pronoun more often than not."""
    found = (
        _NUMBER.findall(_NUMBER_WORDS.get(word, word)) or [_NUMBER_WORDS.get(word)]
        for word in words
    )
    return list(dict.fromkeys(number for group in found for number in group if number))


def is_negation(word: str) -> bool:
    return word in _NEGATIONS or word.endswith("n't")


def is_loaded(word: str, known_names: Container[str]) -> bool:
    """Whether a word changes the meaning of any sentence that it is added to."""
    return (word in known_names and word != "i") or bool(numbers([word])) or is_negation(word)


@dataclasses.dataclass(frozen=True)
class Guard:
    source: Source
    names: list[str]  # In the source's order.
    kept: list[list[str]]  # The phrases that the user protects.
    known_names: Container[str]

    @classmethod
    def build(
        cls,
        source: Source,
        keep: Iterable[Sequence[str]],
        vocabulary: Container[str],
        known_names: Container[str],
    ) -> "Guard":
        """A name is a capitalised word, a word usually capitalised, or one the model never saw."""
        marked = source.names
        names = [
            word
            for word in dict.fromkeys(source.words)
            if tokens.is_word(word) and word != "i"
            if word in marked or word in known_names or word not in vocabulary
        ]
        kept = [list(phrase) for phrase in keep if _contains(source.words, phrase)]
        return cls(source, names, kept, known_names)

    @property
    def required(self) -> set[str]:
        """Words that the search must produce before it may end."""
        digits = {word for word in self.source.words if _NUMBER.search(word)}
        return {*self.names, *digits, *(word for phrase in self.kept for word in phrase)}

    def _loses_possessive(self, words: Sequence[str]) -> bool:
        """Whether a capitalised name lost its 's, as in McDonald's, with no "of" in its place."""
        own = self.source.words
        return words.count("of") <= own.count("of") and any(
            _contains(own, (name, "'s")) and not _contains(words, (name, "'s"))
            for name in self.source.names
        )

    def objection(self, words: Sequence[str]) -> str | None:
        """Why the candidate is rejected, or None."""
        own = self.source.words
        if tokens.wording(" ".join(words)) == tokens.wording(" ".join(own)):
            return "repeated the input"
        if not all(_contains(words, phrase) for phrase in self.kept):
            return "lost a protected word"
        if numbers(words) != numbers(own):
            return "changed a number"
        if sum(map(is_negation, words)) != sum(map(is_negation, own)):
            return "changed a negation"
        names = [
            w
            for w in dict.fromkeys(words)
            if w in self.names or (w in self.known_names and w != "i")
        ]
        if names != self.names or self._loses_possessive(words):
            return "changed a name"
        # Short words are mostly grammar, which may well repeat.
        stutters = any(len(w) > 3 and words.count(w) > max(1, own.count(w)) for w in words)
        return "repeated a word" if stutters else None


def _contains(words: Sequence[str], phrase: Sequence[str]) -> bool:
    return any(list(words[i : i + len(phrase)]) == list(phrase) for i in range(len(words)))
