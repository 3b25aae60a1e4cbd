"""Other wording for a document's prose. Everything else stays byte for byte."""

import dataclasses
from collections.abc import Callable, Sequence

import regex
from tqdm import tqdm

from paraphrase_rl.editing import prose
from paraphrase_rl.generation.predictor import Answer
from paraphrase_rl.text import batching

Paraphrase = Callable[[Sequence[str]], list[Answer]]
Outcome = tuple[str | None, str | None]  # New wording, or else the reason for none.

_FEWEST_WORDS, _CHUNK = 4, 64
_SUBJECT = r"(?:I|we|you|he|she|it|they|there|the|an?|its|our|your|their|this|each|every|no) "
_CLAUSE_GAP = regex.compile(
    rf"[;:] | [—–] (?={_SUBJECT})|, (?:and|but|so|yet|because) (?={_SUBJECT})"
)


@dataclasses.dataclass(frozen=True)
class Change:
    line: int
    source: str
    replacement: str | None
    reason: str | None  # Why the sentence stays as it is, if it does.
    model: str


@dataclasses.dataclass(frozen=True)
class Rewritten:
    text: str
    sentences: list[Change]


def _reword(texts: Sequence[str], paraphrase: Paraphrase) -> list[Outcome]:
    def outcome(text: str, answer: Answer) -> Outcome:
        if not answer.candidates:
            return None, answer.reason
        new = answer.candidates[0].text
        if prose.structure(new) != prose.structure(text):
            return None, "its markup or a quotation would change"
        # So that the document's encoding can hold it.
        if not all(letter.isascii() for letter in set(new) - set(text)):
            return None, "the paraphrase has a new special character"
        return new, None

    return list(map(outcome, texts, paraphrase(texts)))


def _clauses(text: str) -> list[tuple[int, int]]:
    """Where a sentence's clauses start and end, if it has several that can stand alone."""
    masked, clauses, start = prose.masked(text), [], 0
    for gap in _CLAUSE_GAP.finditer(masked):
        before, after = masked[start : gap.start()], masked[gap.end() :]
        nested = before.count("(") != before.count(")") or before.count('"') % 2
        if not nested and min(len(before.split()), len(after.split())) >= _FEWEST_WORDS:
            clauses.append((start, gap.start()))
            start = gap.end()
    return [*clauses, (start, len(text))] if clauses else []


def _as_sentence(clause: str) -> str:
    opening = clause[0].upper() if clause.split()[0].isalpha() else clause[0]
    return opening + clause[1:] + "." * (clause[-1] not in ".?!:")


def _as_clause(new: str, clause: str) -> str:
    first = regex.match(r"\w*", new)[0]
    named = first == "I" or first[1:] != first[1:].lower() or f" {first}" in clause
    if clause[0].islower() and not named:
        new = new[0].lower() + new[1:]
    return new if clause[-1] in ".?!:" else new.removesuffix(".")


def _by_clauses(texts: Sequence[str], paraphrase: Paraphrase) -> list[str | None]:
    """Each text with those of its clauses reworded that can be."""
    places = [(i, *clause) for i, text in enumerate(texts) for clause in _clauses(text)]
    found = _reword([_as_sentence(texts[i][start:end]) for i, start, end in places], paraphrase)
    edited = list(texts)
    for (i, start, end), (new, _) in reversed(list(zip(places, found, strict=True))):
        if new and not regex.search(r"[.?!] \p{Lu}", new):
            edited[i] = edited[i][:start] + _as_clause(new, texts[i][start:end]) + edited[i][end:]
    return [
        new if new != old and prose.structure(new) == prose.structure(old) else None
        for new, old in zip(edited, texts, strict=True)
    ]


def _outcomes(sentences: Sequence[prose.Sentence], paraphrase: Paraphrase) -> list[Outcome]:
    outcomes: dict[int, Outcome] = {}
    for i, sentence in enumerate(sentences):
        if len(regex.findall(r"\w\S*", prose.masked(sentence.text, "-"))) < _FEWEST_WORDS:
            outcomes[i] = None, f"it has fewer than {_FEWEST_WORDS} words of its own"
        elif sentence.breaks_code:
            outcomes[i] = None, "its code runs over two lines"
    rows = [i for i in range(len(sentences)) if i not in outcomes]
    outcomes |= zip(rows, _reword([sentences[i].text for i in rows], paraphrase), strict=True)
    rows = [i for i in rows if not outcomes[i][0]]
    parts = zip(rows, _by_clauses([sentences[i].text for i in rows], paraphrase), strict=True)
    outcomes |= {i: (new, None) for i, new in parts if new}
    return [outcomes[i] for i in range(len(sentences))]


def rewrite(document: str, paraphrase: Paraphrase, markdown: bool, model: str) -> Rewritten:
    body = document.removeprefix("\ufeff")
    sentences, changes = list(prose.sentences(body, markdown)), []
    pieces, position = [document[: len(document) - len(body)]], 0
    with tqdm(desc="rewriting", total=len(sentences), unit="sentence", delay=20) as bar:
        for chunk in batching.chunks(sentences, _CHUNK):
            for sentence, (new, reason) in zip(chunk, _outcomes(chunk, paraphrase), strict=True):
                if wrapped := new and sentence.wrapped(new):
                    pieces += [body[position : sentence.start], wrapped]
                    position = sentence.end
                elif new:
                    new, reason = None, "the paraphrase is too short for its lines"
                changes.append(Change(sentence.line, sentence.text, new, reason, model))
            bar.update(len(chunk))
    return Rewritten("".join(pieces) + body[position:], changes)
