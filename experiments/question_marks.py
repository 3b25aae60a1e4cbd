"""`python -m experiments.question_marks RUN FILE VECTORS`: what `evaluate --json` gives, and under
`with_question_mark` the same outputs scored with a final "?" on every sentence.

Our Quora files have no final mark. Liu et al. do not say whether theirs did, and a token that
always matches lifts every score.
"""

import sys

from experiments import results
from paraphrase_rl import runs
from paraphrase_rl.generation import scoring
from paraphrase_rl.generation.predictor import Options
from paraphrase_rl.text import tokens

_PRECISION = "int8"  # Nearly twice as quick as float32, on 7,000 sentences.


def main(run: str, data: str, vectors: str) -> None:
    stored = runs.open_model(run)
    options = runs.EvaluateOptions(
        Options("beam"), scoring.Resources(vectors), None, None, _PRECISION
    )
    found = runs.evaluate(stored, runs.test_pairs(stored, data), options, None)
    tokenize = tokens.TOKENIZERS[found.scores["signature"]["tokens"].partition(",")[0]]
    outputs, references, sources = (
        [[*tokenize(own[side].rstrip("? ")), "?"] for own in found.examples]
        for side in ("output", "reference", "source")
    )
    marked = scoring.score(outputs, references, sources, scoring.Resources(None, meteor=False))
    scores = found.scores | {"model": stored.path.name, "precision": _PRECISION}
    scores["with_question_mark"] = marked.scores
    print(results.stamped(scores, "experiments/reproduce.sh bart_scores"))


if __name__ == "__main__":
    main(*sys.argv[1:])
