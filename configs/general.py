"""`general-generator`: BART-base with LoRA, on ordinary English.

    paraphrase-rl train --config=general --config.data.train=pairs.tsv --workdir=runs/general

That is cross-entropy alone, and `--config.rl.steps=N` adds RL with the rewards below.
experiments/general.sh has the bundled model's three stages, and docs/paraphrase.md its scores.
`general:adapt` is RL alone, from that model, on the sentences in `--config.data.sentences=FILE`.
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base

# As objectives of their own, these would get as strong a pull from GradNorm as the other two.
_RESTRAINTS = "+0.4*plainness+0.1*kl"
_MEANING, _NOVELTY = f"entailment+0.5*similarity+0.5*guards{_RESTRAINTS}", f"novelty{_RESTRAINTS}"
_GENERAL: base.Variant = {
    "precision": "int8",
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
    "rl.learning_rate": 1.5e-4,
    "rl.novelty": 0.3,
    "rl.schedule": "linear",
    "rl.samples": 6,
    "rl.shared_samples": True,
    "rl.baseline": "leave_one_out",
    "rl.gumbel": False,
    "rl.temperature": 0.8,
    "rl.extra_length": 4,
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
