"""The ready detectors' accuracy on each held-out set, and what their training gives away of it.

python -m experiments.detector_scores english|indic DATA RUNS
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import paraphrase_rl as prl
from experiments import results
from experiments.detector_mix import drawn
from paraphrase_rl import runs
from paraphrase_rl.configs.base import ENTAILMENT_JUDGE
from paraphrase_rl.data_prep.audit import audit
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.metrics import classification

Judge = Callable[[Sequence[tuple[str, str]]], np.ndarray]
PANEL = ("similarity", "negation", "commands", "word_swaps", "tweets", "qqp")
_TESTS = {"PAWS": "paws/test.tsv", "QQP": "qqp/test.tsv", "MRPC": "mrpc/msr_paraphrase_test.txt"}
_MOST, _MOST_PAWS_X = 2000, 300  # Pairs of a set that are scored. All are audited.
_INDIC = {
    "Tamil": "dpil/tamil-task1-test-half.tsv",
    "Hindi": "dpil/hindi-task1-test.tsv",
    "Marathi": "marathi/test.tsv",
    **{f"PAWS-X {code}": f"pawsx/{code}-valid.tsv" for code in "de es fr ja ko zh".split()},
}


def _scores(judge: Judge | None, pairs: Sequence[Pair]) -> dict[str, float]:
    assert judge
    chances, truth = judge([pair[:2] for pair in pairs]), [pair.label == "P" for pair in pairs]
    right = (chances >= 0.5) == truth
    error = classification.calibration_error(np.maximum(chances, 1 - chances), right)
    return {"accuracy": 100 * float(right.mean()), "calibration_error": error}


def _measure(
    paths: dict[str, Path], systems: dict[str, Any], mix: Path, only: Sequence[str] = ()
) -> dict[str, Any]:
    """The first system meets every set, and the others those in `only`."""
    files = (path for path in sorted(mix.glob("*.tsv")) if path.stem != "valid")
    trained, found = [pair for path in files for pair in prl.read_pairs(path)], {}
    for name, path in paths.items():
        pairs = prl.read_pairs(path, label_column="label" * (name == "everyday"))
        leaks = audit(trained, pairs)
        pairs = drawn(pairs, _MOST_PAWS_X if name.startswith("PAWS-X") else _MOST)
        share = 100 * float(np.mean([pair.label == "P" for pair in pairs]))
        chosen = list(systems.items())[: None if name in only else 1]
        found[name] = {
            "pairs": len(pairs),
            "majority": max(share, 100 - share),
            "audit": leaks,
            "systems": {system: _scores(judge, pairs) for system, judge in chosen},
        }
        print(name, found[name]["systems"], file=sys.stderr)
    return found


def main(kind: str, data: Path, root: Path) -> dict[str, Any]:
    if kind == "indic":
        paths = {"everyday": Path(__file__).with_name("indic_everyday.tsv")}
        paths |= {name: data / path for name, path in _INDIC.items()}
        systems = {"indic-detector": runs.load_judge("indic-detector")}
        systems["float32"] = runs.load_judge("indic-detector", "float32")
        return _measure(paths, systems, root / "indic-mix", ("everyday", "Tamil"))
    paths = {name: root / "detector-mix" / "panel" / f"{name}.tsv" for name in PANEL}
    paths |= {name: data / path for name, path in _TESTS.items()}
    systems = {name: runs.load_judge(name) for name in ("general-detector", "english-detector")}
    systems["float32"] = runs.load_judge("general-detector", "float32")
    systems["untuned"] = runs.load_judge(ENTAILMENT_JUDGE, "int8")
    return _measure(paths, systems, root / "detector-mix", PANEL)


if __name__ == "__main__":
    found = main(sys.argv[1], *map(Path, sys.argv[2:]))
    print(results.stamped({"sets": found}, f"experiments.detector_scores {sys.argv[1]}"))
