"""Defaults for the four kinds of detector, and the variants that their configs share."""

from collections.abc import Mapping

from ml_collections import ConfigDict

from paraphrase_rl.configs import base
from paraphrase_rl.errors import UserError

_MODELS: dict[str, base.Variant] = {
    "encoder_decoder": {
        "architecture": "gnmt",
        "attention": "normed_bahdanau",
        "layers": 5,
        "hidden_size": 128,
        "forget_bias": 1.0,
        "init_scale": 0.1,
        "dropout": 0.2,
    },
    "compare": {
        "table_size": 16384,
        "embedding_size": 32,
        "hidden_size": 64,
        "dropout": 0.2,
        "word_dropout": 0.5,
    },
    "pretrained": {"encoder": "cross-encoder/ms-marco-MiniLM-L6-v2", "layers": 0, "dropout": 0.1},
    "adapted": {"base": base.ENTAILMENT_JUDGE, "lora_rank": 16, "dropout": 0.0, "overlaps": False},
}
_TRAINING: dict[str, base.Variant] = {
    # Senthil Kumar et al., section 6, and the defaults of the toolkit that they used.
    "encoder_decoder": {
        "text.max_length": 50,
        "text.buckets": (24, 29, 35, 42),
        "optimizer.name": "sgd",
        "train.learning_rate": 1.0,
        "train.batch_size": 128,
        "train.epochs": 300,
        "train.select_by": "accuracy",
        "train.patience": 30,  # SGD answers the majority class for hundreds of steps at first.
        "log.eval_every": 50,
        "checkpoint.use": "best",
    },
    "compare": {
        "text.max_length": 64,
        "text.buckets": (16, 32),
        "text.min_count": 3,
        "optimizer.weight_decay": 0.01,
        "train.learning_rate": 2e-3,
        "train.schedule": "linear",
        "train.epochs": 6,
        "log.eval_every": 500,
    },
    "pretrained": {
        "text.max_length": 128,
        "text.buckets": (32, 48, 64, 80),
        "optimizer.beta2": 0.999,
        "optimizer.weight_decay": 0.01,
        "optimizer.clip_norm": 1.0,
        "train.learning_rate": 1e-4,
        "train.schedule": "linear",
        "train.batch_size": 32,
        "train.epochs": 3,
    },
    "adapted": {
        "text.max_length": 192,
        "text.buckets": (18, 23, 28, 34, 42, 52, 64, 84),
        "optimizer.beta2": 0.99,
        "optimizer.clip_norm": 1.0,
        "train.learning_rate": 6e-4,
        "train.schedule": "linear",
        "train.batch_size": 32,
        "train.epochs": 3,
    },
}
MULTILINGUAL: base.Variant = {
    "model.base": base.MULTILINGUAL_EMBEDDER,
    "model.lora_rank": 24,
    "model.overlaps": True,
    "text.max_length": 256,
    "text.buckets": (22, 32, 44, 56, 68, 84, 108, 144),
    "train.learning_rate": 1e-3,
}
_TINY: dict[str, base.Variant] = {
    "encoder_decoder": {"model.hidden_size": 16},
    "compare": {"model.table_size": 1024, "model.embedding_size": 8, "model.hidden_size": 16},
    "pretrained": {"model.layers": 1},
    "adapted": {"model.lora_rank": 4, "text.max_length": 48},
}
_ARCHITECTURES = {
    "gru": ("gru", 2),
    "bilstm": ("bilstm", 2),
    "gnmt1": ("gnmt", 3),
    "gnmt3": ("gnmt", 5),
}
PAPER_ROWS: dict[str, base.Variant] = {
    f"{row}_{short}": {
        "model.architecture": kind,
        "model.layers": layers,
        "model.attention": attention,
    }
    for row, (kind, layers) in _ARCHITECTURES.items()
    for short, attention in (("nb", "normed_bahdanau"), ("sl", "scaled_luong"))
}
_ADAM: base.Variant = {
    "optimizer.name": "adam",
    "train.learning_rate": 1e-3,
    "train.patience": 5,
    "log.eval_every": 0,
}


def defaults(model: str) -> ConfigDict:
    if model not in _MODELS:
        raise UserError(
            f"config.model.name must be one of {', '.join(_MODELS)}; choose it by variant"
        )
    config = base.common("detection")
    config.text = {"vocab_size": 30000, "min_count": 2, "max_length": 0, "buckets": ()}
    config.model = {"name": model, **_MODELS[model]}
    config.data.update({"more": (), "weights": ()})
    config.calibration = "temperature"
    config.update_from_flattened_dict(dict(_TRAINING[model]))
    return config


def build(
    names: str, default: str, corpus: base.Variant, variants: Mapping[str, base.Variant]
) -> ConfigDict:
    """A corpus's config. The last variant that names a detector, else `default`, picks the kind."""
    chosen = [
        n
        for n in names.split(",")
        if n in ("compare", "pretrained", "adapted", "best", *PAPER_ROWS)
    ]
    if len(chosen) > 1:
        raise UserError(f"the variants {' and '.join(chosen)} are different detectors; name one")
    names = names if chosen else f"{default},{names}"
    detector = (*chosen, default)[0]
    model = "encoder_decoder" if detector in PAPER_ROWS else detector.replace("best", "adapted")
    config = defaults(model)
    config.update_from_flattened_dict(dict(corpus))
    tiny = {**base.TINY, **_TINY[model], "train.steps": 60, "log.eval_limit": 64}
    shared = {**PAPER_ROWS, "adam": _ADAM} if model == "encoder_decoder" else PAPER_ROWS
    return base.apply_variants(config, {**shared, **variants, "tiny": tiny}, names)
