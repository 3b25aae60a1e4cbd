"""`python -m benchmarks.rewriting DATA`: `rewrite`'s yield, time and memory on the tutorial, and on
about 1,000 and 10,000 words of held-out sentences in wrapped paragraphs."""

import json
import random
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from benchmarks.commands import measure
from experiments import results
from paraphrase_rl.data_prep import reader
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.text import batching

_SOURCES = "general/valid.tsv", "labelled/stsb-valid.tsv"


def _page(sentences: list[str], words: int) -> str:
    chosen, rest = [], iter(sentences)
    while words > 0:
        chosen.append(next(rest))
        words -= len(chosen[-1].split())
    paragraphs = (" ".join(five) for five in batching.chunks(chosen, 5))
    return "".join(f"{textwrap.fill(own, 100, break_on_hyphens=False)}\n\n" for own in paragraphs)


def _run(text: str, model: str, scratch: Path) -> dict[str, Any]:
    (page := scratch / "page.md").write_text(text, "utf-8")
    with (scratch / "changes.jsonl").open("w+", encoding="utf-8") as out:
        cost = measure("rewrite", page, "--json", "--model", model, stdout=out)
        out.seek(0)
        changes = list(map(json.loads, out))
    return {
        "words": sum(len(own["source"].split()) for own in changes),
        "sentences": len(changes),
        "reworded": 100 * sum(bool(own["replacement"]) for own in changes) / len(changes),
        **cost,
    }


def main(data: str) -> None:
    first = ReadOptions(first_column="1")
    found = {r.sentences[0] for f in _SOURCES for r in reader.read_sentences(f"{data}/{f}", first)}
    whole = sorted(text for text in found if text[0].isupper() and text[-1] in ".?!")
    random.Random(0).shuffle(whole)
    tutorial, page = (results.ROOT / "docs/tutorial.md").read_text("utf-8"), _page(whole, 1000)
    pages = {
        "the tutorial": (tutorial, "general-generator"),
        "a page": (page, "general-generator"),
        "a page, `english-generator`": (page, "english-generator"),
        "ten pages, `english-generator`": (_page(whole, 10_000), "english-generator"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        rows = {name: _run(*job, Path(scratch)) for name, job in pages.items()}
    print(results.stamped({"pages": rows}, "experiments/general.sh rewriting"))


if __name__ == "__main__":
    main(*sys.argv[1:])
