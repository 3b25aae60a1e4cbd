"""The error that a user can act on."""

import importlib
from types import ModuleType


class UserError(ValueError):
    """Bad input or settings. The command line prints the message and exits with status 2."""


def require(module: str, extra: str) -> ModuleType:
    """Imports an optional dependency, or says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"this needs the package '{module}', which is part of the '{extra}' extra: "
            f"in a clone of paraphrase-rl, run pip install '.[{extra}]'"
        ) from error
