"""Trains a detector, and calibrates it on the validation data."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np

from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.data_prep.splits import Data
from paraphrase_rl.detection import calibration, families, inference, steps
from paraphrase_rl.detection.family import Examples, Family
from paraphrase_rl.errors import UserError
from paraphrase_rl.metrics import classification
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage import store, workdir
from paraphrase_rl.storage.checkpoints import Archive
from paraphrase_rl.text import batching
from paraphrase_rl.training import devices, loop
from paraphrase_rl.training.data import spread
from paraphrase_rl.training.state import Params, TrainState

_log = logging.getLogger(__name__)


def classes(data: Data) -> list[str]:
    present = {pair.label for pair in data.train}
    if len(present) < 2:
        raise UserError(
            f"every training pair is labelled {present.pop()}; a detector needs two classes"
        )
    if unknown := {pair.label for pair in data.valid} - present:
        raise UserError(f"the validation data has the label {unknown.pop()}, which training lacks")
    return [label for label in classification.LABELS if label in present]


class Trainer:
    def __init__(self, config: Settings, data: Data, family: Family) -> None:
        self.config, self.family, self.labels = config, family, classes(data)
        self.edges = batching.bucket_edges(config.text.buckets, family.max_length)
        self.train, self.train_labels = self._encode(data.train)
        self.valid_pairs = spread(data.valid, config.log.eval_limit)
        self.valid, self.valid_labels = self._encode(self.valid_pairs)
        if cut := self.train.truncated.sum():
            message = "%d of %d training pairs are cut to %d tokens (config.text.max_length)"
            _log.warning(message, cut, len(data.train), family.max_length)

    def _encode(self, pairs: Sequence[Pair]) -> tuple[Examples, np.ndarray]:
        labels = np.array([self.labels.index(pair.label) for pair in pairs], np.int32)
        return self.family.encode(pairs), labels

    def valid_logits(self, params: Params) -> np.ndarray:
        config, family = self.config, self.family
        weights = jax.device_put(family.for_prediction(params, config.dtype))
        return inference.logits(
            family.module, weights, self.valid, config.train.batch_size, self.edges
        )

    def validate(self, params: Params) -> loop.Validation:
        logits = self.valid_logits(params)
        predicted = logits.argmax(1)
        matrix = classification.confusion(self.valid_labels, predicted, len(self.labels))
        scores = classification.summarise(matrix)
        loss = calibration.log_loss(calibration.probabilities(logits), self.valid_labels)
        samples = [
            {**pair._asdict(), "output": self.labels[label]}
            for pair, label in zip(self.valid_pairs[:3], predicted, strict=False)
        ]
        return {"loss": loss, "accuracy": scores["accuracy"], "f1": scores["f1"]}, samples

    def phase(self) -> loop.Phase:
        config = self.config
        schedule = batching.Schedule(
            self.train.lengths, config.train.batch_size, self.edges, config.seed
        )
        optimizer = loop.optimizer(config, config.train, schedule.steps_per_epoch)

        def batch(step: int) -> steps.Batch:
            rows, length = schedule(step)
            labels = np.where(rows < 0, -1, self.train_labels[rows]).astype(np.int32)
            return steps.Batch(self.train.batch(rows, length), labels)

        return loop.Phase(
            name="train",
            settings=config.train,
            first_step=0,
            steps_per_epoch=schedule.steps_per_epoch,
            init=lambda: TrainState.create(
                self.family.init(jax.random.key(config.seed)), optimizer
            ),
            step=steps.ClassifyStep(self.family.module, config.train.label_smoothing),
            batch=batch,
            validate=self.validate,
            frozen=self.family.frozen(),
        )


def train(config: Settings, data: Data, path: Path) -> None:
    labels = classes(data)
    stored = workdir.open_existing(path, config, data)
    family, notes, contents = families.create(config, len(labels), data.train)
    workdir.require_same(stored, "train", notes.get("inputs", {}))
    trainer = Trainer(config, data, family)
    counts = Counter(pair.label for pair in data.train)
    notes |= {"labels": labels, "label_counts": {label: counts[label] for label in labels}}
    devices.on_any_host(False)
    workdir.record(path, config, data, notes, {} if stored else contents)
    loop.Loop(path, config, trainer.phase()).run()
    if devices.is_primary():
        params, step = Archive(path / store.CHECKPOINTS).result(config.checkpoint, "train")
        logits = trainer.valid_logits(params)
        params["calibration"] = calibration.fit(logits, trainer.valid_labels, config.calibration)
        store.write_weights(path / store.WEIGHTS, params, step)
