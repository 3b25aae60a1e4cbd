"""`python -m experiments.rl_log STUDY` prints, as JSON, how each row's RL phase began and ended."""

import json
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

from paraphrase_rl.training import writers

_ENTRIES = 4  # 200 steps, at the default `log.every`.
_GROUPS = ("reward/", "baseline/", "weight/", "grad_norm/")


def ends(run: Path) -> dict[str, list[float]]:
    """Each objective's scalars, as means over the first and over the last entries of the log."""
    log = [e for e in writers.read_log(run) if (e["phase"], e["split"]) == ("rl", "train")]
    return {
        name: [fmean(entry[name] for entry in part) for part in (log[:_ENTRIES], log[-_ENTRIES:])]
        for name in (log[0] if log else ())
        if name.startswith(_GROUPS)
    }


def summarise(study: Path) -> dict[str, Any]:
    """The first seed of each row that has an RL phase."""
    return {run.parent.name: own for run in sorted(study.glob("*/seed0")) if (own := ends(run))}


if __name__ == "__main__":
    print(json.dumps(summarise(Path(sys.argv[1])), indent=1))
