"""Leaves the calling program's process as it was."""

import contextlib
import logging
from collections.abc import Iterator


@contextlib.contextmanager
def logging_untouched() -> Iterator[None]:
    """Orbax logs through absl, which configures the root logger if that has no handler. So it has
    one for a while, which does what having none does."""
    root, stand_in = logging.getLogger(), _LastResort()
    if not root.handlers:
        root.addHandler(stand_in)
    try:
        yield
    finally:
        root.removeHandler(stand_in)


class _LastResort(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        handlers: list[logging.Handler] = []
        logger = logging.getLogger(record.name)
        while logger.parent:
            handlers, logger = [*handlers, *logger.handlers], logger.parent
        if not handlers and logging.lastResort and record.levelno >= logging.lastResort.level:
            logging.lastResort.handle(record)
