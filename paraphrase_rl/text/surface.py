"""Raw text to a generator's tokens, and its tokens back to natural text."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

import regex

from paraphrase_rl.text import tokens

_OPERAND = r"(?:\d++(?:[.,]\d+)*+[a-z]?|[a-z])(?![\w'’])"
_TERM = rf"(?:\({{1,4}}-?{_OPERAND}|-?{_OPERAND})"
_OPERATOR = r"(?:\ ?(?:\*\*|[<>!=]=|[-+*/×÷^=<>−])\ ?|\ x\ )"
# A lone hyphen makes a range or a score, and letters with only hyphens or slashes are words (a/c).
EXPRESSION = (
    rf"(?<![\w.,:/-])(?![a-z](?:\ ?[-/]|\ x\ ))(?![\d.,]++(?:-\d++)++(?!\ ?[+*/×÷^=]))"
    rf"{_TERM}(?:\){{0,4}}{_OPERATOR}{_TERM})+(?!:\d)"
)
EMOJI = (
    r"(?:\p{Regional_Indicator}{2}|(?![©®™])\p{Extended_Pictographic}"
    r"(?:[\ufe0f\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})*)"
)
ABBREVIATION = (
    r"(?:(?:\p{L}{1,2}\.)+\p{L}|[BM]\.(?:Sc|Ed|Tech|Com)"
    r"|(?i:mrs?|ms|dr|prof|st|mt|jr|sr|inc|ltd|corp|dept|approx|vs|etc|rs))(?!\w|\.\w)"
)

_UNBROKEN = regex.compile(rf"{EXPRESSION}|(?<![^\s(])[-−+]\d+(?:[.,]\d+)*(?!\w)|{EMOJI}")
_EMOJI = regex.compile(EMOJI)
_ABBREVIATION = regex.compile(ABBREVIATION)
_RUNS_ON = regex.compile(r"\.(?:[?!,;:)]| [\p{Ll}\d])")
_TITLE = regex.compile(r"Prof|St|Mt")
_VERBATIM = regex.compile(r".*[\d/@_=+*]|www\.")
_CURRENCY = regex.compile(r"\p{Sc}")
_BRACKETS = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
_SPELLED = {**{escape: mark for mark, escape in _BRACKETS.items()}, "``": '"', "''": '"', "`": "'"}
_CLITIC = regex.compile(r"n't|'(s|m|d|re|ve|ll|em)")
_ENDING = regex.compile(r"[.?!।？。]+")
_CLOSES = regex.compile(r"[.,?!:;%)\]}।？。”]+|-r[rsc]b-|''|'")
_OPENS = regex.compile(r"[(\[{$₹€£“`]|-l[rsc]b-|``")
_PRE_TOKENISED = regex.compile(r" (n't|'(s|m|re|ve|ll)|[,.?]|-lrb-)( |$)")
_QUESTION_WORDS = frozenset(
    ("what", "why", "how", "which", "who", "where", "is", "are", "can", "does")
)


def _starts_sentence(words: Sequence[str], i: int) -> bool:
    before = [word for word in words[:i] if word not in ('"', "“", "``")]
    return not before or bool(_ENDING.fullmatch(before[-1])) or before[-1] == ":"


def _spans(text: str) -> list[tuple[int, int]]:
    """The tokenizer's spans, with each expression, signed number and emoji as one, so that a
    model copies it whole."""
    inside = {
        i for match in _UNBROKEN.finditer(text) for i in range(match.start() + 1, match.end())
    }
    spans: list[tuple[int, int]] = []
    for start, end in tokens.spans(text):
        spans.append((spans.pop()[0] if start in inside else start, end))
    return spans


def _is_abbreviation_dot(word: str, text: str, dot: int) -> bool:
    """Whether text[dot] belongs to the word before it, and ends no sentence."""
    if text[dot : dot + 2] == ". " and _TITLE.fullmatch(word):
        return True
    return bool(_RUNS_ON.match(text, dot) and _ABBREVIATION.fullmatch(word))


def has_bare_endings(sentences: Sequence[Sequence[str]]) -> bool:
    """Whether a corpus mostly leaves out final punctuation."""
    return 2 * sum(tokens.is_word(words[-1]) for words in sentences) > len(sentences)


def learn_casing(texts: Iterable[str], vocabulary: Container[str]) -> dict[str, str]:
    """The words that raw text nearly always capitalises in mid-sentence, with that spelling."""
    forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        typed = [text[start:end] for start, end in tokens.spans(text)]
        for i, word in enumerate(typed[1:], 1):
            if tokens.fold(word) in vocabulary and tokens.is_word(typed[i - 1]):
                forms[tokens.fold(word)][word] += 1
    return {
        word: counts.most_common(1)[0][0]
        for word, counts in sorted(forms.items())
        if counts.total() > 2 and counts[word] < 0.3 * counts.total()
    }


@dataclasses.dataclass(frozen=True)
class Source:
    """An input sentence: what the model reads, and what is needed to write like it."""

    text: str
    words: list[str]
    typed: list[str]  # Each of `words` as the user wrote it.
    glued: list[bool]  # Whether each word follows the last without a space.
    ending: str  # Final punctuation and emoji that `words` leaves out.

    @classmethod
    def read(cls, text: str, vocabulary: Container[str], bare_endings: bool) -> "Source":
        """Tokenises as the training corpus did, which its vocabulary and `bare_endings` reveal."""
        words: list[str] = []
        typed: list[str] = []
        glued, last = [], -1
        for start, end in _spans(text):
            word = tokens.fold(text[start:end]).replace(" ", "")
            if start == last and _CLITIC.fullmatch(word) and words[-1] + word in vocabulary:
                words[-1] += word
                typed[-1] += text[start:end]
            elif start == last and _is_abbreviation_dot(typed[-1], text, start):
                typed[-1] += "."
            else:
                escape = _BRACKETS.get(word)
                if word in '"“”':
                    escape = "''" if start == last else "``"
                words.append(
                    escape if escape and escape in vocabulary and word not in vocabulary else word
                )
                typed.append(text[start:end])
                glued.append(start == last)
            last = end
        ending = ""
        while len(words) > 1 and (
            _EMOJI.fullmatch(words[-1]) or (bare_endings and _ENDING.fullmatch(words[-1]))
        ):
            # An emoji with the final mark after it may be an argument: "Who sent 🔥?"
            if _EMOJI.fullmatch(words[-1]) and _ENDING.search(ending):
                break
            ending = " " * (not glued.pop()) + words.pop() + ending
            typed.pop()
        return cls(text, words, typed, glued, ending)

    @property
    def names(self) -> set[str]:
        """Words whose capitals mark them as names. A Heading Like This marks none."""
        inner = [
            w
            for i, w in enumerate(self.typed)
            if w[0].isalpha() and not _starts_sentence(self.words, i)
        ]
        if len(inner) > 3 and all(word[0].isupper() for word in inner):
            return set()
        return {
            word
            for i, (word, typed) in enumerate(zip(self.words, self.typed, strict=True))
            if (part := typed[_starts_sentence(self.words, i) :]) != part.lower()
            if word != "i" and not word.startswith("i'")
        }

    def _tidy(self, words: Sequence[str]) -> list[str]:
        """Without quotes and marks that are habits of the corpus, not of this source."""
        quoted = any(word in ("``", "''", '"', "“") for word in self.words)
        kept = [word for word in words if quoted or word not in ("``", "''")]
        kept = [  # A vocabulary may hold "$5" beside "$" and "5".
            word
            for word, following in zip(kept, [*kept[1:], ""], strict=False)
            if not (_CURRENCY.fullmatch(word) and following.startswith(word))
            or word * 2 in self.text
        ]
        while (
            len(kept) > 1 and _ENDING.fullmatch(kept[-1]) and not _ENDING.fullmatch(self.words[-1])
        ):
            kept.pop()
        return kept

    def write(self, words: Sequence[str], casing: Mapping[str, str]) -> str:
        """A model's tokens with this source's case, spacing and final punctuation."""
        if not words:
            return ""
        cased = self.text != self.text.lower()
        if not cased and _PRE_TOKENISED.search(self.text) and not any(self.glued):
            spaced = dict(zip(self.words, self.typed, strict=True))
            text = " ".join(spaced[w] if " " in spaced.get(w, "") else w for w in words)
            return text + self.ending * (not _ENDING.fullmatch(words[-1]))
        words, names = self._tidy(words), self.names
        spelling = {**_SPELLED, **({"i": "I", **casing} if cased else {})}
        for i, (word, typed) in enumerate(zip(self.words, self.typed, strict=True)):
            if word in names or _VERBATIM.match(word) or not _starts_sentence(self.words, i):
                spelling[word] = spelling.get(word, word) if word in ("i", "``", "''") else typed
        gaps = dict(zip(zip(self.words, self.words[1:], strict=False), self.glued[1:], strict=True))
        text, inside_quotes = "", False
        capitalised = self.text[:1].isupper() or (cased and bool(_VERBATIM.match(self.words[0])))
        for i, word in enumerate(words):
            previous = words[i - 1] if i else "("
            closes = (
                _CLOSES.fullmatch(word)
                or _CLITIC.fullmatch(word)
                or (word == '"' and inside_quotes)
            )
            opened = _OPENS.fullmatch(previous) or (previous == '"' and inside_quotes)
            inside_quotes ^= word == '"'
            form = spelling.get(word, word)
            plain = form == form.lower() and not _VERBATIM.match(form)
            if capitalised and plain and _starts_sentence(words, i):
                form = form[0].upper() + form[1:]
            text += " " * (i > 0 and not gaps.get((previous, word), bool(closes or opened))) + form
        if self.text.isupper() and len(self.words) > 2:
            text = text.upper()
        asks = words and words[0] in _QUESTION_WORDS and self.words[0] not in _QUESTION_WORDS
        ending = "?" if asks and self.ending == "." else self.ending
        return text + (ending.removeprefix(".") if text.endswith(".") else ending)
