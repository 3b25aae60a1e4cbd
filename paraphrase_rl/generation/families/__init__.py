"""The kinds of generator. `config.model.name` names a module here, which sets `FAMILY`."""

import importlib
import pkgutil

from paraphrase_rl.errors import UserError
from paraphrase_rl.generation.family import Family


def get(name: str) -> type[Family]:
    known = sorted(module.name for module in pkgutil.iter_modules(__path__))
    if name not in known:
        raise UserError(
            f"config.model.name is '{name}', and this release's generators are {', '.join(known)}"
        )
    return importlib.import_module(f"{__name__}.{name}").FAMILY
