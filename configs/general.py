"""`general-generator`: BART-base with LoRA, on ordinary English.

    RUNS=runs experiments/general.sh draw mix
    paraphrase-rl train --config=general --config.data.dir=runs/mix --workdir=runs/general

That is cross-entropy alone, and takes about 40 minutes on two cores; docs/paraphrase.md gives the
scores to expect. `--config.rl.steps=N` adds RL with the rewards below, and `general:adapt` is that
phase alone, from the bundled model, on the sentences in `--config.data.sentences=FILE`.
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base

_MEANING, _NOVELTY = "entailment+0.5*similarity+0.5*guards+0.03*kl", "novelty+0.03*kl"
_GENERAL: base.Variant = {
    "data.reverse": True,
    "text.buckets": (13, 17, 22, 28, 40),
    "train.batch_size": 16,
    "train.epochs": 1,
    "train.learning_rate": 7e-4,
    "train.sampled_words": 3072,
    "rl.rewards": (_MEANING, _NOVELTY),
    "rl.cross_entropy": False,
    "rl.select_by": "reward",
    "rl.batch_size": 4,
    "rl.epochs": 0,
    "rl.learning_rate": 2e-4,
    "rl.schedule": "linear",
    "rl.samples": 6,
    "rl.shared_samples": True,
    "rl.baseline": "leave_one_out",
    "rl.gumbel": False,
    "rl.temperature": 1.0,
    "log.eval_limit": 96,
    "checkpoint.every": 100,
    "decode.language": "en",
}
_VARIANTS: dict[str, base.Variant] = {
    **base.TRANSFORMER_VARIANTS,
    "adapt": {
        "rl.init_from": "general-generator",
        "rl.batch_size": 4,
        "rl.samples": 4,
        "rl.steps": 100,
        "rl.learning_rate": 5e-5,
        "log.every": 10,
        "log.eval_every": 50,
        "log.eval_limit": 32,
    },
}


def get_config(variants: str = "") -> ConfigDict:
    config = base.transformer()
    config.update_from_flattened_dict(dict(_GENERAL))
    return base.apply_variants(config, _VARIANTS, variants)
