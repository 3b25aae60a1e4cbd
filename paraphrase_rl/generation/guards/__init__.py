"""Checks that a candidate keeps what a paraphrase must. docs/guards.md lists the objections."""

import dataclasses
from collections.abc import Callable, Container, Iterable, Sequence

from paraphrase_rl.generation.guards import debris, english, mood, names, numerals
from paraphrase_rl.generation.guards.coverage import Content
from paraphrase_rl.generation.guards.negation import Negations
from paraphrase_rl.generation.guards.quantities import Quantities, is_unit
from paraphrase_rl.generation.guards.reading import Kind, Reading
from paraphrase_rl.generation.guards.roles import Roles
from paraphrase_rl.text import tokens
from paraphrase_rl.text.surface import Source

_VERBATIM = {
    Kind.ADDRESS: "changed an address",
    Kind.EXPRESSION: "changed an expression",
    Kind.IDENTIFIER: "changed an identifier",
    Kind.EMOJI: "changed an emoji",
}


def is_loaded(word: str, known_names: Container[str]) -> bool:
    """Whether a word changes the meaning of any sentence that it is added to."""
    return (
        (word in known_names and word != "i")
        or any(map(str.isdigit, word))
        or (word in numerals.WORDS and word not in numerals.AMBIGUOUS)
        or word == "nor"
        or not english.NEGATIONS.isdisjoint(Reading(word).words if "n" in word else ())
    )


def _verbatim(reading: Reading) -> set[tuple[Kind, str]]:
    return {(token.kind, token.word) for token in reading.tokens if token.kind in _VERBATIM}


def _find(words: Sequence[str], phrase: Sequence[str]) -> int | None:
    starts = (i for i in range(len(words)) if list(words[i : i + len(phrase)]) == list(phrase))
    return next(starts, None)


@dataclasses.dataclass(frozen=True)
class Guard:
    """One source's analysis, against which each candidate is checked."""

    source: Source
    required: set[str]  # Of `source.words`, those that a search must produce before it may end.
    kept: list[list[str]]  # The phrases that the user protects, as `tokens.tokenize` splits them.
    names: set[str]
    known_names: Container[str]
    reading: Reading
    mood: mood.Mood
    verbatim: set[tuple[Kind, str]]
    quantities: Quantities
    negations: Negations
    roles: Roles
    anchors: set[str]  # The stems of names, numbers and identifiers.
    content: Content
    echoes: set[tuple[str, ...]]
    strays: set[str]
    restore: Callable[[str], str | None] = str  # Puts a text's protected spans back, if it can.

    @classmethod
    def build(
        cls,
        source: Source,
        keep: Iterable[Sequence[str]],
        vocabulary: Container[str],
        known_names: Container[str],
    ) -> "Guard":
        """A name is a capitalised word, a word usually capitalised, or one the model never saw."""
        reading = Reading(source.text)
        own_names = names.find(reading, known_names) | names.rare(reading, vocabulary)
        required, kept = _required(source, own_names, vocabulary), []
        for phrase in keep:
            if phrase and (start := _find(source.words, phrase)) is not None:
                span = range(start, start + len(phrase))
                typed = "".join(" " * (not source.glued[i]) + source.typed[i] for i in span)
                kept.append(tokens.tokenize(typed))
                required.update(phrase)
        return cls(
            source,
            required,
            kept,
            own_names,
            known_names,
            reading,
            mood.of(reading),
            _verbatim(reading),
            Quantities(reading),
            Negations(reading),
            Roles(reading),
            {t.stem for t in reading.tokens if t.word in own_names or t.kind > Kind.WORD},
            Content(reading),
            set(debris.echoes(reading)),
            set(debris.strays(reading)),
        )

    def objection(self, text: str) -> str | None:
        """Why a candidate, written as the user would see it, is rejected; or None."""
        candidate = Reading(text)
        if not any(token.kind is not Kind.MARK for token in candidate.tokens):
            return "had no words"
        if candidate.wording == self.reading.wording:
            return "repeated the input"
        if self.restore(text) is None:
            return "lost a protected word"
        if self.kept:
            words = tokens.tokenize(text)
            if any(_find(words, phrase) is None for phrase in self.kept):
                return "lost a protected word"
        return self._changed_fact(candidate) or self._changed_structure(candidate)

    def _changed_fact(self, candidate: Reading) -> str | None:
        if changed := self.verbatim ^ _verbatim(candidate):
            return _VERBATIM[min(changed)[0]]
        if objection := self.quantities.objection(Quantities(candidate)):
            return objection
        if self.negations.differ(Negations(candidate)):
            return "changed a negation"
        new_names = names.find(candidate, self.known_names)
        if (
            names.missing(self.names, self.reading, candidate, new_names)
            or names.missing(new_names, candidate, self.reading, self.names)
            or names.loses_possessive(self.names, self.reading, candidate)
        ):
            return "changed a name"
        return None

    def _changed_structure(self, candidate: Reading) -> str | None:
        if mood.differs(self.mood, mood.of(candidate)) or mood.asks_more(self.reading, candidate):
            return "changed the mood"
        if debris.repeats(self.reading, candidate) or set(debris.echoes(candidate)) - self.echoes:
            return "repeated a word"
        if (
            set(debris.strays(candidate)) - self.strays
            or debris.has_tail(self.reading, candidate)
            or debris.adds_determiner(self.reading, candidate, self.anchors)
        ):
            return "left a stray word"
        if debris.runs_on(self.reading, candidate):
            return "added words at the end"
        roles = Roles(candidate)
        if self.roles.swapped(roles, self.anchors):
            return "swapped roles"
        if objection := self.content.objection(candidate):
            return objection
        if debris.drops_determiner(self.reading, candidate):
            return "dropped an article"
        return "changed a direction" if self.roles.redirected(roles, self.anchors) else None


def _required(source: Source, own_names: set[str], vocabulary: Container[str]) -> set[str]:
    """Names, unknown words, figures with their units, emoji and addresses."""
    required = set()
    for i, (word, typed) in enumerate(zip(source.words, source.typed, strict=True)):
        beside = (*source.words[max(i - 1, 0) : i], *source.words[i + 1 : i + 2] * (len(word) == 1))
        if (
            any(map(str.isdigit, word))
            or (tokens.is_word(word) and word != "i" and word not in vocabulary)
            or (is_unit(word) and any(other[-1].isdigit() for other in beside))
            or any(t.word in own_names or t.kind in _VERBATIM for t in Reading(typed).tokens)
        ):
            required.add(word)
    return required
