"""Shows a model natural text in place of markup, and puts the markup back in what it writes."""

import html
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import regex

from paraphrase_rl.text import markup, tokens
from paraphrase_rl.text.markup import Kind, Span

_PEOPLE = ("Alice", "Robert", "Maria", "Daniel", "Sarah", "Peter")
_THINGS = ("Orion", "Vega", "Atlas", "Nova", "Sirius", "Titan", "Helix", "Zephyr")
_NUMBERS = ("47", "62", "38", "85", "29", "73")
# The first pattern that a span's lower-case words match gives its stand-ins.
_STAND_INS = [
    (regex.compile(hint), names)
    for hint, names in (
        (r"://|^www\.|^\W*(url|link|site|website)\W*$", ("example.com", "sample.org")),
        (r"\w@\w|^\W*e?mail( address)?\W*$", ("ann@example.com", "joe@sample.org")),
        (r"^[`/~.]|^<(code|kbd)", _THINGS),
        (r"\b(n|no|num|number|count|amount|total|price|id|ref|code|age|qty|days)\b", _NUMBERS),
        (r"^%.*[dif]$", _NUMBERS),
        (r"\b(city|place|location|origin|destination|country)\b", ("Denver", "Boston", "Madrid")),
        (r"\b(date|day|deadline)\b", ("Tuesday", "Friday", "Monday")),
        (r"\btime\b", ("3:45", "8:20")),
        (r"\b(product|item|app|company|file|plan)\b", _THINGS),
        (r"^@|name|\b(user|person|customer|agent|recipient|sender|friend)\b", _PEOPLE),
    )
]
_BLOCK_TAG = r"</?(?i:p|div|li|ul|ol|td|th|tr|h[1-6]|br|hr)(?:\s[^<>]*+)?/?>"
_OPENERS = "my|i|we|you|your|the|this|can|could|do|please|why|how|what|where|when|hi|hello|thanks"
# What stands before or after a sentence, and is no part of it.
_PREFIX = regex.compile(
    rf"(?:\s|{_BLOCK_TAG}|(?:\#{{1,6}}|[-*+>•]|\d{{1,3}}[.)]|\[[ xX]\]|\[\^\w+\]:)(?=\s)"
    rf"|(?:@\w++[,:]?\s++)++(?=\p{{Lu}}|(?:{_OPENERS})\b))*+"
)
_SUFFIX = regex.compile(
    rf"(?r)(?:(?<=[.?!])(?:\s*(?:[#@]\w+|https?://\S+|\[\^?\w+\]))+|(?:\s+#\p{{L}}\w*){{2,}})?"
    rf"(?:\s|{_BLOCK_TAG})*\Z"
)
_WORD_END, _WORD_START = regex.compile(r"(?r)\w*\Z"), regex.compile(r"\w*")
_TOKEN_END, _TOKEN_START = regex.compile(r"(?r)\w*\W*\Z"), regex.compile(r"\W*\w*")


def _reach(text: str, span: Span, low: int, high: int) -> tuple[int, int]:
    """How far a span's group extends: over the letters that touch it, as in {n}th, and for a
    silent span over the word beside it."""
    before, after = _WORD_END, _WORD_START
    if span.kind is Kind.SILENT:
        opens = (
            text[span.start - 1 : span.start].strip() == "" and text[span.end : high][:1].strip()
        )
        before, after = (before, _TOKEN_START) if opens or not span.start else (_TOKEN_END, after)
    return before.search(text, low, span.start).start(), after.match(text, span.end, high).end()


def _groups(text: str, spans: Sequence[Span]) -> list[tuple[int, int, list[Span]]]:
    """Spans that touch, with the letters around them, are kept and moved as one."""
    groups: list[tuple[int, int, list[Span]]] = []
    for span, following in itertools.zip_longest(spans, spans[1:]):
        low, high = groups[-1][1] if groups else 0, following.start if following else len(text)
        start, end = _reach(text, span, low, high)
        if groups and start == low:
            groups[-1] = groups[-1][0], end, [*groups[-1][2], span]
        else:
            groups.append((start, end, [span]))
    return groups


def _sentence_within(text: str, spans: Sequence[Span]) -> tuple[int, int]:
    """Where the sentence starts and ends. Of the spans, only an HTML element may be cut for it."""
    start = _PREFIX.match(text).end()
    end = _SUFFIX.search(text, start).start()
    for span in spans:
        if span.kind is not Kind.WRAPPER or text[span.start] != "<":
            start = span.start if span.start < start < span.end else start
            end = span.end if span.start < end < span.end else end
    return start, end


class Protected:
    """A text as a model should read it, `plain`, and the way back from any rewording of that.

    A slot, a link or emphasis is read as its words, and a placeholder as a fitting stand-in.
    """

    def __init__(self, text: str, keep: Sequence[str] = (), protect: Sequence[str] = ()) -> None:
        self._rules, self._text, self._stand_ins = (keep, protect), text.lower(), dict[str, str]()
        start, end = _sentence_within(text, markup.find(text, keep, protect))
        self._prefix, core, self._suffix = text[:start], text[start:end], text[end:]
        spans = markup.find(core, *self._rules)
        self._typed = Counter(core[span.start : span.end] for span in spans)
        plain, position, self._places = "", 0, list[tuple[int, int, str]]()
        for first, last, members in _groups(core, spans):
            plain += regex.sub(r"\s+", " ", core[position:first])
            natural = tokens.normalize(self._natural(core, members, first, last))
            if not tokens.is_word(natural) and members[0].kind is not Kind.ESCAPE:
                natural = self._stand_in(core[first:last])
            self._places.append((len(plain), len(plain + natural), core[first:last]))
            plain, position = plain + natural, last
        self._shown = plain + regex.sub(r"\s+", " ", core[position:])
        self.plain = tokens.normalize(self._shown)
        self.phrases = [self._shown[first:last] for first, last, _ in self._places]
        names = "|".join(map(regex.escape, self._stand_ins.values()))
        self._lower = bool(names) and regex.sub(names, "", self.plain).islower()

    def _names(self, typed: str) -> Iterator[str]:
        words = regex.sub(r"_|(?<=\p{Ll})(?=\p{Lu})", " ", typed).lower()
        yield from next((names for hint, names in _STAND_INS if hint.search(words)), ())
        yield from (*_THINGS, *_PEOPLE)
        yield from (f"X{number}" for number in itertools.count(101))

    def _stand_in(self, typed: str) -> str:
        if typed not in self._stand_ins:
            self._stand_ins[typed] = next(
                name
                for name in self._names(typed)
                if name.lower() not in self._text and name not in self._stand_ins.values()
            )
        return self._stand_ins[typed]

    def _natural(self, text: str, spans: Sequence[Span], start: int, end: int) -> str:
        natural = ""
        for span in spans:
            typed = text[span.start : span.end]
            natural, start = natural + text[start : span.start], span.end
            if span.kind is Kind.WRAPPER:
                natural += self._natural(span.inner, markup.find(span.inner), 0, len(span.inner))
            elif span.kind is Kind.OPAQUE:
                natural += self._stand_in(typed)
            elif span.kind is Kind.ESCAPE:
                natural += html.unescape(typed.removeprefix("\\"))
            else:
                natural += typed if span.kind is Kind.LITERAL else " "
        return natural + text[start:end]

    def _matches(self, text: str) -> dict[str, list[tuple[int, int]]]:
        """Where each phrase stands. A longer phrase hides those within it."""
        found: dict[str, list[tuple[int, int]]] = {}
        taken: set[int] = set()
        for phrase in sorted({p.lower() for p in self.phrases}, key=lambda p: (-len(p), p)):
            places = (match.span() for match in markup.phrase_pattern(phrase).finditer(text))
            found[phrase] = [place for place in places if taken.isdisjoint(range(*place))]
            taken.update(i for place in found[phrase] for i in range(*place))
        return found

    def restore(self, output: str) -> str | None:
        """`output` with each span as it was typed, or None if one is lost, doubled or changed.

        A phrase that the input has more than once is told apart by its order.
        """
        output = output.lower() if self._lower else output
        typed = defaultdict(str, {(first, last): own for first, last, own in self._places})
        ours, theirs, edits = self._matches(self._shown), self._matches(output), []
        for phrase, places in ours.items():
            if len(places) != len(theirs[phrase]):
                return None
            edits += [(*new, typed[old]) for old, new in zip(places, theirs[phrase], strict=True)]
        for start, end, own in sorted(edits, reverse=True):
            output = output[:start] + (own or output[start:end]) + output[end:]
        found = Counter(output[span.start : span.end] for span in markup.find(output, *self._rules))
        return self._prefix + output + self._suffix if found == self._typed else None
