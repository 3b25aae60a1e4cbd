"""Whether a text asks, commands or states, by its word order where punctuation does not say."""

import enum
from collections.abc import Sequence

from paraphrase_rl.generation.guards import english
from paraphrase_rl.generation.guards.english import AUXILIARIES, QUESTION_WORDS
from paraphrase_rl.generation.guards.reading import Kind, Reading, Token


class Mood(enum.IntEnum):
    """A text has the highest mood of its sentences."""

    UNCLEAR = 0
    STATEMENT = 1
    COMMAND = 2
    QUESTION = 3


_OPENERS = english.words(
    "hey hi hello ok okay oh so and but well now then just also yes yeah alexa siri ai first "
    "always never quickly"
)
_POLITE = english.words("please kindly")
_NOUN_STARTS = english.DETERMINERS | english.PRONOUNS
_OBJECT_STARTS = english.ARTICLES | english.POSSESSIVES | english.OBJECTS
_CONCESSIONS = english.words("whatever whichever whoever wherever however regardless")
_PREAMBLES = english.SUBORDINATORS | english.PREPOSITIONS | english.TIMES | _CONCESSIONS
_FINITE = AUXILIARIES - {"be", "been", "being"}


def _asks(words: Sequence[str], ending: str) -> bool:
    first, second, third = (*words, "", "")[:3]
    if first in english.PREPOSITIONS and second in ("what", "which", "whom", "how"):
        return not ending
    if first in QUESTION_WORDS:
        if second in _FINITE:
            return True
        # "When I was young", "What a day" and "What matters is" ask nothing.
        return second not in _NOUN_STARTS and (not ending or (first == "how" and ending != "!"))
    subject = third if second == "not" else second
    if first in ("do", "have"):
        # "do sharks have bones", but not "do this now", "do pushups" or "have groceries sent".
        plural = subject.endswith("s") and subject not in _NOUN_STARTS and len(words) > 3
        unmarked = first == "do" and plural and not ending
        return unmarked or subject in ("i", "you", "we", "they", "people")
    if first in ("had", "should", "were", "may") and ending:
        return "," not in words and subject in english.SUBJECTS  # Not "Had I known, ...".
    return first in _FINITE and (subject in _NOUN_STARTS or not ending)


def _commands(words: Sequence[str]) -> bool:
    first, second = (*words, "")[:2]
    if first == "do" and second == "not":
        return True
    if second in _FINITE or second in ("of", "'s"):
        return False  # "Order is restored", "Use of force".
    if first in english.IMPERATIVES:
        return True
    inflected = first.endswith(("ing", "ed", "ly", "s")) or first in english.TIMES
    plain = first.isalpha() and first not in english.FUNCTION_WORDS and not inflected
    return plain and second in _OBJECT_STARTS and _FINITE.isdisjoint(words[2:6])


def _of_clause(words: Sequence[str], ending: str) -> Mood:
    polite = False
    while words and (words[0] in _OPENERS or words[0] in _POLITE or words[0] == ","):
        polite, words = polite or words[0] in _POLITE, words[1:]
    if not words:
        return Mood.UNCLEAR
    if _asks(words, ending):
        return Mood.QUESTION
    polite |= words[-1] == "please"
    if _commands(words) or (polite and words[0] not in english.PRONOUNS):
        return Mood.COMMAND
    if words[0] in english.SUBORDINATORS and not ending and "," not in words:
        return Mood.UNCLEAR  # Nothing marks where the main clause starts: "if it rains call me".
    states = words[0] in _NOUN_STARTS or not _FINITE.isdisjoint(words[1:4])
    return Mood.STATEMENT if states else Mood.UNCLEAR


def _inverts(words: Sequence[str]) -> bool:
    """Whether a question starts in mid-sentence: "if i lose my card what do i do"."""
    return any(
        (a in QUESTION_WORDS and b in _FINITE and c in _NOUN_STARTS)
        or (b in ("can", "could", "should", "will", "would", "am") and c in ("i", "you") and a != b)
        for a, b, c in zip(words, words[1:], words[2:], strict=False)
    )


def _of_sentence(sentence: Sequence[Token]) -> Mood:
    words = [t.word for t in sentence if t.kind not in (Kind.MARK, Kind.EMOJI) or t.word == ","]
    ending = sentence[-1].word if sentence[-1].word[0] in ".?!" else ""
    if "?" in ending:
        return Mood.COMMAND if words[:2] in (["tell", "me"], ["please", "tell"]) else Mood.QUESTION
    mood = _of_clause(words, ending)
    if mood < Mood.COMMAND and "," in words:
        comma = words.index(",")
        following = (*words, "")[comma + 1]
        relative = following in ("which", "who") and (comma == 1 or bool(ending))
        addresses = comma == 1  # "Tom, sit down."
        preamble = words[0] in _PREAMBLES or words[:2] == ["no", "matter"]
        if not relative and (preamble or addresses or following == "please"):
            mood = max(mood, _of_clause(words[comma + 1 :], ending))
    if mood < Mood.COMMAND and not ending and _inverts(words):
        return Mood.QUESTION
    return mood


def of(reading: Reading) -> Mood:
    return max(map(_of_sentence, reading.sentences), default=Mood.UNCLEAR)


def asks_more(source: Reading, candidate: Reading) -> bool:
    """Whether a sentence that stood beside a question has become one too."""
    old, new = (
        [_of_sentence(own) is Mood.QUESTION for own in r.sentences] for r in (source, candidate)
    )
    return not all(old) and sum(new) > sum(old)


def differs(first: Mood, second: Mood) -> bool:
    """An unclear text, such as a fragment, may be a command or a statement but is no question."""
    if Mood.UNCLEAR in (first, second):
        return Mood.QUESTION in (first, second)
    return first != second
