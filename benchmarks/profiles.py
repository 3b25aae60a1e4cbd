"""Where a piece of work spends its time, by the kind of XLA operation. It reads a CPU's trace."""

import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import jax

Span = tuple[float, float, str]  # Start and end in nanoseconds, and the operation's name.
_CONTAINERS = re.compile(r"(while|call|conditional)\b|end: |.*::")
_KINDS = {
    "products": re.compile(r"dot|ynn"),
    "copies": re.compile(r"copy|transpose|concatenate|slice|gather|scatter|pad"),
    "selection": re.compile(r"top_?k|sort|custom-call"),
    "elementwise": re.compile(""),
}


def operations(work: Callable[[], object]) -> tuple[list[Span], float]:
    """The operations that one call runs, and the call's length in nanoseconds."""
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder, profiler_options=options):
            start = time.perf_counter_ns()
            work()
            length = time.perf_counter_ns() - start
        trace = jax.profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb"))))
    events = (event for plane in trace.planes for line in plane.lines for event in line.events)
    spans = [(own.start_ns, own.end_ns, own.name) for own in events if "hlo_op" in dict(own.stats)]
    return [span for span in spans if not _CONTAINERS.match(span[2])], length


def times(spans: list[Span]) -> Counter[str]:
    """Each name's nanoseconds. Operations that overlap share the time that they have in common."""
    moments = sorted(
        (at, step, name) for start, end, name in spans for at, step in ((start, 1), (end, -1))
    )
    spent: Counter[str] = Counter()
    running: Counter[str] = Counter()
    before = 0.0
    for at, step, name in moments:
        for other, count in running.items():
            spent[other] += round((at - before) * count / running.total())
        running[name] += step
        running, before = Counter({k: count for k, count in running.items() if count}), at
    return spent


def shares(work: Callable[[], object]) -> dict[str, float]:
    """Percentages of the wall time. `outside` is Python, tokenizers and XLA's own bookkeeping."""
    spans, length = operations(work)
    found = dict.fromkeys(_KINDS, 0.0)
    for name, spent in times(spans).items():
        kind = next(kind for kind, pattern in _KINDS.items() if pattern.search(name))
        found[kind] += 100 * spent / length
    return found | {"outside": 100 - sum(found.values())}
