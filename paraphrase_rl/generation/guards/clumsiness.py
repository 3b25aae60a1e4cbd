"""Wordings that keep the meaning and read badly. They are the cheapest ways to seem novel, so RL
finds them. They are counted, and not rejected, since a sentence may have no better rewording."""

from collections import Counter

from paraphrase_rl.generation.guards import english
from paraphrase_rl.generation.guards.reading import Reading

_ROOT = 6  # Words that share so many first letters count as one: "adjustments are adjusted".
_FILLERS = english.words("something someone what where when who how")
_LINKS = english.COPULAS | {"'s"}


def _clefts(reading: Reading) -> int:
    """As in "Money is something I lack" and "An orphanage was where Tom grew up"."""
    words = [word for word in reading.words if word != "not"]
    return sum(
        (before in _LINKS and word in _FILLERS)
        or (word == "something" and after in english.SUBJECTS)
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
    )


def count(source: Reading, candidate: Reading) -> int:
    """The clefts that a candidate adds, and the times that it says a word again."""
    old, new = (Counter(stem[:_ROOT] for stem in own.content) for own in (source, candidate))
    repeats = sum(max(0, times - max(1, old[root])) for root, times in new.items())
    return repeats + max(0, _clefts(candidate) - _clefts(source))
