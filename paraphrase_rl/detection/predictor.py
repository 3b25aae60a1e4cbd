"""A trained detector: pairs to calibrated probabilities and labels."""

import logging
from collections.abc import Sequence

import jax
import numpy as np

from paraphrase_rl.detection import calibration, families, inference
from paraphrase_rl.detection.family import Pairs
from paraphrase_rl.errors import UserError
from paraphrase_rl.storage import store
from paraphrase_rl.text import batching, tokens
from paraphrase_rl.training import data, devices

_log = logging.getLogger(__name__)


class Predictor:
    def __init__(
        self, stored: store.Stored, step: store.Step = None, precision: str | None = None
    ) -> None:
        self.stored, self.labels = stored, list(stored.meta["labels"])
        self.family = families.restore(stored.path, stored.config, stored.meta)
        self.params, self.step = stored.params(step)
        self.calibration = self.params.pop("calibration", None)
        kind = devices.precision(precision, stored.config.precision)
        self._apart = "base" in stored.meta
        self._weights = jax.device_put(self.family.for_prediction(self.params, kind))
        if self.calibration is None:  # A checkpoint, which training has not calibrated.
            pairs = data.spread(stored.pairs("valid") or [], stored.config.log.eval_limit)
            labels = np.array([self.labels.index(pair.label) for pair in pairs])
            self.calibration = calibration.fit(
                self._logits(pairs)[0], labels, stored.config.calibration
            )

    def _logits(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        pairs = [[tokens.canonical(text).strip() or text for text in pair[:2]] for pair in pairs]
        config, examples = self.stored.config, self.family.encode(pairs)
        edges = batching.bucket_edges(config.text.buckets, self.family.max_length)
        logits = inference.logits(
            self.family.module, self._weights, examples, config.train.batch_size, edges, self._apart
        )
        return logits, examples.truncated

    def probabilities(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities [N, classes] of pairs of non-empty sentences, and which were cut short."""
        if not pairs:
            return np.zeros((0, len(self.labels))), np.zeros(0, bool)
        parts = [self._logits(chunk) for chunk in batching.chunks(pairs, 4096)]
        logits, truncated = map(np.concatenate, zip(*parts, strict=True))
        return calibration.probabilities(logits, self.calibration), truncated

    def _paraphrase_column(self) -> int:
        if "P" not in self.labels:
            raise UserError(f"{self.stored.path} has no class P, only {', '.join(self.labels)}")
        return self.labels.index("P")

    def paraphrase_probability(self, pairs: Pairs) -> np.ndarray:
        """The scoring function [N] for guards, rewards and mining. It vouches only for what it has
        read whole: a pair with an empty or over-long sentence scores 0."""
        scores, rows = np.zeros(len(pairs)), [i for i, pair in enumerate(pairs) if all(pair)]
        probs, truncated = self.probabilities([pairs[i] for i in rows])
        if truncated.any():
            _log.warning(
                "%d pair(s) too long for the detector count as no paraphrase", truncated.sum()
            )
        scores[rows] = probs[:, self._paraphrase_column()] * ~truncated
        return scores

    def support(self, pairs: Pairs) -> np.ndarray:
        """P [N] as one piece of evidence among others: even, for a pair too long to read whole."""
        probs, truncated = self.probabilities(pairs)
        return np.where(truncated, 0.5, probs[:, self._paraphrase_column()])

    def too_long(self, texts: Sequence[str]) -> list[str]:
        """Those that it could not read whole beside one of their own length."""
        long = [text for text in texts if 8 * len(text.encode()) > self.family.max_length * 3]
        return [
            text
            for own in batching.chunks(long, 4096)
            for text, cut in zip(own, self._cut(own), strict=True)
            if cut
        ]

    def _cut(self, texts: Sequence[str]) -> np.ndarray:
        return self.family.encode([(text, text) for text in texts]).truncated

    def decide(self, probs: np.ndarray, threshold: float | None = None) -> np.ndarray:
        """The likeliest class [N]; or, with a threshold, P where it reaches it, else the next."""
        if threshold is None:
            return probs.argmax(1)
        if not 0 <= threshold <= 1:
            raise UserError(f"the threshold must be between 0 and 1, not {threshold}")
        column, probs = self._paraphrase_column(), probs.copy()
        probs[:, column] = np.where(probs[:, column] >= threshold, np.inf, -np.inf)
        return probs.argmax(1)
