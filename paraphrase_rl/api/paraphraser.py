"""`Paraphraser`, and the records that it gives."""

import dataclasses
import functools
import hashlib
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from paraphrase_rl import assets, runs
from paraphrase_rl.api.host import logging_untouched
from paraphrase_rl.api.inputs import checked, model_name, sentence, several
from paraphrase_rl.configs.base import EMBEDDER
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.editing import augmenting, rewriting
from paraphrase_rl.generation.predictor import MOST_PARAPHRASES, Options, Predictor
from paraphrase_rl.judges.similarity import SentenceEmbedder
from paraphrase_rl.pretrained import hub
from paraphrase_rl.retrieval import tfidf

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
        self._judge = runs.load_judge(detector, predictor.guarded_precision)
        self._predictor, self._detector = predictor, str(detector)

    @classmethod
    @logging_untouched()
    def load(
        cls,
        model: str | Path | None = None,
        *,
        step: int | str | None = None,
        detector: str | Path | None = None,
        prompt: str | None = None,
        precision: str | None = None,
    ) -> "Paraphraser":
        """Opens a work directory, an export, a bundled model, or a Hugging Face BART or T5 model.

        `step` is a checkpoint's number, "best" or "latest". `detector` judges the candidates of
        guarded decoding in place of the one in the model's config; "none" turns that off. `prompt`
        is what a transformer reads, with {} for the sentence, and `precision` is float32, bfloat16
        or int8 for its products.

        With no model named, and no way to download what the default needs, it warns and opens the
        quick one.
        """
        if model is not None:
            stored = runs.open_model(model_name(model), "generation", prompt)
            return cls(
                Predictor(stored, step, precision), detector or stored.config.decode.detector
            )
        default, quick = (
            assets.models()[names["generation"]] for names in (assets.DEFAULTS, assets.QUICK)
        )
        try:
            return cls.load(
                default, step=step, detector=detector, prompt=prompt, precision=precision
            )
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
        protect: Iterable[str] = (),
    ) -> list[Paraphrases]:
        """Up to `n` paraphrases of each text. `seed` affects only `decode="sample"`, and `explain`
        lists the candidates that guarded decoding rejected.

        Markup comes back as typed, and so do the phrases in `keep` and whatever matches a regular
        expression in `protect`.
        """
        texts, predictor = several(texts), self._predictor
        options = Options(decode, n, diversity, several(keep), seed, several(protect))
        answers = predictor.paraphrase(texts, options, self._judge)
        return [
            Paraphrases(
                id=number,
                source=sentence(text),
                paraphrases=[Paraphrase(own.text, own.score) for own in answer.candidates],
                reason=answer.reason,
                truncated=answer.truncated,
                model=predictor.stored.name,
                rejected=[Rejection(*own) for own in answer.rejected if explain],
            )
            for number, (text, answer) in enumerate(zip(texts, answers, strict=True), 1)
        ]

    def _guarded(
        self, n: int, diversity: float, keep: Iterable[str], protect: Iterable[str]
    ) -> functools.partial[Any]:
        options = Options("guarded", n, diversity, several(keep), protect=several(protect))
        return functools.partial(self._predictor.paraphrase, options=options, judge=self._judge)

    def rewrite(
        self,
        text: str,
        *,
        markdown: bool = True,
        diversity: float = Options.diversity,
        keep: Iterable[str] = (),
        protect: Iterable[str] = (),
    ) -> rewriting.Rewritten:
        """A document with its prose reworded, and what became of each sentence."""
        paraphrase = self._guarded(1, diversity, keep, protect)
        return rewriting.rewrite(checked(text), paraphrase, markdown, self._predictor.stored.name)

    def augment(
        self,
        path: str | Path,
        out: str | Path,
        n: int = 3,
        *,
        balance: bool = False,
        embedder: str | None = None,
        diversity: float = Options.diversity,
        keep: Iterable[str] = (),
        protect: Iterable[str] = (),
        first_column: str = "",
        label_column: str = "",
        id_column: str = "",
        encoding: str = "",
    ) -> augmenting.Augmented:
        """Copies Rasa's NLU YAML or a table to `out`, with up to `n` paraphrases of each example.

        `embedder` finds a new example's nearest label: a sentence encoder's name, or "tfidf". The
        default is all-MiniLM-L6-v2 for a BART or T5 model, and else tfidf, which needs no download.
        """
        augmenting.check_paths(str(path), Path(out))
        stored, asked = self._predictor.stored, Options(n=n).n
        # One to spare, for a candidate that repeats an example or strays to another label.
        paraphrase = self._guarded(min(asked + 1, MOST_PARAPHRASES), diversity, keep, protect)
        embedder = embedder or (EMBEDDER if "base" in stored.meta else "tfidf")
        embed = tfidf.embed if embedder == "tfidf" else SentenceEmbedder(embedder)
        how = self._predictor.step, self._predictor.guarded_precision, self._detector
        run = stored.meta, stored.config.to_dict(), how
        fingerprint = hashlib.sha256(repr((run, paraphrase.keywords["options"])).encode())
        augmenter = augmenting.Augmenter(
            paraphrase, embed, stored.name, fingerprint.hexdigest()[:16]
        )
        reading = ReadOptions(first_column, "", label_column, id_column, encoding)
        return augmenter(str(path), Path(out), n, balance, reading)
