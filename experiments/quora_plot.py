"""Draws docs/quora.svg from results/. `make results` runs it."""

import matplotlib
from matplotlib.figure import Figure

from experiments import generation_tables
from experiments.results import ROOT


def draw() -> Figure:
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, scores in generation_tables.quora_rows("test").items():
        colour = "C0" if name.startswith("`") else "C1" if name.startswith("paper") else "grey"
        point = 100 - scores["bleu_ori1"], scores["rouge1"]
        left = name.startswith("look")  # On its right, the label would cover `pnet`.
        axes.scatter(*point, color=colour)
        axes.annotate(
            name.replace("`", ""),
            point,
            xytext=(-6 if left else 6, -3),
            textcoords="offset points",
            ha="right" if left else "left",
            color=colour,
        )
    axes.set(xlabel="diversity: 100 - BLEU-ori-1", ylabel="fidelity: ROUGE-1", xlim=(-1, 44))
    axes.spines[["top", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "0"}):
        draw().savefig(ROOT / "docs" / "quora.svg", metadata={"Date": None})
