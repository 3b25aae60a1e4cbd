"""`python -m experiments.spans DATA`: how often the same commands get an answer with slots, with
placeholders for the slots, and with no markup."""

import random
import re
import sys

from experiments import results
from paraphrase_rl import Paraphraser
from paraphrase_rl.data_prep import reader
from paraphrase_rl.data_prep.columns import ReadOptions

_SLOT = re.compile(r"\[([^]]*)\]\((\w+)\)")
_FORMS = {"no markup": r"\1", "slots": r"\g<0>", "placeholders": r"{\2}"}
_COUNT = 60


def main(data: str) -> None:
    records = reader.read_sentences(f"{data}/intents/snips-valid.tsv", ReadOptions())
    marked = [record.sentences[0] for record in records if _SLOT.search(record.sentences[0])]
    texts, model, answered = random.Random(1).sample(marked, _COUNT), Paraphraser.load(), {}
    for name, form in _FORMS.items():
        answers = model.paraphrase([_SLOT.sub(form, text) for text in texts])
        answered[name] = 100 * sum(bool(own.paraphrases) for own in answers) / _COUNT
    print(results.stamped({"inputs": _COUNT, "answered": answered}, "experiments/general.sh spans"))


if __name__ == "__main__":
    main(*sys.argv[1:])
