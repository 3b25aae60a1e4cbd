"""The entry point: runs a command, and turns a user's mistake into a message and status 2."""

import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from paraphrase_rl import files
from paraphrase_rl.cli import flags, process
from paraphrase_rl.errors import UserError
from paraphrase_rl.text.tokens import printable

_SIGPIPE = 13  # Windows has no `signal.SIGPIPE`.


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm  # Its `write` keeps a progress bar whole.

        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + printable(record.getMessage()), sys.stderr)


def run(argv: Sequence[str]) -> int:
    logger = logging.getLogger("paraphrase_rl")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO)
    try:
        args = flags.parse(argv)
        for value in vars(args).values():
            if isinstance(value, Path):
                files.refuse_url(value)
        # Imported only now, so that --help does not wait for JAX.
        getattr(importlib.import_module(f"paraphrase_rl.cli.{args.module}"), args.command)(args)
        sys.stdout.flush()
    except UserError as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + _SIGPIPE
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(printable(f"error: {where}{error.strerror or error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt as interrupt:
        return 128 + (interrupt.args[0] if interrupt.args else signal.SIGINT)
    return 0


def main() -> int:
    process.keep_scratch_memory()
    process.collect_garbage_rarely()
    process.configure_jax()
    process.quiet_abandoned_writes()
    process.unwind_when_stopped()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    return run(sys.argv[1:])
