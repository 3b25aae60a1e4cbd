"""Liu et al.'s generator on Quora, with a variant for each row of their Table 2;
`best`; and `bart`.

    paraphrase-rl train --config=quora:pnet_all --config.data.dir=DATA --workdir=runs/quora
    paraphrase-rl train --config=quora:best --config.data.dir=DATA --workdir=runs/best \\
        --config.data.more=QQP/train.tsv

docs/results.md gives the scores to expect, and docs/english-generator.md the ablations behind
`best`. `bart` is the paper's three rewards on BART-base, sized for half an hour on two cores.
"""

from ml_collections import ConfigDict

from paraphrase_rl.configs import base

# Sized to train in under an hour on two cores.
_BEST: base.Variant = {
    "data.reverse": True,
    "data.implied": 2,
    "text.max_length": 32,
    "text.buckets": (9, 12, 15, 20),
    "model.layers": 1,
    "train.embeddings": "distilbert/distilbert-base-uncased",
    "train.sampled_words": 1280,
    "train.epochs": 4,
    "train.learning_rate": 3e-3,
    "train.schedule": "linear",
    "rl.rewards": ("ngram_ref+0.2*ngram_ori",),
    "rl.steps": 500,
    "rl.learning_rate": 3e-4,
    "rl.schedule": "linear",
    "rl.samples": 4,
    "rl.baseline": "leave_one_out",
    "rl.gumbel": False,
    "rl.temperature": 1.0,
    "rl.weighting": "fixed",
    "rl.weights": (1.0, 100.0),
    "decode.length_power": 1.2,
    "decode.detector": "english-detector",
    "decode.language": "en",
}
_BART: base.Variant = {
    "text.max_length": 32,
    "text.buckets": (13, 18),
    "train.steps": 800,
    "train.learning_rate": 8e-4,
    "train.sampled_words": 3072,
    "rl.steps": 60,
    "rl.batch_size": 16,
    "rl.learning_rate": 5e-5,
    "rl.schedule": "linear",
    "rl.extra_length": 2,
    "log.every": 20,
    "log.eval_limit": 128,
}


def get_config(variants: str = "") -> ConfigDict:
    if "bart" in variants.split(","):
        bart = {**base.TRANSFORMER_VARIANTS, "bart": _BART}
        return base.apply_variants(base.transformer(), bart, variants)
    return base.apply_variants(
        base.generator(), {**base.GENERATOR_VARIANTS, "best": _BEST}, variants
    )
