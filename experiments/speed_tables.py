"""The tables of docs/performance.md."""

from collections.abc import Callable

from experiments import results
from experiments.results import Grid


def _speed() -> Grid:
    b = results.load("benchmark")

    def ratio(name: str) -> str:
        return "{:.2f} ({:.2f} to {:.2f})".format(b["ratios"][name], *b["ratio_ranges"][name])

    step, rate, compiling = b["seconds_a_step"], b["sentences_a_second"], b["compile_seconds"]
    return [
        ["work", "ours", "peer", "ratio (range)", "target", "compiling"],
        [
            "cross-entropy step",
            f"{step['train']:.3f} s",
            f"{step['peer_train']:.3f} s",
            ratio("train"),
            "1.75 or more",
            f"{compiling['train']:.0f} s",
        ],
        [
            "beam 5, sentences a second",
            f"{rate['decode']:.0f}",
            f"{rate['peer_decode']:.0f}",
            ratio("decode"),
            "3 or more",
            f"{compiling['decode']:.0f} s",
        ],
        [
            "RL step, in cross-entropy steps",
            f"{step['rl']:.3f} s",
            f"ours, {step['typical']:.3f} s",
            ratio("rl_step"),
            "4.5 or less",
            f"{compiling['rl']:.0f} s",
        ],
        [
            "gNMT step",
            f"{step['gnmt']:.3f} s",
            f"{step['peer_gnmt']:.3f} s",
            ratio("gnmt"),
            "1.5 or more",
            f"{compiling['gnmt']:.0f} s",
        ],
    ]


def _costs() -> Grid:
    b = results.load("benchmark")
    timed = b["commands"]
    return [
        ["", "measured", "target"],
        ["host rewards, share of an RL step", f"{b['host_rewards_percent']:.1f}%", "under 5%"],
        [
            f"cross-entropy step, share of the matmul rate of {b['matmul_gflops']:.0f} GFLOP/s",
            f"{b['train_share_of_matmul_percent']:.0f}%",
            "",
        ],
        ["`--help`", f"{timed['help']['seconds']:.2f} s", "0.5 s"],
        [
            "`generate`, one sentence, second time",
            f"{timed['generate_one']['seconds']:.1f} s",
            "4 s",
        ],
        [
            "peak memory, both phases of Quora training at the longest length",
            f"{timed['train_quora']['peak_mb']:.0f} MB",
            "2,048 MB",
        ],
    ]


def _scaling() -> Grid:
    grid: Grid = [["command", "rows", "seconds", "peak MB"]]
    for name, sizes in results.load("benchmark")["commands"].items():
        if name.startswith("scaling_"):
            seconds, memory = (
                [own[key] for own in sizes.values()] for key in ("seconds", "peak_mb")
            )
            command = f"`{name.removeprefix('scaling_')}`"
            grid.append(
                [
                    command,
                    " → ".join(sizes),
                    "{:.1f} → {:.1f}".format(*seconds),
                    "{:.0f} → {:.0f}".format(*memory),
                ]
            )
    return grid


TABLES: dict[str, Callable[[], Grid]] = {"speed": _speed, "costs": _costs, "scaling": _scaling}
