"""Numbers in figures or words, to one spelling: "twenty-five" and "25.0" are both "25"."""

import decimal
from collections.abc import Sequence

import regex

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
).split()
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL)},
    **{word: 10 * value for value, word in enumerate(_TENS, 2)},
    **{word: value for value, word in enumerate(_ORDINALS, 1)},
    "thirtieth": 30,
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6}
_SCALES |= {"crore": 10**7, "billion": 10**9, "trillion": 10**12}
_SHORT_SCALES = {"k": 10**3, "bn": 10**9}
_FIGURE = regex.compile(r"-?(?:[1-9]\d{0,2}(?:,\d{2,3}){0,4},\d{3}|[1-9]\d{0,17}|0)?(?:\.\d{1,9})?")

WORDS = frozenset({*_VALUES, *_SCALES})
AMBIGUOUS = frozenset({"one", "first", "second"})  # Alone, these are mostly not numbers.


def _continues(group: decimal.Decimal, word: str) -> bool:
    """Whether a word adds to what was read: twenty five, a hundred ten."""
    room = 100 if group % 100 == 0 else 10 if group % 10 == 0 and group % 100 > 10 else 0
    return 0 < _VALUES.get(word, 0) < room and word != "second"


def read(words: Sequence[str], start: int) -> tuple[str, int]:
    """The number that begins at words[start], and the index after it."""
    first, end = words[start], start + 1
    spelled = first in WORDS
    if not spelled and not _FIGURE.fullmatch(first):
        return first.removesuffix(":00").lstrip("0") if ":" in first else first, end
    total = decimal.Decimal(0)
    group = decimal.Decimal(_VALUES.get(first, _SCALES.get(first, first.replace(",", ""))))
    while end < min(len(words), start + 12):
        word = words[end]
        if scale := _SCALES.get(word) or _SHORT_SCALES.get(word):
            group *= scale
            if scale >= 1000:
                total, group = total + group, decimal.Decimal(0)
        elif spelled and first != "zero" and _continues(group, word):
            group += _VALUES[word]
        elif not (word == "and" and words[end - 1] in _SCALES and _is_last_part(words, end + 1)):
            break
        end += 1
    return f"{(total + group).normalize():f}", end


def _is_last_part(words: Sequence[str], i: int) -> bool:
    return i < len(words) and words[i] in _VALUES and "hundred" not in words[i + 1 : i + 2]
