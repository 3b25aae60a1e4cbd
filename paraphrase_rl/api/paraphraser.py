"""`Paraphraser`, and the records that it gives."""

import dataclasses
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from paraphrase_rl import assets, runs
from paraphrase_rl.api.inputs import sentence
from paraphrase_rl.generation.predictor import Options, Predictor
from paraphrase_rl.pretrained import hub

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Paraphrase:
    text: str
    score: float  # The mean log-probability of its tokens.


@dataclasses.dataclass(frozen=True)
class Rejection:
    text: str
    reason: str


@dataclasses.dataclass(frozen=True)
class Paraphrases:
    id: str | int
    source: str
    paraphrases: list[Paraphrase]  # Best first.
    reason: str | None  # Why the list is empty, if it is.
    truncated: bool
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)
    model: str = dataclasses.field(default="", compare=False)
    rejected: list[Rejection] = dataclasses.field(default_factory=list)  # Only with `explain`.


class Paraphraser:
    """Writes paraphrases. Get one from `load`."""

    def __init__(self, predictor: Predictor, detector: str | Path) -> None:
        self._predictor, self._judge = predictor, runs.load_judge(detector)

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        *,
        step: int | str | None = None,
        detector: str | Path | None = None,
        prompt: str | None = None,
    ) -> "Paraphraser":
        """Opens a work directory, an export, a bundled model, or a Hugging Face BART or T5 model.

        `step` is a checkpoint's number, "best" or "latest". `detector` judges the candidates of
        guarded decoding in place of the one in the model's config; "none" turns that off. `prompt`
        is what a transformer reads, with {} for the sentence.

        With no model named, and no way to download what the default needs, it warns and opens the
        quick one.
        """
        if model is not None:
            stored = runs.open_model(model, "generation", prompt)
            return cls(Predictor(stored, step), detector or stored.config.decode.detector)
        default, quick = (
            assets.models()[names["generation"]] for names in (assets.DEFAULTS, assets.QUICK)
        )
        try:
            return cls.load(default, step=step, detector=detector, prompt=prompt)
        except hub.Unavailable as error:
            if prompt or (detector and str(detector) in str(error)):
                raise
            _log.warning("%s; using %s, which knows only questions", error, quick.name)
            return cls.load(quick, step=step, detector=detector)

    def paraphrase(
        self,
        texts: Iterable[str],
        n: int = 1,
        *,
        decode: str = "guarded",
        diversity: float = Options.diversity,
        keep: Iterable[str] = (),
        seed: int = 0,
        explain: bool = False,
    ) -> list[Paraphrases]:
        """Up to `n` paraphrases of each text. `seed` affects only `decode="sample"`, and `explain`
        lists the candidates that guarded decoding rejected."""
        texts, keep = ([x] if isinstance(x, str) else x for x in (texts, keep))
        options, predictor = Options(decode, n, diversity, tuple(keep), seed), self._predictor
        sources = [predictor.read(sentence(text)) for text in texts]
        answers = predictor.answer(sources, options, self._judge)
        return [
            Paraphrases(
                id=number,
                source=source.text,
                paraphrases=[Paraphrase(own.text, own.score) for own in answer.candidates],
                reason=answer.reason,
                truncated=answer.truncated,
                model=predictor.stored.name,
                rejected=[Rejection(*own) for own in answer.rejected if explain],
            )
            for number, (source, answer) in enumerate(zip(sources, answers, strict=True), 1)
        ]
