"""What a decoder leaves behind: doubled words, and words that belong to nothing."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from paraphrase_rl.generation.guards import english
from paraphrase_rl.generation.guards.quantities import is_unit
from paraphrase_rl.generation.guards.reading import Kind, Reading, ends_sentence

_MAY_DOUBLE = english.words("had that very do really so in on to is . ) (")
_NEED_A_NOUN = english.words("an the my your our their")
_NO_NOUN = _NEED_A_NOUN | english.words("i we they of to for and or is are with a")
_NEVER_LAST = _NEED_A_NOUN | english.words("and or but if because than whether")
_SUBJECTS_ONLY = english.words("i he she we they")
_BEFORE_A_LAST_SUBJECT = english.AUXILIARIES | english.words("not than as and or nor")
_NOT_BEFORE_A_NAME = english.ARTICLES - {"the"} | english.POSSESSIVES
_DETERMINES = english.ARTICLES | english.POSSESSIVES
_NEED_A_DETERMINER = english.words("in into on onto at from with")
_MAY_REPEAT_ACROSS = english.COORDINATORS | english.words(", than which")
_HARMLESS = english.LIGHT_VERBS | english.words("old is are please right now too as well")
_LONGEST_ECHO = 4


def echoes(reading: Reading) -> Iterator[tuple[str, ...]]:
    """Each word or phrase that is said twice running, and each word that ends a sentence by
    saying again what it has just said."""
    words, seen = reading.words, dict[str, int]()
    if len(reading.word_set) == len(words):
        return
    for i, token in enumerate(reading.tokens):
        length = i - seen.get(token.word, -_LONGEST_ECHO - 1 + i)
        if length <= _LONGEST_ECHO:
            if words[i - length : i] == words[i : i + length]:
                if length > 1 or token.word not in _MAY_DOUBLE:
                    yield tuple(words[i : i + length])
            elif token.is_content and length > 2 and ends_sentence(reading.at(i + 1)):
                listed = not english.COORDINATORS.isdisjoint(words[i - length : i])
                if not listed:
                    yield (token.word,)
        seen[token.word] = i


def repeats(source: Reading, candidate: Reading) -> bool:
    """Whether a source's word is said once more, in a candidate that has reworded next to nothing.
    A freer rewording may have cause to: "pop, a kind of music that, unlike folk music, ..."."""
    if candidate.words.count("please") > max(1, source.words.count("please")):
        return True
    if len(candidate.content) == len(set(candidate.content)):
        return False
    if len(set(candidate.content) - source.stems) > 1:
        return False
    extra = Counter(candidate.content) - Counter(source.content)
    for stem in extra.keys() & source.content:
        first, *_, last = (i for i, token in enumerate(candidate.tokens) if token.stem == stem)
        if last - first < 3 or _MAY_REPEAT_ACROSS.isdisjoint(candidate.words[first:last]):
            return True
    return False


def adds_determiner(source: Reading, candidate: Reading, anchors: set[str]) -> bool:
    """Whether "a" or "my" was put before a name that had none: "far to a St. Louis"."""
    own = set(pairwise(token.stem for token in source.tokens))
    for i, word in enumerate(candidate.words[1:-1], 1):
        if word in _NOT_BEFORE_A_NAME and candidate.at(i - 1) not in english.COPULAS:
            before, _, name, *rest = candidate.tokens[i - 1 : i + 3]
            modifies = any(token.is_content and token.stem not in anchors for token in rest)
            named = name.stem in anchors and name.kind is not Kind.NUMBER
            if named and not modifies and (before.stem, name.stem) in own:
                return True
    return False


def drops_determiner(source: Reading, candidate: Reading) -> bool:
    """Whether a phrase has lost its "a", "the" or "my" and got no other: "friends in new city"."""
    bare = {
        token.word
        for i, token in enumerate(source.tokens)
        if source.at(i - 1) not in english.DETERMINERS
    }
    needed = {
        token.word: source.at(i - 2)
        for i, token in enumerate(source.tokens)
        if source.at(i - 1) in _DETERMINES and token.is_content and token.typed.islower()
        if token.word not in bare and not token.word.endswith("s")
    }
    return any(
        word in needed and (before == needed[word] or before in _NEED_A_DETERMINER)
        for before, word in pairwise(candidate.words)
    )


def strays(reading: Reading) -> Iterator[str]:
    """Each word or bracket that stands where English has no place for it."""
    for i, token in enumerate(reading.tokens):
        if token.is_content:
            continue
        word, following = token.word, reading.at(i + 1)
        article = word in _NEED_A_NOUN or (token.typed == "a" and following in _NEED_A_NOUN)
        if (
            (article and following in _NO_NOUN and reading.tokens[i + 1].typed.islower())
            or (word == "%" and not reading.at(i - 1)[-1].isdigit())
            or (word == "i" and following in ("is", "has", "does"))
            or (ends_sentence(following) and _cannot_end(reading, i))
        ):
            yield word
    for opening, closing in ("()", "[]", "{}"):
        if reading.words.count(opening) != reading.words.count(closing):
            yield opening


def _cannot_end(reading: Reading, i: int) -> bool:
    word, before = reading.at(i), reading.at(i - 1)
    if word in _SUBJECTS_ONLY:
        return before not in _BEFORE_A_LAST_SUBJECT
    if word in ("of", "for", "from", "with", "at"):
        # "What is it for?" and "a pen to write with" strand one rightly.
        return reading.at(0) in ("how", "why") and reading.at(1) in english.AUXILIARIES
    return word in _NEVER_LAST or reading.tokens[i].typed == "a"


def runs_on(source: Reading, candidate: Reading) -> bool:
    """Whether a candidate said all that the source does, ended as it ends, and then went on."""
    own, new = ([t for t in r.tokens if t.kind is not Kind.MARK] for r in (source, candidate))
    last, words = [token.word for token in own[-3:]], [token.word for token in new]
    end = next((i for i in range(3, len(new)) if words[i - 3 : i] == last), None)
    if end is None:
        return False
    said = {token.stem for token in new[:end] if token.is_content}
    reworded = len(set(source.content) - said)
    if reworded > min(1, len(said - source.stems)):
        return False
    tail = [token for token in new[end:] if token.word not in _HARMLESS and not is_unit(token.word)]
    said_again = len(tail) == 1 and tail[0].word in words[:end]
    if any(token.word in source.word_set and token.word not in words[:end] for token in tail):
        return False  # The words have moved.
    return said_again or len(tail) > 1 or any(t.is_content or t.word == "people" for t in tail)


def has_tail(source: Reading, candidate: Reading) -> bool:
    """Whether a noun left its phrase to trail the source's last word: "U.S. get a Ph.D. adults"."""
    own, new = ([t for t in r.tokens if t.kind is not Kind.MARK] for r in (source, candidate))
    if len(new) < 3 or [t.word for t in own[-2:]] != [t.word for t in new[-3:-1]]:
        return False
    if not english.PREPOSITIONS.isdisjoint(source.word_set ^ candidate.word_set):
        return False  # "Fed peanuts to the elephant", "fed the elephant peanuts".
    tail = new[-1].word
    plural = new[-1].is_content and tail.endswith("s") and new[-2].is_content
    pairs = zip(own, own[1:-2], strict=False)
    return plural and any(before.is_content and token.word == tail for before, token in pairs)
