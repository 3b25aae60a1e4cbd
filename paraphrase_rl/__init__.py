"""Paraphrase generation and detection in JAX and Flax."""

from typing import TYPE_CHECKING, Any

from paraphrase_rl.errors import UserError

if TYPE_CHECKING:
    from paraphrase_rl.api import Detector, Paraphraser

__version__ = "0.1.0"
__all__ = ["Detector", "Paraphraser", "UserError"]


def __getattr__(name: str) -> Any:
    # The API imports JAX, which `--help` and the data commands should not wait for.
    if name in ("Detector", "Paraphraser"):
        from paraphrase_rl import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
