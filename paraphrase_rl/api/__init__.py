"""The Python API: `Paraphraser` and `Detector`."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from paraphrase_rl import assets, runs
from paraphrase_rl.detection import predictor as detection
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation import predictor as generation
from paraphrase_rl.storage import store
from paraphrase_rl.text.tokens import normalize


@dataclasses.dataclass(frozen=True)
class Paraphrase:
    text: str
    score: float  # The mean log-probability of its tokens.


@dataclasses.dataclass(frozen=True)
class Paraphrases:
    id: str | int
    source: str
    paraphrases: list[Paraphrase]  # Best first.
    reason: str | None  # Why the list is empty, if it is.
    truncated: bool
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class Detection:
    id: str | int
    label: str | None  # P, SP or NP; None if a sentence is empty.
    probabilities: dict[str, float]
    reason: str | None
    truncated: bool
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)


def _open(model: str | Path | None, task: str) -> store.Stored:
    if model is None:
        model = assets.models()[assets.DEFAULTS[task]]
    return store.Stored.open(model, task)


def _sentence(text: Any) -> str:
    if not isinstance(text, str):
        raise UserError(f"a sentence must be text, not {type(text).__name__}")
    if text.encode(errors="ignore").decode() != text:
        raise UserError(f"{text!a} is not valid Unicode")
    return normalize(text)


class Paraphraser:
    """Writes paraphrases. Get one from `load`."""

    def __init__(self, predictor: generation.Predictor, detector: str | Path) -> None:
        self._predictor, self._judge = predictor, runs.load_judge(detector)

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        *,
        step: int | str | None = None,
        detector: str | Path | None = None,
    ) -> "Paraphraser":
        """Opens a work directory, an export or a bundled model.

        `step` is a checkpoint's number, "best" or "latest". `detector` judges the candidates of
        guarded decoding in place of the one in the model's config; "none" turns that off.
        """
        stored = _open(model, "generation")
        return cls(generation.Predictor(stored, step), detector or stored.config.decode.detector)

    def paraphrase(
        self,
        texts: Iterable[str],
        n: int = 1,
        *,
        decode: str = "guarded",
        diversity: float = generation.Options.diversity,
        keep: Iterable[str] = (),
        seed: int = 0,
    ) -> list[Paraphrases]:
        """Up to `n` paraphrases of each text. `seed` affects only `decode="sample"`."""
        texts, keep = ([x] if isinstance(x, str) else x for x in (texts, keep))
        options, predictor = (
            generation.Options(decode, n, diversity, tuple(keep), seed),
            self._predictor,
        )
        sources = [predictor.read(_sentence(text)) for text in texts]
        answers = predictor.answer(sources, options, self._judge)
        return [
            Paraphrases(
                id=number,
                source=source.text,
                paraphrases=[
                    Paraphrase(source.write(candidate.words, predictor.casing), candidate.score)
                    for candidate in answer.candidates
                ],
                reason=answer.reason,
                truncated=answer.truncated,
            )
            for number, (source, answer) in enumerate(zip(sources, answers, strict=True), 1)
        ]


class Detector:
    """Says whether two sentences are paraphrases. Get one from `load`."""

    def __init__(self, predictor: detection.Predictor) -> None:
        self._predictor = predictor
        self.labels = tuple(predictor.labels)

    @classmethod
    def load(cls, model: str | Path | None = None, *, step: int | str | None = None) -> "Detector":
        """Opens a work directory, an export or a bundled model."""
        return cls(detection.Predictor(_open(model, "detection"), step))

    def predict(
        self, pairs: Iterable[Sequence[str]], *, threshold: float | None = None
    ) -> list[Detection]:
        """The likeliest label of each pair, or P wherever its probability reaches `threshold`."""
        texts = []
        for pair in pairs:
            if isinstance(pair, str) or len(pair) != 2:
                raise UserError("predict takes a list of pairs, as in [(first, second)]")
            texts.append([_sentence(text) for text in pair])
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
        return results

    def mine(
        self, texts: Iterable[str], *, threshold: float = 0.5, neighbours: int = 4
    ) -> list[list[int]]:
        """Clusters of paraphrases, as positions in `texts`. Each text meets its `neighbours`."""
        from paraphrase_rl.retrieval import mining  # SciPy is slow to import.

        if not 0 <= threshold <= 1:
            raise UserError(f"the threshold must be between 0 and 1, not {threshold}")
        sentences = [_sentence(text) for text in texts]
        return mining.mine(sentences, self._predictor.paraphrase_probability, threshold, neighbours)
