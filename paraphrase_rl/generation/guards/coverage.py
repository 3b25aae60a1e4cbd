"""Nothing is dropped: a source's word may be replaced, but something must take its place."""

from paraphrase_rl.generation.guards import english, quantities
from paraphrase_rl.generation.guards.reading import Kind, Reading, Token

_CLAUSE_BREAKS = english.SUBORDINATORS | english.words("and but so then which , ; : . ? !")
_LIGHT = frozenset(map(english.stem, english.LIGHT_VERBS))
# Function words that can say what a content word said: "require" and "need".
_STAND_INS = english.words(
    "need needs needed want wanted like help know tell think have has had must "
    "very many much all well out up off down back why where when who people person "
    "someone everyone everything anything nothing something now still without not never no "
    "before after about near because if also too both only able possible going got let"
)
_PERSONS = {
    "my": english.words("i me my mine myself"),
    "our": english.words("we us our ours ourselves"),
}
_ROOT = 5  # Words that share so many first letters count as one: "cancel", "cancellation".


def _roots(reading: Reading) -> set[str]:
    return {stem[:_ROOT] for stem in reading.content}


def _must_stay(token: Token) -> bool:
    """Numbers, units and verbatim spans have guards of their own."""
    plain = token.is_content and token.kind is Kind.WORD
    return plain and token.stem not in _LIGHT and not quantities.is_unit(token.word)


def _arguments(reading: Reading) -> set[tuple[str, str]]:
    """Each preposition of direction with the noun after its determiner: "to a string"."""
    return {
        (reading.at(i - 2), token.stem[:_ROOT])
        for i, token in enumerate(reading.tokens)
        if reading.at(i - 2) in ("to", "from", "into") and reading.at(i - 1) in english.DETERMINERS
    }


class Content:
    def __init__(self, source: Reading) -> None:
        self._source, self._all = source, _roots(source)
        self._clauses: list[set[str]] = [set()]
        for token in source.tokens:
            if token.word in _CLAUSE_BREAKS:
                self._clauses.append(set())
            elif _must_stay(token):
                self._clauses[-1].add(token.stem[:_ROOT])
        self._needed = set().union(*self._clauses)
        self._arguments = _arguments(source)

    def objection(self, candidate: Reading) -> str | None:
        if any(
            owner in self._source.word_set and person.isdisjoint(candidate.word_set)
            for owner, person in _PERSONS.items()
        ):
            return "dropped a word"
        roots = _roots(candidate)
        lost = self._needed - roots
        if not lost:
            return None
        new_words = candidate.word_set - self._source.word_set
        added = len(roots - self._all)
        shortfall = len(lost) - added - len(new_words & _STAND_INS)
        if shortfall <= 0:
            return None
        gone = [clause for clause in self._clauses if clause and clause <= lost]
        shorter = len(candidate.sentences) < len(self._source.sentences)
        if any(shortfall >= len(clause) > 1 or shorter for clause in gone):
            return "dropped a clause"
        # With a preposition gone and none in its place, an argument went with it.
        cut = any(
            root in roots and (marker, root) not in _arguments(candidate)
            for marker, root in self._arguments
        )
        cut &= new_words.isdisjoint(english.PREPOSITIONS) and len(self._needed) < 6
        if (not added and 6 * shortfall >= len(self._needed)) or cut:
            return "dropped a word"
        return "dropped a word" if shortfall >= max(2, 0.4 * len(self._needed)) else None
