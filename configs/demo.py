"""A small generator, or with `:compare` a detector, on the bundled model-written sample.

    paraphrase-rl train --config=demo --workdir=runs/demo

It takes about a minute, and learns the sample's handful of question patterns and nothing else.
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base, detectors

_DATA = {f"data.{split}": f"sample:{split}" for split in ("train", "valid", "test")}
_GENERATOR = {
    "text.max_length": 14,
    "text.buckets": (),
    "text.min_count": 30,
    "model.embedding_size": 32,
    "model.hidden_size": 64,
    "model.output_size": 64,
    "train.batch_size": 32,
    "train.epochs": 40,
    "train.learning_rate": 5e-3,
    "rl.epochs": 2,
    "log.every": 10,
    "log.eval_every": 200,
}


def get_config(variants: str = "") -> ConfigDict:
    if "compare" in variants.split(","):
        compare = {"text.max_length": 32, "text.buckets": (), "train.epochs": 12}
        return detectors.build(variants, "compare", _DATA, {"compare": compare})
    config = base.generator()
    config.update_from_flattened_dict({**_DATA, **_GENERATOR})
    return base.apply_variants(config, base.GENERATOR_VARIANTS, variants)
