"""`python -m experiments.general_diversity SENTENCES FOLDER` writes the default generator's answers
at five values of `--diversity`, for `experiments.usable`. Only the ranking differs, so each sentence
is decoded once."""

import dataclasses
import json
import sys
from pathlib import Path

from experiments.decoding_study import remembering
from paraphrase_rl import Paraphraser, assets, files
from paraphrase_rl.data_prep import reader
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.storage import store


def main(path: str, folder: str) -> None:
    stored = store.Stored.open(assets.DEFAULTS["generation"])
    model = Paraphraser(remembering(stored), stored.config.decode.detector)
    texts = [record.sentences[0] for record in reader.read_sentences(path, ReadOptions())]
    for diversity in (0, 0.25, 0.5, 0.75, 1):
        records = map(dataclasses.asdict, model.paraphrase(texts, diversity=diversity))
        lines = "".join(f"{json.dumps(record)}\n" for record in records)
        files.write_text(Path(folder) / f"diversity-{diversity}.jsonl", lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
