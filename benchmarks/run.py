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
import time
from pathlib import Path
from typing import Any

from benchmarks import commands
from paraphrase_rl import files
from paraphrase_rl.cli import process


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    return f"{os.cpu_count()} cores of {name[1] if name else platform.processor()}"


def side_by_side(data: Path, python: str, rounds: int, scratch: Path) -> dict[str, Any]:
    import jax

    from benchmarks import ours

    suite = ours.build(data)
    files.write_json(scratch / "workload.json", suite.workload)
    command = [
        python,
        "-W",
        "ignore",
        str(Path(__file__).with_name("peer.py")),
        str(scratch / "workload.json"),
    ]
    seconds: dict[str, list[float]] = {}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        assert peer.stdin and peer.stdout
        if not (version := peer.stdout.readline().strip()):
            sys.exit("the peer did not start; `make peer` builds its environment")
        for _ in range(1 + rounds):  # The first round compiles.
            for name, work in suite.work.items():
                start = time.perf_counter()
                work()
                seconds.setdefault(name, []).append(time.perf_counter() - start)
                if name not in ("rl", "typical"):
                    print(name, file=peer.stdin, flush=True)
                    seconds.setdefault(f"peer_{name}", []).append(float(peer.stdout.readline()))
    median = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    pairs = {name: (f"peer_{name}", name) for name in ("train", "decode", "gnmt")} | {
        "rl_step": ("rl", "typical")
    }
    each = {
        name: [a / b for a, b in zip(seconds[top][1:], seconds[bottom][1:], strict=True)]
        for name, (top, bottom) in pairs.items()
    }
    rate = ours.matmul_rate()
    return {
        "ratios": {name: statistics.median(values) for name, values in each.items()},
        "ratio_ranges": {name: [min(values), max(values)] for name, values in each.items()},
        "seconds_a_step": {
            name: t / (ours.RL_BATCHES if name in ("rl", "typical") else ours.BATCHES)
            for name, t in median.items()
            if "decode" not in name
        },
        "sentences_a_second": {
            name: ours.SENTENCES / t for name, t in median.items() if "decode" in name
        },
        "compile_seconds": {name: seconds[name][0] - median[name] for name in suite.work},
        "host_rewards_percent": 100
        * sum(suite.reward_seconds[ours.RL_BATCHES :])
        / sum(seconds["rl"][1:]),
        "matmul_gflops": rate / 1e9,
        "train_share_of_matmul_percent": 100 * suite.train_flops / median["train"] / rate,
        "rounds": rounds,
        "hardware": _processor(),
        "ours": f"JAX {jax.__version__} on {jax.devices()[0].device_kind}",
        "peer": f"OpenNMT-py 3.5.1, {version}",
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
