"""Which script a text is written in, as far as the choice of a ready model goes."""

import regex

LATIN, OTHER = "Latin", "other"
INDIC = ("Tamil", "Malayalam", "Devanagari", "Gurmukhi")
_LETTERS = {name: regex.compile(rf"[\p{{L}}\p{{M}}](?<=\p{{{name}}})") for name in (LATIN, *INDIC)}
_ANY = regex.compile(r"[\p{L}\p{M}](?<!\p{Inherited}|\p{Common})")
_LEAST_SHARE = 0.3  # Text in other scripts often has names and terms in Latin letters.
_ENOUGH = 2000


def of(text: str) -> str:
    """One of `INDIC`, `OTHER`, or else `LATIN`, as for a text without letters."""
    text = text[:_ENOUGH]
    if text.isascii():
        return LATIN
    counts = {name: len(letters.findall(text)) for name, letters in _LETTERS.items()}
    total = len(_ANY.findall(text))
    counts[OTHER] = total - sum(counts.values())
    if total - counts.pop(LATIN) <= _LEAST_SHARE * total:
        return LATIN
    return max(counts, key=counts.__getitem__)


def of_pair(first: str, second: str) -> str:
    return own if (own := of(first)) != LATIN else of(second)
