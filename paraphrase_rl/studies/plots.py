"""The report's plots, as SVG images in data URLs."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

from paraphrase_rl.errors import require


def _axes() -> Any:
    figure = require("matplotlib.figure", "report").Figure(figsize=(4.4, 3), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _url(axes: Any) -> str:
    image = io.BytesIO()
    # Text stays text, which the browser can draw in any script, and dollars are not mathematics.
    with require("matplotlib", "report").rc_context({"svg.fonttype": "none", "svg.hashsalt": "0"}):
        axes.figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()


def curves(title: str, lines: Mapping[str, Sequence[tuple[int, float]]]) -> str:
    axes = _axes()
    for name, points in lines.items():
        marker = "." if len(points) < 30 else ""
        axes.plot(*zip(*points, strict=True), marker=marker, label=name.replace("$", r"\$"))
    axes.set(title=title, xlabel="step")
    axes.legend(frameon=False, fontsize="small")
    return _url(axes)


def fidelity_against_diversity(systems: Mapping[str, Mapping[str, float]]) -> str:
    axes = _axes()
    for name, scores in systems.items():
        axes.scatter(100 - scores["bleu_ori1"], scores["rouge1"], label=name.replace("$", r"\$"))
    axes.set(xlabel="diversity: 100 - BLEU-ori-1", ylabel="fidelity: ROUGE-1")
    axes.legend(frameon=False, fontsize="small")
    return _url(axes)
