"""The spellings of a label."""

import contextlib
import re

UNDECIDED = "undecided"
_SPELLINGS = {
    "P": "p y yes t true paraphrase duplicate equivalent",
    "SP": "sp semiparaphrase",
    "NP": "np n no f false nonparaphrase notparaphrase notduplicate notequivalent differentmeaning",
}
_LABELS = {word: label for label, words in _SPELLINGS.items() for word in words.split()}
_VOTES = re.compile(r"\(\s*([0-6])\s*,\s*6\s*\)")


def parse_label(value: str) -> str | None:
    """P, SP, NP, "" for none, UNDECIDED for the Twitter corpus's 3 votes of 6; else None."""
    value = value.strip().lower()
    if label := _LABELS.get(re.sub(r"[\s_-]", "", value)):
        return label
    if value in ("", "xx"):  # DPIL's test files mark their missing labels XX.
        return ""
    if votes := _VOTES.fullmatch(value):
        return "P" if int(votes[1]) >= 4 else "NP" if int(votes[1]) <= 2 else UNDECIDED
    with contextlib.suppress(ValueError):
        return {1.0: "P", 0.0: "NP"}.get(float(value.replace(",", ".")))
    return None
