"""`python -m experiments.bleu_parts STUDY` prints the parts of each row's BLEU on `test`."""

import json
import sys
from pathlib import Path

import numpy as np


def parts(statistics: Path) -> dict[str, float]:
    """In percent: the outputs' length over the references', and their words found in each text."""
    with np.load(statistics, allow_pickle=False) as arrays:
        length, reference_length, in_reference = arrays["reference_counts"].sum(0)[:3]
        in_source = arrays["source_counts"].sum(0)[2]
    return {
        "length": 100 * length / reference_length,
        "in_reference": 100 * in_reference / length,
        "in_source": 100 * in_source / length,
    }


if __name__ == "__main__":
    found = sorted(Path(sys.argv[1]).glob("*/seed0/statistics-test.npz"))
    print(json.dumps({path.parents[1].name: parts(path) for path in found}, indent=1))
