"""Finds the sentences of a Markdown or plain document, and fits new wording into their places."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
import sentencex
from markdown_it import MarkdownIt

from paraphrase_rl.text import markup

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_PLAIN = MarkdownIt("commonmark").disable(["code", "html_block", "reference"])
_LINE = regex.compile(r"[^\r\n]*+(?:\r\n?|\n|\Z)")
_FRONT_MATTER = regex.compile(
    r"(?s)(---|\+\+\+)[ \t]*(?>\r\n?|\n)(?![\r\n]).*?[\r\n](?:\1|\.\.\.)[ \t]*(?![^\r\n])"
)
_ENDING = regex.compile(r"[.?!]\W*$")
_NOT_PROSE = regex.compile(r"\$\$|:::|!!!|\{%|\[!\w+\]$|\||(?:import|export) .*[{;'\"]")
_QUOTED = regex.compile(r'"[^"]+"|“[^”]+”')
_USUAL_WIDTH = 60


class _Line(NamedTuple):
    number: int
    start: int
    text: str  # Without its markers and the space around it.


@dataclasses.dataclass(frozen=True)
class Sentence:
    line: int  # From 1.
    start: int
    end: int
    text: str  # On one line.
    # For each space of `text` that stands for a line break: its place, and the break as the
    # document has it, with the next line's markers.
    breaks: Sequence[tuple[int, str]]

    def wrapped(self, text: str) -> str | None:
        """Other words with this sentence's line breaks, at about the same places."""
        # Only a letter is sure not to start a list, a heading or a quotation.
        gaps = [m.start() for m in regex.finditer(r" (?=\p{L}\p{Ll}*+\b)", masked(text, "-"))]
        pieces, position = [], 0
        for left, (old, typed) in zip(itertools.count(len(self.breaks), -1), self.breaks):
            free = [gap for gap in gaps[: len(gaps) - left + 1] if gap >= position]
            if len(gaps) < left or not free:
                return None
            gap = min(free, key=lambda gap: abs(gap - old * len(text) / len(self.text)))
            pieces += [text[position:gap], typed]
            position = gap + 1
        return "".join(pieces) + text[position:]

    @property
    def breaks_code(self) -> bool:
        code = [s for s in markup.find(self.text) if "`" in self.text[s.start : s.end]]
        return any(span.start < place < span.end for span in code for place, _ in self.breaks)


def masked(text: str, filler: str = "X") -> str:
    """Text of the same length in which no span holds a space or a mark, but for a final one."""
    for span in markup.find(text):
        ending = "." if _ENDING.search(span.inner or "") and filler.isalpha() else filler
        text = text[: span.start] + filler * (span.end - span.start - 1) + ending + text[span.end :]
    return text


def structure(text: str) -> Counter[str]:
    """All of a sentence that new wording must leave alone: its Markdown, the words within that,
    and its quotations."""
    blocks = _MARKDOWN.parse(text)
    inline = [child for block in blocks for child in block.children or ()]
    parts = [f"{t.type} {t.attrs} {t.content}" for t in inline if t.type != "text" or t.level]
    return Counter([block.type for block in blocks] + parts + _QUOTED.findall(text))


def _blocks(document: str, markdown: bool) -> Iterator[list[_Line]]:
    """The lines of each paragraph, and each heading that is a sentence."""
    front = _FRONT_MATTER.match(document)
    lines = list(_LINE.finditer(document))
    first = sum(line.start() < front.end() for line in lines) if front else 0
    parsed = (_MARKDOWN if markdown else _PLAIN).parse(document[lines[first].start() :])
    for opening, token in itertools.pairwise(parsed):
        heading = opening.type == "heading_open" and _ENDING.search(token.content)
        if token.type == "inline" and token.map and (opening.type == "paragraph_open" or heading):
            texts = enumerate(map(str.strip, token.content.split("\n")), first + token.map[0])
            yield [_Line(i + 1, lines[i].start() + lines[i][0].rfind(t), t) for i, t in texts if t]


def _runs(document: str, block: list[_Line]) -> Iterator[list[_Line]]:
    """A paragraph, cut wherever a line was ended on purpose and not by wrapping."""
    width = max(_USUAL_WIDTH, *(len(line.text) for line in block))
    unpunctuated = not any(_ENDING.search(line.text) for line in block)
    run: list[_Line] = []
    for line, following in zip(block, [*block[1:], None], strict=True):
        if _NOT_PROSE.match(line.text):
            if line.text.startswith("$$"):
                break
            continue
        run.append(line)
        if following:
            roomy = len(line.text) + len(following.text.split()[0]) < 0.7 * width
            hard = line.text.endswith("\\") or document.startswith(
                "  ", line.start + len(line.text)
            )
            opens = unpunctuated or following.text[0].isupper()
            if (
                hard
                or (roomy and opens and line.text[-1] != ",")
                or _NOT_PROSE.match(following.text)
            ):
                yield run
                run = []
    if run:
        yield run


def _boundaries(text: str) -> list[int]:
    """Where each sentence starts. After an unknown abbreviation, lower case goes on."""
    starts = (own["start_index"] for own in sentencex.get_sentence_boundaries("en", masked(text)))
    return [0, *(i for i in starts if i and (text.islower() or not text[i].islower()))]


def sentences(document: str, markdown: bool) -> Iterator[Sentence]:
    for block in filter(None, _blocks(document, markdown)):
        for run in _runs(document, block):
            text = " ".join(line.text for line in run).removesuffix("\\")
            places = [(line, line.start + i) for line in run for i in range(len(line.text) + 1)]
            for start, limit in itertools.pairwise([*_boundaries(text), len(text)]):
                own = text[start:limit].rstrip()
                breaks = [
                    (i - start, document[places[i][1] : places[i + 1][1]])
                    for i in range(start, start + len(own) - 1)
                    if places[i][0] is not places[i + 1][0]
                ]
                if own:
                    (line, first), last = places[start], places[start + len(own) - 1][1]
                    yield Sentence(line.number, first, last + 1, own, breaks)
