"""How far one wording lies from another, ignoring case, punctuation and contractions."""

import functools

from rapidfuzz.distance import LCSseq, Levenshtein

from paraphrase_rl.text import tokens

# 's and 'd are ambiguous, so each of their readings folds into one word.
_FULL = {
    **{"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will"},
    **{"'s": "is", "has": "is", "'d": "would", "had": "would"},
}
_STEMS = {"ca": "can", "wo": "will", "sha": "shall"}
_JOINED = {
    "cannot": ("can", "not"),
    "cant": ("can", "not"),
    "wont": ("will", "not"),
    "im": ("i", "am"),
    **{f"{verb}nt": (verb, "not") for verb in ("do", "does", "did", "is", "are", "was")},
    **{f"{word}s": (word, "is") for word in ("what", "where", "how", "that", "there")},
}


@functools.lru_cache(4096)
def plain_words(text: str) -> tuple[str, ...]:
    words: list[str] = []
    for token in filter(tokens.is_word, tokens.tokenize(text.replace("-", " "))):
        if token == "n't" and words:
            words[-1] = _STEMS.get(words[-1], words[-1])
        words += _JOINED.get(token) or [_FULL.get(token, token).replace(".", "").replace(",", "")]
    return tuple(words)


def edit_distance(first: str, second: str) -> float:
    """Word edits over the longer length: 0 for a copy, and 1 with nothing in common."""
    return Levenshtein.normalized_distance(plain_words(first), plain_words(second))


def rewording(source: str, output: str) -> float:
    """The edit distance, less what mere padding or mere cutting adds to it: at most the share of
    the shorter sentence's words that the other does not keep in order."""
    a, b = plain_words(source), plain_words(output)
    shorter = min(len(a), len(b))
    changed = 1 - LCSseq.similarity(a, b) / shorter if shorter else 0.0
    # Half of a pure insertion counts: "show me" to "could you show me" is a small rewording.
    return min(distance := edit_distance(source, output), (distance + changed) / 2)
