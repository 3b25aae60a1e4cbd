"""Measures our speed beside the peers', taking turns so that both meet the same machine."""

import argparse
import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from benchmarks import commands
from paraphrase_rl import files
from paraphrase_rl.cli import process

# Each ratio is the first one's time over the second one's.
_RATIOS = {
    "transformer_decode": ("peer_transformer", "transformer"),
    "transformer_decode_ct2": ("peer_ct2", "transformer"),
    "transformer_decode_ct2_int8": ("peer_ct2_int8", "transformer_int8"),
    "lora_train": ("peer_lora", "lora"),
    "lora_train_bfloat16": ("peer_lora", "lora_bfloat16"),
    "detect": ("peer_detect", "detect"),
    "train": ("peer_train", "train"),
    "decode": ("peer_decode", "decode"),
    "rl_step": ("rl", "typical"),
    "gnmt": ("peer_gnmt", "gnmt"),
}
Seconds = dict[str, list[float]]


def _machine() -> dict[str, Any]:
    info = path.read_text() if (path := Path("/proc/cpuinfo")).exists() else ""
    name = re.search(r"model name\s*: (.*)", info)
    return {
        "hardware": f"{os.cpu_count()} cores of {name[1] if name else platform.processor()}",
        "bfloat16_instructions": sorted(set(re.findall(r"\b\w*bf16\b", info))),
    }


def _take_turns(
    work: Mapping[str, Callable[[], object]], workload: Path, python: str, rounds: int
) -> tuple[Seconds, str]:
    """Each piece of our work is followed by the peers' that it is compared with."""
    command = [python, "-W", "ignore", str(Path(__file__).with_name("peer.py")), str(workload)]
    seconds: Seconds = defaultdict(list)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as peer:
        assert peer.stdin and peer.stdout
        if not (version := peer.stdout.readline().strip()):
            sys.exit("the peer did not start; `make peer` builds its environment")
        for done in range(1 + rounds):  # The first round compiles.
            for name, own in work.items():
                seconds[name].append(timeit.timeit(own, number=1))
                for theirs, ours in _RATIOS.values():
                    if ours == name and theirs.startswith("peer_") and len(seconds[theirs]) == done:
                        print(theirs.removeprefix("peer_"), file=peer.stdin, flush=True)
                        seconds[theirs].append(float(peer.stdout.readline()))
    return seconds, version


def side_by_side(data: Path, python: str, rounds: int, scratch: Path) -> dict[str, Any]:
    import jax

    from benchmarks import ours, pretrained, profiles

    suite = ours.build(data)
    seconds: Seconds = {}
    profiled: dict[str, Any] = {}
    for work, workload in ((suite.work, suite.workload), pretrained.build(data, scratch)):
        files.write_json(scratch / "workload.json", workload)
        timed, version = _take_turns(work, scratch / "workload.json", python, rounds)
        seconds |= timed
        if jax.default_backend() == "cpu":
            profiled |= {name: profiles.shares(own) for name, own in work.items()}
    median = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    each = {
        name: [a / b for a, b in zip(seconds[top][1:], seconds[bottom][1:], strict=True)]
        for name, (top, bottom) in _RATIOS.items()
    }
    steps = {"train": ours.BATCHES, "gnmt": ours.BATCHES, "lora": pretrained.BATCHES}
    steps |= dict.fromkeys(("rl", "typical"), ours.RL_BATCHES)
    items = {"decode": ours.SENTENCES, "detect": pretrained.PAIRS}
    items |= dict.fromkeys(("transformer", "ct2", "guarded"), pretrained.SENTENCES)
    kinds = {name: name.removeprefix("peer_").split("_")[0] for name in median}
    rates, flops = pretrained.product_rates(), suite.flops | workload["flops"]
    narrow = {"transformer_int8": "int8", "detect": "int8", "lora_bfloat16": "bfloat16"}
    shares = {
        name: 1e-7 * count / median[name] / rates[narrow.get(name, "float32")]
        for name, count in flops.items()
    }
    rewards = sum(suite.reward_seconds[ours.RL_BATCHES :][: rounds * ours.RL_BATCHES]) / sum(
        seconds["rl"][1:]
    )
    return {
        "ratios": {name: statistics.median(values) for name, values in each.items()},
        "ratio_ranges": {name: [min(values), max(values)] for name, values in each.items()},
        "seconds_a_step": {n: median[n] / steps[k] for n, k in kinds.items() if k in steps},
        "sentences_a_second": {n: items[k] / median[n] for n, k in kinds.items() if k in items},
        "compile_seconds": {n: seconds[n][0] - t for n, t in median.items() if "peer" not in n},
        "host_rewards_percent": 100 * rewards,
        "matmul_gflops": rates["float32"],
        "product_gflops": rates,
        "train_share_of_matmul_percent": shares["train"],
        "share_of_limit_percent": shares,
        "profiles": profiled,
        "rounds": rounds,
        **_machine(),
        "ours": f"JAX {jax.__version__} on {jax.devices()[0].device_kind}",
        "peer": f"{version}; the rest as in benchmarks/requirements-peer.txt",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds quora/, qqp/ and dpil/")
    parser.add_argument("--peer", required=True, help="the Python of the peers' environment")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--skip-commands", action="store_true")
    args = parser.parse_args()
    if not (args.data / "quora").is_dir():
        sys.exit(f"{args.data} has no quora/; set DATA to the folder of docs/data.md")
    process.keep_scratch_memory()
    with tempfile.TemporaryDirectory() as folder:
        # First, while this process is small: a child's peak memory starts from its parent's.
        timed = {} if args.skip_commands else commands.run(args.data, Path(folder))
        results = side_by_side(args.data, args.peer, args.rounds, Path(folder)) | {
            "commands": timed
        }
    files.write_json(args.out, results)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
