"""Fills the tables of the README and docs/ from results/. `make results` runs it.

A table stands between `<!-- table:NAME -->` and `<!-- end -->`.
"""

import re

from tabulate import tabulate

from experiments import (
    detection_tables,
    general_tables,
    generation_tables,
    liu_tables,
    ready_tables,
    senthil_tables,
    speed_tables,
)
from experiments.results import ROOT

PAGES = (
    "README.md",
    *(f"docs/{name}.md" for name in ("paraphrase", "augment", "rewrite", "detect", "results")),
    *(f"docs/{name}.md" for name in ("papers", "english-generator", "performance")),
)
_MODULES = (
    general_tables,
    generation_tables,
    detection_tables,
    liu_tables,
    ready_tables,
    senthil_tables,
    speed_tables,
)
_TABLES = {name: table for module in _MODULES for name, table in module.TABLES.items()}


def fill(text: str) -> str:
    def table(match: re.Match[str]) -> str:
        header, *rows = (
            [f"{c:.2f}" if isinstance(c, float) else c or "" for c in row]
            for row in _TABLES[match[1]]()
        )
        body = tabulate(rows, header, "github", disable_numparse=True)
        return f"<!-- table:{match[1]} -->\n{body}\n<!-- end -->"

    return re.sub(r"<!-- table:([\w-]+) -->.*?<!-- end -->", table, text, flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        (ROOT / page).write_text(fill((ROOT / page).read_text("utf-8")), "utf-8")
