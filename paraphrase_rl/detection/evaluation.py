"""A detector's metrics, beside the majority baseline."""

import logging
from collections.abc import Sequence

import numpy as np

from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.detection.predictor import Predictor
from paraphrase_rl.errors import UserError
from paraphrase_rl.metrics import classification
from paraphrase_rl.metrics.evaluation import Evaluation

_log = logging.getLogger(__name__)


def evaluate(
    predictor: Predictor, pairs: Sequence[Pair], threshold: float | None = None
) -> Evaluation:
    labels, stored = predictor.labels, predictor.stored
    if unknown := {pair.label for pair in pairs} - set(labels):
        raise UserError(
            f"the data has the label {unknown.pop()}, and this model knows only {', '.join(labels)}"
        )
    truth = np.array([labels.index(pair.label) for pair in pairs])
    probs, truncated = predictor.probabilities(pairs)
    predicted = predictor.decide(probs, threshold)
    if truncated.any():
        _log.warning("%d of %d pairs were too long, and were cut", truncated.sum(), len(pairs))
    counts = stored.meta["label_counts"]
    majority = np.full_like(truth, labels.index(max(counts, key=counts.get)))

    def report(guesses: np.ndarray) -> dict[str, object]:
        return classification.report(classification.confusion(truth, guesses, len(labels)), labels)

    scores = {
        **report(predicted),
        "calibration_error": classification.calibration_error(
            probs.max(1), probs.argmax(1) == truth
        ),
        "pairs": len(pairs),
        "truncated": int(truncated.sum()),
        "sources_seen": stored.sources_seen(pair.first for pair in pairs),
        "step": predictor.step,
        "model": stored.name,
        "baselines": {"majority": report(majority)},
        "signature": {
            "f1": f"of class {labels[0]}" if len(labels) == 2 else "macro mean",
            "decision": "likeliest class" if threshold is None else f"P from {threshold}",
            "calibration": stored.config.calibration,
            "majority": f"always {labels[majority[0]]}, the commonest class in training",
            "confusion": "true label, then predicted label",
        },
    }
    doubt = probs[np.arange(len(pairs)), truth]
    worst = [
        {
            **pairs[i]._asdict(),
            "output": labels[predicted[i]],
            "probability": float(probs[i, predicted[i]]),
        }
        for i in np.argsort(doubt, kind="stable")[:20]
        if predicted[i] != truth[i]
    ]
    cells = np.eye(len(labels) ** 2, dtype=np.int8)[truth * len(labels) + predicted]
    return Evaluation(scores, {"confusion": cells}, worst)
