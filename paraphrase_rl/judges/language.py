"""Whether a text is in another language than a model's, by py3langid's character n-grams."""

import functools
import math
from typing import Any

import regex

# The least lead over the expected language, in log-odds for each square root of a byte, which is
# the scale that py3langid calibrates to. A smaller one declines English with foreign titles in it.
_LEAD = 3.0
_ENGLISH = frozenset("the my to and of you your this that with from what how please".split())
_OPENING_WORDS = 3
_MOST_CHARACTERS = 1000
_NOT_PROSE = regex.compile(r"(?<!\S)\S*(?:[@_]|://|\w\.\w\w|[a-zA-Z]\d|\d[a-zA-Z])\S*", regex.ASCII)
_LETTER = regex.compile(r"\p{L}")
_NOT_LATIN = regex.compile(r"[^\P{L}\p{Latin}]")


@functools.cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    # The longer codes are mostly dialects and creoles, which short texts are mistaken for.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2])
    return identifier


def _best(words: list[str], language: str) -> tuple[str, float]:
    """The likeliest language, and its lead over `language`."""
    text = " ".join(words).lower()
    ranked = _identifier().rank(text)
    code, score = ranked[0]
    return code, (score - dict(ranked)[language]) / math.sqrt(len(text.encode(errors="replace")))


def foreign(text: str, language: str) -> str | None:
    """The ISO 639-1 code of the language that `text` is confidently in, unless that is `language`.

    It is "und" for a script that cannot be English and is not known either. Nothing is foreign to
    a `language` that the library does not know.
    """
    words = [w for w in text[:_MOST_CHARACTERS].split() if _LETTER.search(w)]
    words = [w for w in words if _NOT_LATIN.search(w) or not _NOT_PROSE.match(w)]
    if not words or language not in _identifier().labels:
        return None
    if language == "en" and all(map(_NOT_LATIN.search, words)):
        code, lead = _best(words, language)
        return code if lead > 0 else "und"
    # Names and titles say nothing of the sentence around them. German nouns go too, harmlessly.
    plain = [words[0], *(word for word in words[1:] if not word.istitle())]
    if len(plain) == 1 and not _NOT_LATIN.search(plain[0]):
        return None
    code, lead = _best(plain, language)
    if lead < _LEAD:
        return None
    doubtful = (
        (len(words) < _OPENING_WORDS and text.isascii())  # "uh huh"
        or _best(words[:_OPENING_WORDS], language)[1] <= 0  # "what is la vie en rose"
        or (language == "en" and not _ENGLISH.isdisjoint(map(str.lower, plain)))
    )
    return None if doubtful and lead < 2 * _LEAD else code
