"""`general-detector` and `indic-detector`: a pretrained encoder with LoRA, on a mix of files.

    RUNS=runs experiments/detectors.sh mix train indic_mix indic_train

makes both, in under an hour each on two cores; docs/detect.md gives the scores to expect. For
a detector of your own, give `--config.data.train=FILE`, and any other files in `data.more`.
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base, detectors

_GENERAL: base.Variant = {"precision": "int8", "log.eval_limit": 2000, "checkpoint.every": 200}
_VARIANTS: dict[str, base.Variant] = {"adapted": {}, "indic": detectors.MULTILINGUAL}


def get_config(variants: str = "") -> ConfigDict:
    return detectors.build(variants, "adapted", _GENERAL, _VARIANTS)
