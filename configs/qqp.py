"""Detectors of duplicate questions, for Quora Question Pairs.

    paraphrase-rl train --config=qqp:compare --config.data.dir=DATA --workdir=runs/qqp

docs/results.md gives the scores to expect.
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base, detectors

_VARIANTS: dict[str, base.Variant] = {
    "compare": {
        "model.table_size": 32768,
        "model.embedding_size": 48,
        "model.hidden_size": 128,
        "model.dropout": 0.1,
        "model.word_dropout": 0.1,
        "text.buckets": (10, 14, 22, 32),
        "train.batch_size": 128,
        "train.epochs": 3,
        "train.learning_rate": 3e-3,
    },
    "pretrained": {
        "model.dropout": 0.0,
        "text.buckets": (20, 23, 26, 30, 36, 44, 56, 80),
        "train.learning_rate": 1.5e-4,
        "train.epochs": 1,
        "log.eval_every": 1000,
        "log.eval_limit": 3000,
    },
}


def get_config(variants: str = "") -> ConfigDict:
    # Wang et al.'s validation and test sets are half paraphrases, and the training set a third.
    return detectors.build(variants, "compare", {"calibration": "bias"}, _VARIANTS)
