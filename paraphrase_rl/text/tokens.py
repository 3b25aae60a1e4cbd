"""Text to lower-case word tokens, in any script."""

import itertools
import unicodedata
from collections.abc import Callable, Iterable

import regex

# `regex`, unlike `re`, counts combining marks and joiners as word characters.
_TOKEN = regex.compile(
    r"""
      (?:https?://|www\.)\S*[\w/]
    | -[lr][rsc]b-                        # Penn Treebank brackets, as in the Quora corpus
    | (?:\p{L}\p{M}*\.){2,}(?!\w)         # u.s.
    | (?:mr|mrs|ms|dr|rs|vs|etc)\.(?=\s)
    | \w+(?=n['’]t\b) | n['’]t\b          # do n't
    | ['’](?:s|m|d|re|ve|ll)\b            # it 's
    | [\#@]?\w+(?:(?:[-./&@]|(?<=\d)[,:](?=\d)|['’](?!(?:s|m|d|re|ve|ll)\b))\w+)*(?:\+\+|\#(?!\w))?
    | \.{2,} | -- | `` | ''
    | \S(?:[\p{M}\p{Emoji_Modifier}]|\u200d\S)*
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_WORD = regex.compile(r"\w+")
_MEANING = regex.compile(
    r"""
      \w+ | [\p{N}%‰\#*/&@] | (?![`´])\p{S}          # Words, symbols, currencies and emoji.
    | (?<=\d)[.,:](?=\d) | (?<![\w.])\.(?=\d)        # 1.5 is not 15, nor .5 5.
    | (?<![\p{L}\p{M}-])-(?=\s?[\p{Sc}.(]?\s?\d)     # A minus, but not the hyphen of covid-19.
    | (?<=\d\s?)\)(?=\s?[-+*/^×÷]) | (?<=[+*/^×÷]\s?|\d\s?-\s?)\(    # (2+3)*4
    | [:;]\s?-?\s?[()](?!\s?\w)                      # :) and :(
    """,
    regex.VERBOSE,
)
_NUMBER_GAP = regex.compile(r"(?<=\d)(?![.,:]\d)[^\w\p{S}%‰#*/&@()-]++(?=\d)")  # 1, 2 is not 12.
_RELEASED_MEANING = regex.compile(r"\w+(?:\+\+|#)?|(?<=\d)[.,:/](?=\d)")
_CHILLUS = {ord(a): f"{b}\u0d4d\u200d" for a, b in zip("ൺൻർൽൾൿ", "ണനരലളക", strict=True)}
# Soft hyphens, zero-width spaces and joiners, direction marks and variation selectors; but not the
# joiner that makes a chillu.
_INVISIBLE = regex.compile(
    r"(?!(?<=[ണനരലളക]\u0d4d)\u200d)[\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0e\ufe0f\ufeff]"
)
_CONTROL = regex.compile(r"(?![\t\n])\p{Cc}")
_BRACKET = regex.compile(r"-[lr][rsc]b-")
_RAW = regex.compile(r"\p{Lu}|\w[?!.,।]$")

# A character of a script that is written without spaces.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"

Tokenizer = Callable[[str], list[str]]


def normalize(text: str) -> str:
    """Composed Unicode with single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def canonical(text: str) -> str:
    """One spelling of what looks the same: no invisible characters, and each Malayalam chillu with
    a joiner, as most of DPIL has it."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text).translate(_CHILLUS))


def printable(text: str) -> str:
    """Control characters spelled out, so that text cannot command a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def fold(token: str) -> str:
    return token.lower().replace("’", "'")


def spans(text: str) -> list[tuple[int, int]]:
    """Where each token of normalised text starts and ends."""
    return [match.span() for match in _TOKEN.finditer(text)]


def tokenize(text: str) -> list[str]:
    """Lower-case tokens of raw text, with punctuation and English clitics split off."""
    return [fold(token) for token in _TOKEN.findall(normalize(text))]


def whitespace(text: str) -> list[str]:
    """The tokens of text that is already tokenised."""
    return unicodedata.normalize("NFC", text).lower().split()


TOKENIZERS: dict[str, Tokenizer] = {"words": tokenize, "whitespace": whitespace}


def is_raw(text: str) -> bool:
    """Whether text shows that it was not lower-cased and tokenised."""
    return _RAW.search(text.rstrip()) is not None


def choose_tokenizer(setting: str, texts: Iterable[str]) -> str:
    """Resolves `auto`: a corpus that is already lower-cased and tokenised is taken as it stands."""
    if setting != "auto":
        return setting
    sample = list(itertools.islice(texts, 2000))
    return "words" if sum(map(is_raw, sample)) > 0.05 * len(sample) else "whitespace"


def wording(text: str) -> str:
    """What is left without case, punctuation and spacing. Sentences with equal wordings are the
    same sentence. Symbols, signs and emoji count."""
    text = normalize(canonical(text)).lower().replace("−", "-").replace("–", "-")
    bare = _BRACKET.sub("", text.replace("-lrb-", "(").replace("-rrb-", ")"))
    return "".join(_MEANING.findall(_NUMBER_GAP.sub("_", bare))).replace(" ", "") or text


def released_wording(text: str) -> str:
    """The wording behind stored hashes and stored detectors, which drops symbols. It must never
    change."""
    text = normalize(text).lower()
    return "".join(_RELEASED_MEANING.findall(_BRACKET.sub("", text))) or text


def is_word(token: str) -> bool:
    return _WORD.search(token) is not None and not _BRACKET.fullmatch(token)
