"""`Detector`, and the records that it gives."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from paraphrase_rl import assets
from paraphrase_rl.api.inputs import sentence
from paraphrase_rl.detection import predictor as detection
from paraphrase_rl.errors import UserError
from paraphrase_rl.storage import store


@dataclasses.dataclass(frozen=True)
class Detection:
    id: str | int
    label: str | None  # P, SP or NP; None if a sentence is empty.
    probabilities: dict[str, float]
    reason: str | None
    truncated: bool
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)
    model: str = dataclasses.field(default="", compare=False)


class Detector:
    """Says whether two sentences are paraphrases. Get one from `load`."""

    def __init__(self, predictor: detection.Predictor) -> None:
        self._predictor = predictor
        self.labels = tuple(predictor.labels)

    @classmethod
    def load(cls, model: str | Path | None = None, *, step: int | str | None = None) -> "Detector":
        """Opens a work directory, an export or a bundled model."""
        model = assets.models()[assets.DEFAULTS["detection"]] if model is None else model
        return cls(detection.Predictor(store.Stored.open(model, "detection"), step))

    def predict(
        self, pairs: Iterable[Sequence[str]], *, threshold: float | None = None
    ) -> list[Detection]:
        """The likeliest label of each pair, or P wherever its probability reaches `threshold`."""
        texts = []
        for pair in pairs:
            if isinstance(pair, str) or len(pair) != 2:
                raise UserError("predict takes a list of pairs, as in [(first, second)]")
            texts.append([sentence(text) for text in pair])
        results = [
            Detection(i, None, {}, "a sentence is empty", False) for i in range(1, len(texts) + 1)
        ]
        rows, labels = [i for i, pair in enumerate(texts) if all(pair)], self._predictor.labels
        probs, truncated = self._predictor.probabilities([texts[i] for i in rows])
        chosen = self._predictor.decide(probs, threshold)
        for row, own, label, cut in zip(rows, probs.tolist(), chosen, truncated, strict=True):
            results[row] = Detection(
                row + 1, labels[label], dict(zip(labels, own, strict=True)), None, bool(cut)
            )
        return [dataclasses.replace(own, model=self._predictor.stored.name) for own in results]

    def mine(
        self, texts: Iterable[str], *, threshold: float = 0.5, neighbours: int = 4
    ) -> list[list[int]]:
        """Clusters of paraphrases, as positions in `texts`. Each text meets its `neighbours`."""
        from paraphrase_rl.retrieval import mining, tfidf  # SciPy is slow to import.

        if not 0 <= threshold <= 1:
            raise UserError(f"the threshold must be between 0 and 1, not {threshold}")
        sentences = [sentence(text) for text in texts]
        return mining.mine(
            sentences, tfidf.embed, self._predictor.paraphrase_probability, threshold, neighbours
        )
