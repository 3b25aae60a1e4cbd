"""Detectors for the Microsoft Research Paraphrase Corpus.

    paraphrase-rl train --config=mrpc:compare --config.data.dir=DATA --workdir=runs/mrpc

docs/results.md gives the scores to expect.
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base, detectors

_VARIANTS: dict[str, base.Variant] = {
    "compare": {"train.epochs": 3},
    "pretrained": {"text.buckets": (44, 56, 68, 84)},
}


def get_config(variants: str = "") -> ConfigDict:
    return detectors.build(variants, "compare", {}, _VARIANTS)
