"""Finds what must come back as typed: placeholders, slots, code, links, tags and addresses."""

import enum
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from paraphrase_rl.errors import UserError


class Kind(enum.Enum):
    OPAQUE = enum.auto()  # No words of its own, so a stand-in speaks for it.
    WRAPPER = enum.auto()  # Markup around words, as in [Oslo](city).
    SILENT = enum.auto()  # Part of no sentence, as <br> is. It travels with the word beside it.
    LITERAL = enum.auto()  # Words as they stand.
    ESCAPE = enum.auto()  # One character, spelled as \* or &amp;.


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    inner: str = ""  # A wrapper's words.


_BRACKETED = r"\[(?P<inner>(?:[^\[\]]|\[[^\[\]]*+\])++)\]"
_TARGET = r"\((?:[^()]|\([^()]*+\))*+\)"
_JSON = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
_ATTRIBUTES = r"""(?:\s(?:[^<>"']|"[^"]*+"|'[^']*+')*+)?"""
_HTML = (
    "a|abbr|b|br|cite|del|div|em|font|h[1-6]|hr|i|img|ins|li|mark|ol|p|q|s|small|span|strong|sub"
    "|sup|td|th|tr|u|ul|wbr"
)
_MARKUP = regex.compile(
    rf"""
      (?P<ESCAPE>\\[!-/:-@\[-`{{-~] | &(?:[a-zA-Z]\w+|\#\d+|\#[xX][\da-fA-F]+);)
    | (?P<OPAQUE>
          (?<!`)(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`)
        | <(?P<code>code|kbd|samp|var)\b[^<>]*+>.*?</(?P=code)>
        | !\[[^\[\]]*+\]{_TARGET}
        | \{{\{{[^{{}}]*+\}}\}} | \{{%.*?%\}} | [$\#%]?\{{[^{{}}]*+\}}
        | (?<![\d%])%(?:\(\w+\)|\d+\$)?[-+0\#]*+\d*+(?:\.\d+)?[sdifr@](?![a-z])
        | (?<![\w$])\$[^\s$\d][^$]*+(?<!\s)\$(?!\d) | (?<![\w$])\$[A-Za-z_]\w*+
        | <\w++:[^\s<>]++> | <[^\s<>@]++@[^\s<>]++>
        | \b(?:[a-zA-Z][\w+]*+://|www\.)(?:[^\s<>()]|\([^\s()]*+\))*(?:[\w/=\#]|\([^\s()]*+\))
        | (?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+
        | (?<![\w/<.~])(?:~|\.\.?)?/[\w.](?:[\w./-]*[\w/])?
        | (?<![\w/.-])[\w.-]++/(?:[\w.-]++/)*+[\w-]*+(?:\.[\w-]++)*\.[a-zA-Z]\w*+
        | (?<!\w)(?:[A-Za-z]:|\\)\\(?:[\w.\\$-]*[\w\\])?
        | (?<![\w&])(?:@\w(?:[\w.-]*\w)?|\#\p{{L}}\w*+))
    | (?P<SILENT>\[\^[^\[\]\s]++\] | (?<=\S)\[\d++\](?![(\[{{]))
    | (?P<WRAPPER>
          {_BRACKETED}(?:{_TARGET}|{_JSON}|\[[^\[\]]*+\])
        | <(?P<tag>[a-zA-Z][\w-]*+){_ATTRIBUTES}>(?P<inner>.+?)</(?P=tag)>
        | (?<![\w*])(?P<mark>\*{{1,3}}+|_{{1,3}}+|~~)(?P<inner>\S(?:.*?\S)??)(?P=mark)(?![\w*]))
    | (?P<SILENT></[a-zA-Z][\w-]*+> | <(?i:{_HTML}){_ATTRIBUTES}/?> | <\w++[^<>=]*+=[^<>]*+>
        | <!--.*?-->)
    | (?P<OPAQUE>\[[^\[\]]++\] | <[a-zA-Z_](?:[\w -]*\w)?>)
    """,
    regex.VERBOSE | regex.DOTALL,
)


def patterns(protect: Iterable[str]) -> list[regex.Pattern[str]]:
    compiled = []
    for pattern in protect:
        try:
            compiled.append(regex.compile(pattern))
        except regex.error as error:
            raise UserError(f"'{pattern}' is not a regular expression: {error}") from error
    return compiled


def phrase_pattern(phrase: str) -> regex.Pattern[str]:
    """Matches a phrase as whole words, in any case, spacing and kind of apostrophe."""
    words = (regex.sub("['’]", "['’]", regex.escape(word)) for word in phrase.split())
    return regex.compile(r"(?i)(?<!\w)" + r"\s+".join(words) + r"(?!\w)")


def find(text: str, keep: Sequence[str] = (), protect: Sequence[str] = ()) -> list[Span]:
    """The spans in order. Of two that overlap, the outer one stands, or else their union."""
    found = [
        Span(
            match.start(), match.end(), next(k for k in Kind if groups.get(k.name)), match["inner"]
        )
        for match in _MARKUP.finditer(text)
        for groups in [match.groupdict()]
    ]
    for kind, own in (
        (Kind.OPAQUE, patterns(protect)),
        (Kind.LITERAL, [phrase_pattern(phrase) for phrase in keep if phrase.strip()]),
    ):
        matches = (match for pattern in own for match in pattern.finditer(text))
        found += [Span(own.start(), own.end(), kind) for own in matches if own[0].strip()]
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
        elif span.end > spans[-1].end:
            kind = span.kind if span.kind is spans[-1].kind is Kind.LITERAL else Kind.OPAQUE
            spans[-1] = Span(spans[-1].start, span.end, kind)
    return spans
