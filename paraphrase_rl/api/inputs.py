"""Checks what a program passes in."""

from collections.abc import Iterable
from typing import Any

from paraphrase_rl.errors import UserError
from paraphrase_rl.text.tokens import normalize


def checked(text: Any) -> str:
    if not isinstance(text, str):
        raise UserError(f"a sentence must be text, not {type(text).__name__}")
    if text.encode(errors="ignore").decode() != text:
        raise UserError(f"{text!a} is not valid Unicode")
    return text


def sentence(text: Any) -> str:
    return normalize(checked(text))


def several(texts: Iterable[str]) -> tuple[str, ...]:
    """One text, or any number."""
    return tuple(map(checked, [texts] if isinstance(texts, str) else texts))
