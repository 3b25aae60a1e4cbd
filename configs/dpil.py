"""Detectors for DPIL's Tamil, Malayalam, Hindi and Punjabi pairs, with two classes or three.

    paraphrase-rl study --config=dpil:gnmt3_nb,adam --config.data.train=TRAIN.xml --workdir=runs/ta

cross-validates the paper's best row. docs/papers.md and docs/results.md give the scores to expect.
`dpil:best` is our own best, a pretrained encoder with overlap features, and needs a download.
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base, detectors

_SUBTASK_1 = ("gru_nb", "gru_sl", "gnmt1_sl", "gnmt1_nb", "gnmt3_nb")
_VARIANTS: dict[str, base.Variant] = {
    "compare": {},
    "pretrained": {
        "model.encoder": "distilbert/distilbert-base-multilingual-cased",
        "text.max_length": 192,
        "text.buckets": (64, 80, 96, 112, 136),
        "train.batch_size": 16,
        "train.learning_rate": 5e-5,
        "train.epochs": 2,
    },
    "best": {**detectors.MULTILINGUAL, "train.batch_size": 16, "train.epochs": 3},
    "table3": {"study.variants": _SUBTASK_1},
    "table4": {"study.variants": (*_SUBTASK_1, "bilstm_sl", "bilstm_nb")},
}


def get_config(variants: str = "") -> ConfigDict:
    return detectors.build(variants, "gnmt3_nb", {"study.folds": 5}, _VARIANTS)
