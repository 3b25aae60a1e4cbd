"""The tables of docs/performance.md."""

from collections.abc import Callable

from experiments import results
from experiments.results import Grid

# A key of `ratios`: its work, ours and the other side by name, and its target.
_ROWS = {
    "transformer_decode": ("BART, beam 5", "transformer", "peer_transformer", 3),
    "transformer_decode_ct2": ("the same", "transformer", "peer_ct2", 1.1),
    "transformer_decode_ct2_int8": ("the same in int8", "transformer_int8", "peer_ct2_int8", 1),
    "lora_train": ("BART, LoRA step", "lora", "peer_lora", 1.25),
    "detect": ("`general-detector`", "detect", "peer_detect", 1.5),
    "train": ("pointer-generator, step", "train", "peer_train", 1.75),
    "decode": ("its beam 5", "decode", "peer_decode", 3),
    "rl_step": ("its RL step", "rl", "typical", 4.5),
    "gnmt": ("gNMT, step", "gnmt", "peer_gnmt", 1.5),
}
_PEERS = {
    "peer_lora": "transformers with peft",
    "peer_gnmt": "PyTorch",
    "typical": "its cross-entropy step",
    **dict.fromkeys(("peer_transformer", "peer_detect"), "transformers"),
    **dict.fromkeys(("peer_ct2", "peer_ct2_int8"), "CTranslate2"),
    **dict.fromkeys(("peer_train", "peer_decode"), "OpenNMT-py"),
}


def _speed() -> Grid:
    b = results.load("benchmark")

    def speed(name: str) -> str:
        if name in b["seconds_a_step"]:
            return f"{b['seconds_a_step'][name]:.2f} s"
        return f"{b['sentences_a_second'][name]:.1f}/s"

    grid: Grid = [["key", "work", "ours", "against", "theirs", "ratio (range)", "target"]]
    for key, (work, ours, theirs, target) in _ROWS.items():
        ratio = "{:.2f} ({:.2f} to {:.2f})".format(b["ratios"][key], *b["ratio_ranges"][key])
        met = b["ratios"][key] <= target if key == "rl_step" else b["ratios"][key] >= target
        verdict = f"{'at most ' * (key == 'rl_step')}{target}, {'met' if met else 'missed'}"
        grid.append([f"`{key}`", work, speed(ours), _PEERS[theirs], speed(theirs), ratio, verdict])
    return grid


def _profiles() -> Grid:
    b = results.load("benchmark")
    titles = {ours: work for work, ours, _, _ in reversed(_ROWS.values())}
    titles |= {"transformer_int8": "BART, beam 5 in int8", "guarded": "`generate` with its guards"}
    order = dict.fromkeys([*(row[1] for row in _ROWS.values()), "guarded"])
    grid: Grid = [["%", "of the limit", *b["profiles"]["train"], "compiling, s"]]
    for name in order:
        share = b["share_of_limit_percent"].get(name)
        times = [*b["profiles"][name].values(), b["compile_seconds"][name]]
        grid.append([titles[name], share and f"{share:.0f}", *(f"{own:.0f}" for own in times)])
    return grid


def _products() -> Grid:
    rates = results.load("benchmark")["product_gflops"]
    return [
        ["", *rates],
        ["billions of operations a second", *map("{:.0f}".format, rates.values())],
    ]


def _costs() -> Grid:
    b = results.load("benchmark")
    timed = b["commands"]
    return [
        ["", "measured", "target"],
        ["host rewards, share of an RL step", f"{b['host_rewards_percent']:.1f}%", "under 5%"],
        ["`generate` with its guards", f"{b['sentences_a_second']['guarded']:.1f}/s", "2/s"],
        [
            "one sentence from the shell, second time",
            f"{timed['generate_default']['seconds']:.1f} s",
            "8 s",
        ],
        [
            "the same with `english-generator`",
            f"{timed['generate_one']['seconds']:.1f} s",
            "4 s",
        ],
        ["`--help`", f"{timed['help']['seconds']:.2f} s", "0.5 s"],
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


TABLES: dict[str, Callable[[], Grid]] = {
    "speed": _speed,
    "profiles": _profiles,
    "products": _products,
    "costs": _costs,
    "scaling": _scaling,
}
