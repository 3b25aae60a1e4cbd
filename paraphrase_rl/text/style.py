"""Gives a cased model's output the typing habits of its input."""

import regex

_EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\ufe0f\u200d\ufffd]"
_TRAILING_EMOJI = regex.compile(rf"(?:\s*{_EMOJI})+$")
_ENDING = regex.compile(r"\s*[.?!…]+$")
_ABBREVIATED = regex.compile(r"\.\p{L}\.$")


def _split(text: str) -> tuple[str, str]:
    """The text, and the emoji that close it."""
    emoji = _TRAILING_EMOJI.search(text)
    return (text[: emoji.start()], emoji[0]) if emoji else (text, "")


def imitate(source: str, output: str) -> str:
    """Lower case stays lower case, a missing full stop stays missing, and closing emoji return."""
    (source, emoji), output = _split(source), _split(output)[0]
    if source.islower():
        output = output.lower()
    elif source.isupper() and len(source.split()) > 2:
        output = output.upper()
    elif source[:1].isupper() and output.partition(" ")[0].islower():
        output = output[:1].upper() + output[1:]
    ending = _ENDING.search(source)
    if source[-1:].isalnum() and not _ABBREVIATED.search(output):
        output = _ENDING.sub("", output)
    elif ending and output[-1:].isalnum():
        output += ending[0]
    if "’" in source and "'" not in source:
        output = regex.sub(r"(?<=\w)'", "’", output)
    return output + emoji
