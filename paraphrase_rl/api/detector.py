"""`Detector`, and the record that `predict` gives."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from paraphrase_rl.api import duplicates, matches
from paraphrase_rl.api.host import logging_untouched
from paraphrase_rl.api.inputs import sentence, several
from paraphrase_rl.api.routing import Router, by_script
from paraphrase_rl.errors import UserError
from paraphrase_rl.text import scripts


@dataclasses.dataclass(frozen=True)
class Detection:
    id: str | int
    label: str | None  # P, SP or NP; None if a sentence is empty.
    probabilities: dict[str, float]
    reason: str | None
    truncated: bool
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)
    model: str = dataclasses.field(default="", compare=False)


def _check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError(f"the threshold must be between 0 and 1, not {threshold}")


class Detector:
    """Says whether two sentences are paraphrases. Get one from `load`."""

    def __init__(self, router: Router) -> None:
        self._router = router
        self.labels = tuple(router.named.labels) if router.named else ("P", "NP")

    @classmethod
    @logging_untouched()
    def load(
        cls,
        model: str | Path | None = None,
        *,
        step: int | str | None = None,
        precision: str | None = None,
    ) -> "Detector":
        """Opens a work directory, an export or a bundled model.

        With no model named, each text's script picks a ready one. If what that needs cannot be
        downloaded, it warns and opens the quick one.
        """
        return cls(Router(model, step, precision))

    def predict(
        self, pairs: Iterable[Sequence[str]], *, threshold: float | None = None
    ) -> list[Detection]:
        """The likeliest label of each pair, or P wherever its probability reaches `threshold`."""
        _check_threshold(threshold)
        texts = []
        for pair in pairs:
            if isinstance(pair, str) or len(pair) != 2:
                raise UserError("predict takes a list of pairs, as in [(first, second)]")
            texts.append([sentence(text) for text in pair])
        results = {}
        for script, rows in by_script(scripts.of_pair(*pair) for pair in texts).items():
            model = self._router.predictor(script, " ".join(texts[rows[0]]))
            name, labels, limit = model.stored.name, model.labels, model.family.max_length
            for i in rows:
                results[i] = Detection(i + 1, None, {}, "a sentence is empty", False, model=name)
            rows = [i for i in rows if all(texts[i])]
            probs, truncated = model.probabilities([texts[i] for i in rows])
            chosen = model.decide(probs, threshold)
            for i, own, label, cut in zip(rows, probs.tolist(), chosen, truncated, strict=True):
                reason = None
                if cut and "base" in model.stored.meta:
                    reason = f"the pair is over {limit} tokens, so only its beginnings were read"
                chances = dict(zip(labels, own, strict=True))
                results[i] = Detection(i + 1, labels[label], chances, reason, bool(cut), model=name)
        return [results[i] for i in range(len(texts))]

    def mined(
        self,
        texts: Iterable[str],
        *,
        threshold: float = 0.5,
        neighbours: int = 4,
        embedder: str | None = None,
    ) -> duplicates.Mined:
        """`mine`'s clusters, with the model that read each text or the reason why none did."""
        _check_threshold(threshold)
        sentences = [sentence(text) for text in several(texts)]
        return duplicates.find(self._router, sentences, threshold, neighbours, embedder)

    def mine(
        self,
        texts: Iterable[str],
        *,
        threshold: float = 0.5,
        neighbours: int = 4,
        embedder: str | None = None,
    ) -> list[list[int]]:
        """Clusters of paraphrases, as positions in `texts`. Each text meets its `neighbours`.

        `embedder` finds them: a sentence encoder's name, or "tfidf".
        """
        options: dict[str, Any] = {"threshold": threshold, "neighbours": neighbours}
        return self.mined(texts, embedder=embedder, **options).clusters

    def matcher(
        self,
        against: Iterable[str],
        k: int = 3,
        *,
        threshold: float = 0.5,
        embedder: str | None = None,
    ) -> Callable[[Iterable[str]], list[matches.Matches]]:
        """`match` as a function of the inputs alone, which embeds the entries once."""
        _check_threshold(threshold)
        return matches.matcher(self._router, against, k, threshold, embedder)

    def match(
        self,
        texts: Iterable[str],
        against: Iterable[str],
        k: int = 3,
        *,
        threshold: float = 0.5,
        embedder: str | None = None,
    ) -> list[matches.Matches]:
        """For each text, up to `k` entries of `against` whose score reaches `threshold`. Texts and
        entries have their positions, from 1, as ids."""
        return self.matcher(against, k, threshold=threshold, embedder=embedder)(texts)
