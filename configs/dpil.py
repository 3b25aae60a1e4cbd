"""Detectors for DPIL's Tamil, Malayalam, Hindi and Punjabi pairs, with two classes or three.

    paraphrase-rl study --config=dpil:gnmt3_nb,adam --config.data.train=TRAIN.xml --workdir=runs/ta

cross-validates the paper's best row. docs/papers.md and docs/results.md give the scores to expect.
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base, detectors

_SUBTASK_1 = ("gru_nb", "gru_sl", "gnmt1_sl", "gnmt1_nb", "gnmt3_nb")
_VARIANTS: dict[str, base.Variant] = {
    "compare": {},
    "pretrained": {
        "model.encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "text.max_length": 160,
        "text.buckets": (48, 64, 80, 104),
        "train.batch_size": 16,
        "train.epochs": 3,
    },
    "table3": {"study.variants": _SUBTASK_1},
    "table4": {"study.variants": (*_SUBTASK_1, "bilstm_sl", "bilstm_nb")},
}


def get_config(variants: str = "") -> ConfigDict:
    return detectors.build(variants, "gnmt3_nb", {"study.folds": 5}, _VARIANTS)
