"""Environment variables that a library reads, set for no longer than it needs them."""

import contextlib
import os
from collections.abc import Iterator


@contextlib.contextmanager
def temporarily(**values: str) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
