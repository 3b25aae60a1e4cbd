"""Scores as tables, and a study's summary as Markdown, LaTeX and CSV."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tabulate import tabulate

from paraphrase_rl import files
from paraphrase_rl.data_prep import writer

# The first is the headline metric, which gets the interval and the test.
COLUMNS = {
    "generation": (
        *("rouge1", "bleu2", "rouge2", "meteor", "emb_average", "emb_extrema", "emb_greedy"),
        *("bleu_ori1", "ibleu", "copy_rate"),
    ),
    "detection": ("accuracy", "precision", "recall", "f1"),
}
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", **{c: f"\\{c}" for c in "&%$#_{}"}}


def mean_and_spread(cell: dict[str, Any]) -> str:
    """A study's mean, with its standard deviation if it has several runs."""
    return f"{cell['mean']:.2f}" + ("" if cell["std"] is None else f" ± {cell['std']:.2f}")


def baselines(scores: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {f"{name} (baseline)": own for name, own in scores["baselines"].items() if own}


def scores_grid(task: str, systems: dict[str, dict[str, Any]]) -> list[list[str]]:
    """A row for each system's scores, header first."""
    names = [n for n in COLUMNS[task] if any(s.get(n) is not None for s in systems.values())]
    return [["model", *names]] + [
        [system, *("" if scores.get(n) is None else f"{scores[n]:.2f}" for n in names)]
        for system, scores in systems.items()
    ]


def grid(summary: dict[str, Any], test: str) -> list[list[str]]:
    """One test set's table, header first."""
    result = summary["tests"][test]
    names = [
        name for name in COLUMNS[summary["task"]] if name in result["rows"][summary["baseline"]]
    ]
    table = [["model", *names, f"{names[0]}, 95% interval", f"p against {summary['baseline']}"]]
    for row, cells in result["rows"].items():
        means = [mean_and_spread(cells[name]) if name in cells else "" for name in names]
        (low, high), p = cells[names[0]]["interval"], cells[names[0]].get("p_value")
        table.append([row, *means, f"{low:.2f} to {high:.2f}", "" if p is None else f"{p:.3f}"])
    for system, scores in baselines(result).items():
        table.append([system, *(f"{scores[name]:.2f}" for name in names), "", ""])
    return table


def markdown(summary: dict[str, Any]) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\|<>`*\[])", r"\\\1", text)

    parts = []
    for test, result in summary["tests"].items():
        header, *rows = ([plain(cell) for cell in row] for row in grid(summary, test))
        table = tabulate(rows, header, "github", disable_numparse=True)
        seen = f"{result['sources_seen']:.1f}% of sources seen in training"
        parts.append(f"**{plain(test)}** ({seen})\n\n{table}\n")
    return "\n".join(parts)


def latex(summary: dict[str, Any]) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join("".join(_LATEX.get(c, c) for c in cell) for cell in cells) + r" \\"

    lines = []
    for test in summary["tests"]:
        header, *rows = grid(summary, test)
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}", r"\hline"]
        lines += [
            line([test, *header[1:]]),
            r"\hline",
            *map(line, rows),
            r"\hline",
            r"\end{tabular}",
            "",
        ]
    return "\n".join(lines)


def _long_rows(summary: dict[str, Any]) -> Iterator[list[Any]]:
    yield ["test", "model", "metric", "mean", "std", "low", "high", "p_value"]
    for test, result in summary["tests"].items():
        for row, cells in result["rows"].items():
            for name, cell in cells.items():
                low, high = cell.get("interval", (None, None))
                yield [test, row, name, cell["mean"], cell["std"], low, high, cell.get("p_value")]
        for system, scores in baselines(result).items():
            yield from ([test, system, name, value, *[None] * 4] for name, value in scores.items())


def write(summary: dict[str, Any], folder: Path) -> None:
    files.write_text(folder / "table.md", markdown(summary))
    files.write_text(folder / "table.tex", latex(summary))
    writer.write_table(folder / "table.csv", _long_rows(summary))
