"""What `compare` knows of a pair before any learning: spelling, rarity and overlap.

None of it is particular to a language. Stored models depend on these definitions, so a change to
one needs a new format version.
"""

import math
import zlib
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel, LCSseq, Levenshtein, Prefix

from paraphrase_rl.text import tokens
from paraphrase_rl.text.vocabulary import UNK, Vocabulary

GRAMS = 12  # Hashes a word.
WORD_FEATURES = 9


class Sentence(NamedTuple):
    words: list[str]
    text: str  # Every token, punctuation too.
    rarity: np.ndarray  # [W], from 0 for the commonest word to 1 for an unknown one.
    sets: list[Set[object]]  # Word 1- to 3-grams, character 1- to 5-grams, numbers.


def word_grams(word: str, table_size: int) -> list[int]:
    """Hashes, above 0, of the word and of character n-grams spread along it."""
    marked = f"<{word}>"
    grams = [marked[i : i + n] for i in range(len(marked)) for n in (3, 5) if i + n <= len(marked)]
    grams = grams[:: -(-len(grams) // (GRAMS - 1)) or 1]
    return [1 + zlib.crc32(gram.encode()) % (table_size - 1) for gram in (f" {word}", *grams)]


def _has_digit(word: str) -> bool:
    return not word.isalpha() and any(map(str.isdigit, word))


def analyse(text: str, vocabulary: Vocabulary) -> Sentence:
    every = ['"' if token in ("``", "''") else token for token in tokens.tokenize(text)]
    words = [token for token in every if tokens.is_word(token)] or every
    joined = " ".join(every)
    ranks = np.array(vocabulary.encode(words), np.float32)
    rarity = np.where(ranks == UNK, 1.0, np.log(ranks / 4) / math.log(len(vocabulary) / 2))
    sets: list[Set[object]] = [
        set(zip(*(words[i:] for i in range(n)), strict=False)) for n in (1, 2, 3)
    ]
    sets += [{joined[i : i + n] for i in range(len(joined) - n + 1)} for n in range(1, 6)]
    sets.append({word for word in words if _has_digit(word)})
    return Sentence(words, joined, rarity, sets)


def _squash(value: float, scale: float) -> float:
    return value / (value + scale)


def compare(a: Sentence, b: Sentence) -> tuple[list[np.ndarray], np.ndarray, list[float]]:
    """Each sentence's word features [W, F], the similarity of spellings [Wa, Wb], and overlaps."""
    similarity = process.cdist(a.words, b.words, scorer=Indel.normalized_similarity)
    prefix = process.cdist(a.words, b.words, scorer=Prefix.normalized_similarity)
    overlaps: list[float] = []
    for first, second in zip(a.sets, b.sets, strict=True):
        common = len(first & second)
        overlaps += [common / (len(own) or 1) for own in (first, second)]
        overlaps.append(common / (len(first) + len(second) - common or 1))
    overlaps += [
        _squash(len(a.sets[-1] ^ b.sets[-1]), 1),
        _squash(len(a.sets[0] & b.sets[0]), 6),
        len(a.text) / max(len(a.text), len(b.text)),
        _squash(len(a.words), len(b.words)),
        Levenshtein.normalized_similarity(a.text, b.text),
        Indel.normalized_similarity(a.text, b.text),
        Levenshtein.normalized_similarity(a.words, b.words),
        LCSseq.similarity(a.words, b.words) / len(a.words),
        fuzz.token_sort_ratio(a.text, b.text) / 100,
        fuzz.token_set_ratio(a.text, b.text) / 100,
        similarity[0, 0],
        similarity[-1, -1],
    ]
    words = []
    for own, alike, starts in ((a, similarity, prefix), (b, similarity.T, prefix.T)):
        best, count = alike.max(1), len(own.words)
        position = np.arange(count) / count
        shift = np.abs(alike.argmax(1) / alike.shape[1] - position) * (best > 0.7)
        lengths = np.minimum(list(map(len, own.words)), 20) / 20
        digits = list(map(_has_digit, own.words))
        missing = own.rarity * (best < 0.7)
        words.append(
            np.array(
                [
                    best == 1,
                    best,
                    starts.max(1),
                    own.rarity,
                    missing,
                    shift,
                    position,
                    lengths,
                    digits,
                ],
                np.float16,
            ).T
        )
        overlaps += [
            _squash(count, 12),
            _squash(len(own.text), 90),
            _squash(missing.sum(), 3),
            missing.max(),
            best.sum() / count,
            best @ own.rarity / own.rarity.sum(),
            (best >= 0.7) @ lengths / lengths.sum(),
            shift.sum() / count,
        ]
    return words, similarity, overlaps


def ordered(pair: Sequence[str]) -> tuple[str, str]:
    """The shorter sentence first, so that the order they came in cannot change an answer."""
    first, second = sorted(pair[:2], key=lambda text: (len(tokens.released_wording(text)), text))
    return first, second
