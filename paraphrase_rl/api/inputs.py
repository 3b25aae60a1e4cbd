"""Checks what a program passes in."""

from typing import Any

from paraphrase_rl.errors import UserError
from paraphrase_rl.text.tokens import normalize


def sentence(text: Any) -> str:
    if not isinstance(text, str):
        raise UserError(f"a sentence must be text, not {type(text).__name__}")
    if text.encode(errors="ignore").decode() != text:
        raise UserError(f"{text!a} is not valid Unicode")
    return normalize(text)
