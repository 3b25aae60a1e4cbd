"""Defaults, and the means of applying variants. docs/configs.md explains each field."""

from collections.abc import Mapping
from typing import Any

from ml_collections import ConfigDict

from paraphrase_rl.errors import UserError

ENTAILMENT_JUDGE = "cross-encoder/nli-MiniLM2-L6-H768"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Variant = Mapping[str, Any]  # Dotted field names to values.


def common(task: str) -> ConfigDict:
    return ConfigDict(
        {
            "task": task,
            "seed": 0,
            "dtype": "float32",
            "precision": "float32",
            "deterministic": False,
            "quick_compile": False,
            "data": {
                "dir": "",
                "train": "",
                "valid": "",
                "test": "",
                "first_column": "",
                "second_column": "",
                "label_column": "",
                "encoding": "",
                "limit": 0,
                "folds": 0,
                "fold": 0,
            },
            "optimizer": {
                "name": "adam",
                "beta1": 0.9,
                "beta2": 0.98,
                "weight_decay": 0.0,
                "clip_norm": 5.0,
            },
            "train": {
                "batch_size": 64,
                "epochs": 10,
                "steps": 0,
                "learning_rate": 1e-3,
                "schedule": "constant",
                "label_smoothing": 0.0,
                "select_by": "loss",
                "patience": 0,
            },
            "log": {"every": 50, "eval_every": 0, "eval_limit": 0},
            "checkpoint": {"every": 500, "keep": 2, "use": "latest", "average": 1},
            "distributed": {"coordinator": "", "processes": 1, "process_id": 0},
            "study": {
                "variants": (),
                "seeds": (),
                "folds": 0,
                "baseline": "",
                "tests": (),
                "reseed": "all",
            },
        }
    )


def generator() -> ConfigDict:
    """Liu et al., section 4.2, with all three rewards."""
    config = common("generation")
    config.data.update({"more": (), "reverse": False, "implied": 0, "sentences": ()})
    config.text = {
        "tokenizer": "auto",
        "subwords": False,
        "vocab_size": 5000,
        "min_count": 2,
        "max_length": 20,
        "buckets": (7, 9, 11, 13, 16),
    }
    config.model = {
        "name": "pointer",
        "embedding_size": 128,
        "hidden_size": 256,
        "output_size": 128,
        "layers": 2,
        "copy": True,
        "bidirectional": True,
        "query_state": "current",
        "dropout": 0.1,
    }
    config.train.update({"select_by": "bleu2", "embeddings": "", "sampled_words": 0})
    config.train.init_from = ""
    config.rl = {
        "init_from": "",
        "rewards": ("rouge_ref", "rouge_ori", "sem_ori"),
        "cross_entropy": True,
        "batch_size": 0,
        "epochs": 1,
        "steps": 0,
        "learning_rate": 1e-4,
        "schedule": "constant",
        "select_by": "rouge1",
        "patience": 0,
        "gumbel": True,
        "temperature": 0.3,
        "samples": 1,
        "shared_samples": False,
        "baseline": "greedy",
        "extra_length": 2,
        "scoring": "host",
        "rouge": "f1",
        "vectors": "",
        "detector": "",
        "judge": ENTAILMENT_JUDGE,
        "embedder": EMBEDDER,
        "novelty": 0.35,
        "weighting": "gradnorm",
        "weights": (),
        "gradnorm_asymmetry": 1.5,
        "gradnorm_learning_rate": 0.025,
    }
    config.decode = {
        "beam_size": 5,
        "length_power": 1.0,
        "block_ngram": 3,
        "detector": "",
        "language": "",
    }
    return config


def transformer() -> ConfigDict:
    """The same method on a pretrained BART or T5, through LoRA."""
    config = generator()
    config.model = {
        "name": "transformer",
        "base": "facebook/bart-base",
        "prompt": "{}",
        "lora_rank": 32,
        "dropout": 0.0,
    }
    config.text = {"tokenizer": "auto", "max_length": 80, "buckets": (20, 40)}
    del config.train.embeddings
    config.optimizer.update({"beta2": 0.99, "clip_norm": 10.0})
    config.train.update({"epochs": 3, "learning_rate": 6e-4, "schedule": "linear"})
    config.train.update({"batch_size": 32, "select_by": "loss"})
    config.log.eval_limit = 256
    config.rl.extra_length = 6
    config.decode.update({"block_ngram": 0, "detector": ENTAILMENT_JUDGE})
    return config


TINY: Variant = {
    "quick_compile": True,
    "data.limit": 2000,
    "text.buckets": (),
    "train.batch_size": 16,
    "train.steps": 40,
    "log.every": 5,
    "log.eval_every": 20,
    "log.eval_limit": 32,
}
GENERATOR_VARIANTS: dict[str, Variant] = {
    "seq2seq": {"model.copy": False, "rl.rewards": ()},
    "pnet": {"rl.rewards": ()},
    "pnet_rouge_ref": {"rl.rewards": ("rouge_ref",)},
    "pnet_rouge_ori": {"rl.rewards": ("rouge_ori",)},
    "pnet_sem_ori": {"rl.rewards": ("sem_ori",)},
    "pnet_all": {"rl.rewards": ("rouge_ref", "rouge_ori", "sem_ori")},
    "fixed_weights": {"rl.weighting": "fixed"},
    # A weight must be positive. This one is too small for float32 to add to the other's gradient.
    "no_reward": {"rl.rewards": ("rouge_ref",), "rl.weighting": "fixed", "rl.weights": (1.0, 1e-9)},
    "table": {
        "study.variants": (
            *("seq2seq", "pnet", "pnet_rouge_ref", "pnet_rouge_ori", "pnet_sem_ori", "pnet_all"),
        ),
        "study.baseline": "pnet",
    },
    "tiny": {
        **TINY,
        "text.vocab_size": 500,
        "model.embedding_size": 16,
        "model.hidden_size": 32,
        "model.output_size": 32,
        "train.learning_rate": 1e-2,
        "train.embeddings": "",
        "rl.steps": 10,
    },
}
TRANSFORMER_VARIANTS: dict[str, Variant] = {
    "full": {"model.lora_rank": 0, "train.learning_rate": 5e-5, "rl.learning_rate": 1e-5},
    "no_rl": {"rl.rewards": ()},
    "fixed_weights": GENERATOR_VARIANTS["fixed_weights"],
    "tiny": {**TINY, "text.max_length": 24, "rl.batch_size": 0, "rl.steps": 10},
}


def apply_variants(config: ConfigDict, variants: Mapping[str, Variant], names: str) -> ConfigDict:
    """Applies comma-separated variants in order, except that `tiny` always comes last."""
    for name in sorted(filter(None, names.split(",")), key=lambda name: name == "tiny"):
        if name not in variants:
            raise UserError(f"unknown variant '{name}'; this config has {', '.join(variants)}")
        config.update_from_flattened_dict(dict(variants[name]))
    return config
