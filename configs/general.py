"""`general-generator`: BART-base with LoRA, on ordinary English."""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base

_MEANING, _NOVELTY = "entailment+0.5*similarity+0.5*guards+0.03*kl", "novelty+0.03*kl"
_GENERAL: base.Variant = {
    "data.reverse": True,
    "text.buckets": (20, 32),
    "train.batch_size": 128,
    "train.steps": 3000,
    "train.learning_rate": 1e-3,
    "rl.rewards": (_MEANING, _NOVELTY),
    "rl.cross_entropy": False,
    "rl.select_by": "reward",
    "rl.batch_size": 32,
    "rl.steps": 500,
    "rl.learning_rate": 2e-4,
    "rl.schedule": "linear",
    "rl.samples": 8,
    "rl.shared_samples": True,
    "rl.baseline": "leave_one_out",
    "rl.gumbel": False,
    "rl.temperature": 1.0,
    "log.eval_every": 250,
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
