"""Paraphrase generation and detection in JAX and Flax."""

import importlib
from typing import TYPE_CHECKING, Any

from paraphrase_rl.errors import UserError

if TYPE_CHECKING:
    from paraphrase_rl.api import (
        Detector,
        Paraphraser,
        Rollouts,
        Run,
        compare,
        evaluate,
        read_pairs,
        score,
        train,
    )

__version__ = "0.1.0"
__all__ = [
    "Detector",
    "Paraphraser",
    "Rollouts",
    "Run",
    "UserError",
    "compare",
    "evaluate",
    "read_pairs",
    "score",
    "train",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(importlib.import_module("paraphrase_rl.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
