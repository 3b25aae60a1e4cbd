"""The files in results/."""

import json
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]

Grid = list[list[Any]]  # A header, then rows.


def path(name: str) -> Path:
    return ROOT / "results" / f"{name}.json"


def load(name: str) -> Any:
    return json.loads(path(name).read_text("utf-8"))
