"""`python -m experiments.general_sentences DATA RUNS` writes three files of sentences to RUNS,
after the part `draw` of general.sh.

rl.txt, for RL, comes from the training files, and rl-short.txt is the part that the ablations use.
tuning.tsv, for choosing a recipe, comes from validation files and from news that was not drawn, in
the five domains of general/sentences.tsv and with none of its sentences.
"""

import random
import re
import sys
from pathlib import Path

from paraphrase_rl import files
from paraphrase_rl.configs import base
from paraphrase_rl.data_prep import reader, writer
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.pretrained import hub
from paraphrase_rl.text.tokens import wording

_RL_WORDS, _RL_TOKENS = range(4, 29), 32  # The next bucket would triple the memory of a step.
_SHORT_TOKENS = 16
_RL = {
    "intents/clinc150-train": 7000,
    "intents/snips-train": 4000,
    "general/wmt": 5000,
    "general/tatoeba": 3000,
    "general/paranlu": 2500,
    "general/asset": 1500,
}
_DEV_EACH = 40


def _column(path: Path, column: str = "1") -> list[str]:
    """Its distinct sentences in a fixed random order, without slot markup."""
    records = reader.read_sentences(str(path), ReadOptions(first_column=column))
    texts = {re.sub(r"\[([^]]*)\]\(\w+\)", r"\1", record.sentences[0]) for record in records}
    return random.Random(0).sample(sorted(texts), len(texts))


def main(data: Path, root: Path) -> None:
    def wordings(*paths: Path, columns: str = "1") -> set[str]:
        return {wording(text) for path in paths for c in columns for text in _column(path, c)}

    test = wordings(data / "general/sentences.tsv")
    drawn = wordings(root / "drawn/general/wmt/train.tsv", columns="12")
    dev = {
        "assistant": _column(data / "intents/clinc150-valid.tsv"),
        "commands": _column(data / "intents/snips-valid.tsv"),
        "everyday": _column(data / "general/valid.tsv"),
        "forums": _column(data / "labelled/stsb-valid.tsv"),
        "news": [t for t in _column(data / "general/wmt.tsv") if wording(t) not in drawn][:200],
    }
    rows = [
        (text, domain)
        for domain, texts in dev.items()
        for text in [t for t in texts if wording(t) not in test and len(t.split()) > 4][:_DEV_EACH]
    ]
    writer.write_table(root / "tuning.tsv", [("text", "domain"), *rows])

    held_out = test | {wording(text) for texts in dev.values() for text in texts}
    pairs = data / "general/valid.tsv", data / "labelled/stsb-valid.tsv"
    held_out |= wordings(*pairs, columns="12") | wordings(data / "intents/clinc150-test.tsv")
    pieces = hub.load_tokenizer(hub.Snapshot.open(base.transformer().model.base).tokenizer()).encode
    chosen = []
    for name, count in _RL.items():
        texts = (t for t in _column(data / f"{name}.tsv") if wording(t) not in held_out)
        short = [t for t in texts if len(t.split()) in _RL_WORDS and len(pieces(t)) <= _RL_TOKENS]
        chosen += short[:count]
    for name, most in (("rl.txt", _RL_TOKENS), ("rl-short.txt", _SHORT_TOKENS)):
        files.write_text(root / name, "".join(f"{t}\n" for t in chosen if len(pieces(t)) <= most))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
