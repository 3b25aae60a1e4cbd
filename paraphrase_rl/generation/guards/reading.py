"""Natural text to the words that the guards compare, with spelling's accidents taken out."""

import enum
import functools
from typing import NamedTuple

import regex

from paraphrase_rl.generation.guards import english, numerals
from paraphrase_rl.text import surface, tokens


class Kind(enum.IntEnum):
    MARK = enum.auto()
    WORD = enum.auto()
    NUMBER = enum.auto()
    ABBREVIATION = enum.auto()
    ADDRESS = enum.auto()
    IDENTIFIER = enum.auto()
    EXPRESSION = enum.auto()
    EMOJI = enum.auto()


_NUMBER_SUFFIX = (
    r"(?i:st|nd|rd|th|s|[ap]m|[kmgt]b|[kmc]?m|[km]?g|ml|l|k|bn|lbs?|oz|ft|mph|h|hrs?|mins?|[cf])"
)
_TOKEN = regex.compile(
    rf"""
      (?P<plain>\p{{L}}{{2,}}+(?=[ ,?!]|$))
    | (?P<ADDRESS>(?i:https?://|www\.)\S*[\w/] | (?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+)
    | (?P<EXPRESSION>{surface.EXPRESSION})
    | (?P<EMOJI>{surface.EMOJI} | (?<!\S)[:;]-?[()DP](?!\S))
    | (?P<ABBREVIATION>{surface.ABBREVIATION}\.?)
    | (?P<IDENTIFIER>\d++(?:[.-]\d++){{2,}}(?!\w) | \d{{3}}-\d{{4}}(?!\w))
    | (?P<NUMBER>(?:(?<![^\s(\p{{Sc}}])-)?(?:\d++(?:[.,:]\d++)*+|(?<!\S)\.\d++)
        (?:(?:st|nd|rd|th)\b|(?={_NUMBER_SUFFIX}\b|[ap]\.m)|(?!\w)))
    | (?P<IDENTIFIER>\{{\{{?\w+\}}\}}? | (?<!\S)(?:--?(?=[a-z])|[~.]?/|[A-Z]:\\)\w(?:[\w./\\-]*\w)?
        | (?:[@\#](?=\p{{L}})|\p{{Lu}}+-(?=\d)|(?=\w*[\d_])|(?=\w+\.\p{{Ll}}))
          \w+(?:[./]\w+|-\w*\d\w*)*
        | \p{{L}}+(?:\+\+|\#))
    | (?P<WORD>(?i:n't\b|'(?:s|m|d|re|ve|ll)\b) | \w+(?:['&]\w+)*)
    | (?P<MARK>[.?!]+|\S)
    """,
    regex.VERBOSE,
)
_CORPUS_MARKS = regex.compile(r"-([lr])[rsc]b-|``|''| (?=n't\b)|(?<=\w\w)\.(?=,)")
_SIGNED_CURRENCY = regex.compile(r"(?<!\S)-(\p{Sc})")
_SAME_MARKS = str.maketrans("’‘−–“”", "''--\"\"", "\u200b\ufeff")
_CLITIC = regex.compile(r"(.*?)(n't|'s|'m|'d|'re|'ve|'ll)")
_CLITICS = {"n't": "not", "'m": "am", "'d": "would", "'re": "are", "'ve": "have", "'ll": "will"}
_TAKE_IS = english.QUESTION_WORDS | english.PRONOUNS - {"one", "someone"} | {"that"}
_SPELLED_OUT = {
    **{f"{verb}nt": f"{verb} not" for verb in english.AUXILIARIES - {"am"}},
    **dict.fromkeys(("can't", "cant", "cannot"), "can not"),
    **dict.fromkeys(("won't", "wont"), "will not"),
    **{f"{word}s": f"{word} is" for word in ("what", "where", "how", "who", "that", "there")},
    **{"shan't": "shall not", "ain't": "is not", "let's": "let us", "im": "i am", "ive": "i have"},
    **{"gonna": "going to", "wanna": "want to", "youre": "you are"},
}
_PLAIN_ABBREVIATIONS = english.words("am pm eg ie etc vs approx rs")
_CONTRACTIBLE = {"is": "s", "has": "s", "'s": "s", "had": "would"}
_MEANINGFUL_MARKS = frozenset("$€£¥₹%°")


class Token(NamedTuple):
    word: str  # In lower case, without contraction; a number in figures.
    typed: str
    kind: Kind
    stem: str
    is_content: bool


@functools.lru_cache(maxsize=2**16)
def _tokens(typed: str, group: str) -> tuple[Token, ...]:
    """One token, or two for a contraction."""
    kind, word = Kind.__members__.get(group, Kind.WORD), typed.lower()
    if kind is Kind.WORD:
        parts = _SPELLED_OUT.get(word, word).split()
        if len(parts) == 1 and (match := _CLITIC.fullmatch(word)):
            host, clitic = match.groups()
            parts = [host, _CLITICS.get(clitic, "is" if host in _TAKE_IS else clitic)]
            typed = typed[: len(host)]
        if typed in ("US", "USA"):
            parts = ["usa"]
        forms = (typed, parts[-1])
        return tuple(_word(part, form) for part, form in zip(parts, forms, strict=False) if part)
    if kind is Kind.ABBREVIATION:
        word = word.replace(".", "")
        if word in _PLAIN_ABBREVIATIONS:
            return (_word(word, word),)
        word = "usa" if word == "us" else word
    elif kind is Kind.NUMBER:
        word = word.rstrip("stndrh")
    elif kind in (Kind.EXPRESSION, Kind.EMOJI):
        word = word.replace(" ", "").replace("\ufe0f", "")
    elif kind is Kind.ADDRESS and "/" in typed:
        word = typed  # A URL's path is case-sensitive.
    return (Token(word, typed, kind, word, kind is not Kind.MARK),)


def _word(word: str, typed: str) -> Token:
    return Token(word, typed, Kind.WORD, english.stem(word), word not in english.FUNCTION_WORDS)


def _split(text: str) -> list[Token]:
    text = tokens.normalize(text).translate(_SAME_MARKS)
    text = _CORPUS_MARKS.sub(lambda match: {"l": "(", "r": ")"}.get(match[1], ""), text)
    text = _SIGNED_CURRENCY.sub(r"\1-", text)
    found: list[Token] = []
    for match in _TOKEN.finditer(text):
        start = match.start()
        if match[0] == "-" and start and text[start - 1].isalnum():
            if text[start - 1].isdigit() and text[start + 1 : start + 2].isdigit():
                found.append(_word("to", "-"))
        elif match[0] == "'s" and found and found[-1].word in _TAKE_IS:
            found.append(_word("is", "is"))
        elif match[0] not in "\"'":
            found += _tokens(match[0], match.lastgroup)
    return found


def _join_numbers(found: list[Token]) -> list[Token]:
    joined: list[Token] = []
    words, i = [token.word for token in found], 0
    while i < len(found):
        token, end = found[i], i + 1
        if token.kind is Kind.NUMBER or token.word in numerals.WORDS:
            value, end = numerals.read(words, i)
            if end > i + 1 or token.word not in numerals.AMBIGUOUS:
                subtracts = i > 1 and found[i - 2].word[-1:].isdigit()
                subtracts |= i > 1 and words[i - 2] in numerals.WORDS
                if i and words[i - 1] in ("minus", "negative") and not subtracts:
                    joined.pop()
                    value = "-" + value
                token = Token(value, token.typed.lower(), Kind.NUMBER, value, True)
        joined.append(token)
        i = end
    return joined


class Reading:
    """A text's tokens, and the views of them that several guards need."""

    def __init__(self, text: str) -> None:
        found = _split(text)
        # Equal for texts that differ only in case, punctuation, spacing and contractions.
        self.wording = "".join(
            _CONTRACTIBLE.get(t.word, t.word)
            for t in found
            if t.kind is not Kind.MARK or t.word in _MEANINGFUL_MARKS
        )
        self.tokens = _join_numbers(found)
        self.words = [token.word for token in self.tokens]
        self.word_set = frozenset(self.words)
        self.stems = frozenset(token.stem for token in self.tokens)
        self.content = [token.stem for token in self.tokens if token.is_content]
        self.sentences: list[list[Token]] = [[]]  # Each with its final mark.
        for token in self.tokens:
            self.sentences[-1].append(token)
            if ends_sentence(token.word):
                self.sentences.append([])
        if not self.sentences[-1]:
            self.sentences.pop()

    def at(self, i: int) -> str:
        """A word, or "." beyond either end."""
        return self.words[i] if 0 <= i < len(self.words) else "."


def ends_sentence(word: str) -> bool:
    return not word.strip(".?!")
