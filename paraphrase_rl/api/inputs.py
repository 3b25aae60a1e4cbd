"""Checks what a program passes in."""

import os
from collections.abc import Iterable
from pathlib import Path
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


def model_name(model: str | os.PathLike[str]) -> str | Path:
    """Only text can name a model on the hub; anything else is a path."""
    return model if isinstance(model, str) else Path(model)
