"""Process-wide settings. Only the command line makes them, never an import."""

import contextlib
import ctypes
import gc
import glob
import os
import platform
import re
import signal
import sys
import warnings
from pathlib import Path
from typing import Any

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_scratch_memory() -> None:
    """Stops glibc from handing XLA's scratch buffers back to the kernel after every step, which
    costs a third of a CPU step in page faults."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_M_ARENA_MAX, 1)


def collect_garbage_rarely() -> None:
    """Importing JAX and tracing make many lasting objects, which Python would search for cycles
    again and again."""
    gc.set_threshold(200_000)


def quiet_abandoned_writes() -> None:
    """When a save fails, TensorStore's other writes report to an event loop that Orbax has closed,
    and would bury the message under tracebacks."""
    usual = sys.unraisablehook

    def hook(event: "sys.UnraisableHookArgs") -> None:
        if str(event.exc_value) != "Event loop is closed":
            usual(event)

    sys.unraisablehook = hook


def unwind_when_stopped() -> None:
    """Makes SIGTERM and SIGHUP stop the program as Ctrl-C does, so that scratch files are removed.
    A second signal kills it outright."""

    def stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        raise KeyboardInterrupt(number)

    for name in ("SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it is ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop)


def die_when_stopped() -> None:
    """For one process of several, whose orderly exit would wait for the others. The training loop
    still saves first."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _forget_damaged_code(cache: Path) -> None:
    """JAX never replaces a damaged entry of its cache, and would warn of it in every command."""
    usual = warnings.showwarning

    def show(message: Warning | str, *rest: Any) -> None:
        damaged = re.match(r"Error reading persistent compilation cache .*?'(.+?)'", str(message))
        if not damaged:
            usual(message, *rest)
            return
        for entry in cache.glob(f"{glob.escape(damaged[1])}-*"):
            with contextlib.suppress(OSError):
                entry.unlink()

    warnings.showwarning = show  # type: ignore[assignment]


def configure_jax() -> None:
    """Defaults that the user's environment overrides. They must precede the import of JAX."""
    cache = (
        Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "paraphrase-rl"
    )
    try:
        cache.mkdir(parents=True, exist_ok=True)
    except OSError:
        pass  # Without a cache, each command compiles again.
    else:
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
    if os.environ.get("JAX_COMPILATION_CACHE_DIR"):
        _forget_damaged_code(Path(os.environ["JAX_COMPILATION_CACHE_DIR"]))
    if (platforms := os.environ.get("JAX_PLATFORMS")) and "cpu" not in platforms.split(","):
        os.environ["JAX_PLATFORMS"] += (
            ",cpu"  # Host callbacks need it; the first stays the default.
        )
    if "JAX_NUM_CPU_DEVICES" in os.environ or "device_count" in os.environ.get("XLA_FLAGS", ""):
        # Virtual devices deadlock in a collective if they have fewer threads than they need.
        os.environ.setdefault("PJRT_NPROC", str(max(8, os.cpu_count() or 0)))
