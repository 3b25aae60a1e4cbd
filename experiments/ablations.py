"""The studies behind `quora:best`: a small generator, changed one way at a time and scored on
validation pairs alone. `experiments/reproduce.sh ablate_pretraining ablate_rl` runs them."""

import os

from ml_collections import ConfigDict

from paraphrase_rl.configs import base

_DATA = os.environ.get("DATA", "../shared/data")
_SMALL: base.Variant = {
    "data.train": f"{_DATA}/quora/train.tsv",
    "data.valid": f"{_DATA}/quora/valid.tsv",
    "text.max_length": 24,
    "text.buckets": (9, 12, 16),
    "model.layers": 1,
    "model.hidden_size": 128,
    "model.output_size": 64,
    "train.steps": 2400,
    "train.learning_rate": 5e-3,
    "train.schedule": "linear",
    "train.sampled_words": 1024,
    "rl.rewards": (),
    "log.eval_every": 2400,
    "log.eval_limit": 64,
    "checkpoint.every": 200,
    "checkpoint.keep": 4,
}
_PRETRAINING: dict[str, base.Variant] = {
    "small": {},
    "full_softmax": {"train.sampled_words": 0},
    "embeddings": {"train.embeddings": "distilbert/distilbert-base-uncased"},
    "reverse": {"data.reverse": True},
    "implied": {"data.implied": 2},
    "qqp": {"data.more": (f"{_DATA}/qqp/train.tsv",)},
    "smoothing": {"train.label_smoothing": 0.1},
    "subwords": {"text.subwords": True},
    "averaging": {"checkpoint.average": 4},
}
_RL: base.Variant = {
    "text.buckets": (12,),  # An RL step is slow to compile.
    "rl.steps": 300,
    "rl.learning_rate": 5e-4,
    "rl.schedule": "linear",
}
_LEAVE_ONE_OUT: base.Variant = {
    **_RL,
    "rl.samples": 4,
    "rl.baseline": "leave_one_out",
    "rl.gumbel": False,
    "rl.temperature": 1.0,
    "rl.weighting": "fixed",
    "rl.weights": (1.0, 100.0),
}
_REWARDS: dict[str, base.Variant] = {
    "no_rl": {},
    "paper": {**_RL, "rl.rewards": ("rouge_ref", "rouge_ori", "sem_ori")},
    "leave_one_out": {**_LEAVE_ONE_OUT, "rl.rewards": ("rouge_ref",)},
    "ngrams": {**_LEAVE_ONE_OUT, "rl.rewards": ("ngram_ref+0.2*ngram_ori",)},
    "detector": {
        **_LEAVE_ONE_OUT,
        "rl.rewards": ("ngram_ref+0.2*ngram_ori+0.1*detector",),
        "rl.detector": "english-detector",
    },
}
_VARIANTS: dict[str, base.Variant] = {
    **_PRETRAINING,
    "pretraining": {"study.variants": tuple(_PRETRAINING)},
    **_REWARDS,
    "rl": {"study.variants": tuple(_REWARDS)},
}


def get_config(variants: str) -> ConfigDict:
    config = base.generator()
    config.update_from_flattened_dict(dict(_SMALL))
    return base.apply_variants(config, _VARIANTS, variants)
