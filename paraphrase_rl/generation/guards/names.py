"""No name is lost or invented. Names may move: `roles` checks what they do."""

import os
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

import regex

from paraphrase_rl.generation.guards import english, numerals, quantities
from paraphrase_rl.generation.guards.reading import Kind, Reading, Token

_ORDINARY = regex.compile(
    r".{3,}(?:ing|ed|ly|[ts]ion(?:s|al)?|ical|ments?|ness|ity|ive|ous|ful|less|[ai]ble|i[sz]e|ate"
    r"|[ae]nc[ey])"
)
_AMERICA = english.words("usa america american americans")
_DERIVING = english.words("s es n ns an ans ian ians ese ish i is")
_CALENDAR = english.words(
    "january february march april june july august september october november december monday "
    "tuesday wednesday thursday friday saturday sunday"
)
_DATES = _CALENDAR - {"march"} | {"tomorrow", "yesterday"}  # Names in any case.
_NEVER_NAMES = english.words("i ok okay asap tv tvs internet mr mrs ms please") | numerals.WORDS
_COMMON_SUBJECTS = english.words(
    "life time money water food work love music rain snow winter summer dinner lunch breakfast "
    "school traffic business police children men women man woman most several few last next "
    "fire air power weather health history science sleep coffee"
)
_PAST = english.words(
    "said told went got gave took made came saw knew thought left felt found bought sold ran ate "
    "met lost won sent paid put kept wrote spoke became began brought sat stood hit"
)


def _opens_with_name(clause: Sequence[Token]) -> bool:
    """Whether a sentence's first word, whose capital says nothing, acts like a name."""
    if len(clause) < 2:
        return False
    token, following = clause[:2]
    word, verb = token.word, following.word
    if word in english.IMPERATIVES or word in english.TIMES or word in _COMMON_SUBJECTS:
        return False
    if not token.is_content or word.endswith("s") or _ORDINARY.fullmatch(word):
        return False
    if following.is_content and verb.endswith("s") and len(clause) > 2:
        return not _is_verb(clause[2].word)  # "Tom loves her", but not "Minor faults are".
    return _is_verb(verb) or verb in ("never", "and", "'s", "likes", "wants", "needs", "knows")


def _is_verb(word: str) -> bool:
    return word in _PAST or word in english.AUXILIARIES or word.endswith("ed")


def _capitalised(reading: Reading) -> Iterator[Token]:
    """The words that capitals mark as names. SHOUTING and A Heading Like This mark none."""
    letters = [t.typed for t in reading.tokens if t.kind is Kind.WORD and t.is_content]
    grammar = [t.typed for t in reading.tokens[1:] if t.kind is Kind.WORD and not t.is_content]
    heading = any(word != "I" and word[0].isupper() for word in grammar)
    if heading and not any(word.islower() for word in letters):
        return
    for sentence in reading.sentences:
        for i, token in enumerate(sentence):
            if token.kind is not Kind.WORD or not token.is_content or token.typed.islower():
                continue
            opens = i == 0 or sentence[i - 1].word in ":(-" or sentence[i - 1].kind is Kind.EMOJI
            if not token.typed[0].isupper() and token.typed == token.typed.lower():
                continue  # A script without capitals.
            inner = token.typed[1:] != token.typed[1:].lower()
            if not opens or inner or _opens_with_name(sentence[i : i + 3]):
                yield token


def find(reading: Reading, known_names: Container[str]) -> set[str]:
    """Capitalised words, dates, abbreviations, and words that are usually capitalised."""
    found = {token.word for token in _capitalised(reading)}
    found |= _DATES & reading.word_set
    found.update(
        token.word
        for token in reading.tokens
        if token.kind is Kind.ABBREVIATION or (token.is_content and token.word in known_names)
    )
    return {word for word in found if word not in _NEVER_NAMES and not _is_unit(word, reading)}


def _is_unit(word: str, reading: Reading) -> bool:
    return quantities.is_unit(word) and any(token.kind is Kind.NUMBER for token in reading.tokens)


def rare(reading: Reading, vocabulary: Container[str]) -> set[str]:
    """Words that a model does not know, and that do not look like ordinary English."""
    return {
        token.word
        for token in reading.tokens
        if token.kind is Kind.WORD and token.is_content and token.word not in vocabulary
        if not _ORDINARY.fullmatch(token.word) and not _is_unit(token.word, reading)
    }


def _is_form_of(name: str, word: str) -> bool:
    """India and Indian, China and Chinese, Jan and January; not Austria and Australia."""
    if name in _AMERICA and word in _AMERICA:
        return True
    shared = len(os.path.commonprefix([name, word]))
    short, long = sorted((name[shared:], word[shared:]), key=len)
    if shared == 3 and not short and name[:3] + long in _CALENDAR:
        return True
    return shared > 3 and short in ("", "a", "e", "y", "o") and long in _DERIVING


def _initials(words: Sequence[str], acronym: str) -> Sequence[str]:
    """The run of words that an acronym stands for, if there is one."""
    letters = "us" if acronym == "usa" else acronym
    start = "".join(word[0] for word in words).find(letters) if len(letters) > 1 else -1
    return words[start : start + len(letters)] if start >= 0 else ()


def missing(names: set[str], own: Reading, other: Reading, other_names: set[str]) -> bool:
    """Whether any of a text's names is in the other text in no form."""
    absent = {name for name in names if name not in other.word_set}
    absent = {name for name in absent if not any(_is_form_of(name, w) for w in other.word_set)}
    if absent:
        # Spacing is free: "YouTube", "You Tube".
        absent -= {a + b for a, b in pairwise(other.words)}
        absent -= {w for a, b in pairwise(own.words) if a + b in other.word_set for w in (a, b)}
        spelled = [word for word in own.words if word in absent]
        for acronym in other_names - own.word_set:
            absent.difference_update(_initials(spelled, acronym))
        others = [t.word for t in other.tokens if t.is_content and t.word not in own.word_set]
        absent = {name for name in absent if not _initials(others, name)}
    return bool(absent)


def loses_possessive(names: set[str], source: Reading, candidate: Reading) -> bool:
    """Whether "Sam's dog" became "Sam dog", or "at McDonald's" became "at McDonald"."""
    if "'s" not in source.word_set:
        return False
    pairs = set(pairwise([*candidate.words, "."]))
    return any(
        (source.at(i - 1), source.at(i + 1)) in pairs
        and (source.at(i - 1), "'s") not in pairs
        and candidate.words.count("of") <= source.words.count("of")
        for i, word in enumerate(source.words)
        if word == "'s" and source.at(i - 1) in names
    )
