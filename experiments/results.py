"""The files in results/, and the titles of what they hold."""

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]

Grid = list[list[Any]]  # A header, then rows.

_GENERATION = {
    "bleu2": "BLEU-2",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "meteor": "METEOR",
    "emb_average": "Emb A",
    "emb_extrema": "Emb E",
    "emb_greedy": "Emb G",
    "bleu_ori1": "BLEU-ori-1",
    "ibleu": "iBLEU",
    "copy_rate": "copies, %",
}
GENERATION = tuple(_GENERATION)
TITLES = _GENERATION | {
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "one_vs_rest_accuracy": "one-vs-rest accuracy",
    **{f"recall_{label}": f"recall, {label}" for label in ("P", "NP")},
    **{f"f1_{label}": f"F1, {label}" for label in ("P", "SP", "NP")},
}
BASELINES = {"majority": "majority", "copy": "copy the input", "lookup": "look it up in training"}


def path(name: str) -> Path:
    return ROOT / "results" / f"{name}.json"


def load(name: str) -> Any:
    return json.loads(path(name).read_text("utf-8"))


def stamped(result: dict[str, Any], command: str) -> str:
    """A result as JSON, with the command and the commit that gave it."""
    commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, text=True)
    return json.dumps(result | {"command": command, "commit": commit.strip()}, indent=1)
