"""What a config's fields may hold."""

import math
from collections.abc import Mapping
from typing import Any

from ml_collections import ConfigDict

from paraphrase_rl.configs import base, detectors
from paraphrase_rl.errors import UserError

_CHOICES: dict[str, tuple[str, ...]] = {
    "dtype": ("float32", "bfloat16"),
    "precision": ("float32", "bfloat16", "int8"),
    "tokenizer": ("auto", "words", "whitespace"),
    "optimizer.name": ("adam", "sgd"),
    "schedule": ("constant", "linear"),
    "checkpoint.use": ("latest", "best"),
    "query_state": ("current", "previous"),
    "rl.baseline": ("greedy", "leave_one_out", "best"),
    "scoring": ("host", "callback"),
    "calibration": ("temperature", "bias", "none"),
    "reseed": ("all", "rl"),
    "rouge": ("f1", "recall"),
    "weighting": ("gradnorm", "fixed"),
    "architecture": ("gru", "bilstm", "gnmt"),
    "attention": ("scaled_luong", "normed_bahdanau"),
}
_SELECT_BY = {
    "generation": ("loss", "bleu2", "bleu4", "rouge1", "ibleu", "reward"),
    "detection": ("loss", "accuracy", "f1"),
}
_POSITIVE = (
    *("_size", "max_length", "learning_rate", "temperature", "samples", "clip_norm"),
    *("log.every", "checkpoint.every", "checkpoint.keep", "checkpoint.average"),
    *("processes", "min_count", "novelty"),
)
_FRACTIONS = ("dropout", "label_smoothing", "beta1", "beta2")


def defaults(task: str, model: str) -> ConfigDict:
    if task == "generation":
        config = base.transformer() if model == "transformer" else base.generator()
        if model not in ("", config.model.name):
            config.model = {"name": model}  # Any other family declares and checks its own fields.
        return config
    if task == "detection":
        return detectors.defaults(model)
    raise UserError("config.task must be generation or detection; start from a bundled config")


def defaults_for(config: ConfigDict) -> ConfigDict:
    return defaults(config.get("task"), config.get("model", {}).get("name", ""))


def _fault(name: str, value: Any, task: str) -> str | None:
    """What the field should be, if it is not."""
    last = name.rpartition(".")[2]
    choices = _SELECT_BY[task] if last == "select_by" else _CHOICES.get(name, _CHOICES.get(last))
    if choices and value not in choices:
        return f"one of {', '.join(choices)}"
    if last == "buckets" and not all(type(edge) is int and edge > 0 for edge in value):
        return "a list of whole numbers above 0"
    if last == "weights" and not all(type(w) in (int, float) and w > 0 for w in value):
        return "a list of numbers above 0"
    kind = {
        "rewards": str,
        "variants": str,
        "tests": str,
        "more": str,
        "sentences": str,
        "seeds": int,
    }.get(last)
    if kind and len({item for item in value if type(item) is kind}) < len(value):
        return f"a list of distinct {'names' if kind is str else 'whole numbers'}"
    if last == "prompt" and value.count("{}") != 1:
        return "text with one {} where the sentence goes"
    if type(value) in (int, float):
        if not math.isfinite(value) or not 0 <= value < 2**32:
            return "at least 0 and below 2^32"
        if name.endswith(_POSITIVE) and value == 0 and name != "rl.batch_size":
            return "above 0"
        if name.endswith(_FRACTIONS) and value >= 1:
            return "below 1"
    return None


def _conflict(c: Mapping[str, Any]) -> str | None:
    if not (c["train.epochs"] or c["train.steps"]):
        return "train.epochs or train.steps must be above 0"
    if c["data.folds"] == 1 or c["data.fold"] >= max(c["data.folds"], 1):
        return "data.fold must be below data.folds, which is 0 or at least 2"
    if c["checkpoint.average"] > 1 and c["checkpoint.use"] != "latest":
        return "checkpoint.average needs checkpoint.use=latest"
    if c["study.folds"] == 1:
        return "study.folds must be 0 or at least 2"
    if c["distributed.process_id"] >= c["distributed.processes"]:
        return "distributed.process_id must be below distributed.processes"
    if c.get("text.vocab_size", 6) < 6:
        return "text.vocab_size must be at least 6"
    if c.get("model.layers") == 0 and c.get("model.name") != "pretrained":
        return "model.layers must be above 0"
    if c["task"] == "detection":
        if c["data.weights"] and len(c["data.weights"]) != 1 + len(c["data.more"]):
            return "data.weights needs one weight for data.train and then one for each of data.more"
        if c.get("model.lora_rank") == 0:
            return "model.lora_rank must be above 0; the variant `pretrained` trains every weight"
        return "text.max_length must be at least 8" if c["text.max_length"] < 8 else None
    if c.get("model.bidirectional") and c["model.hidden_size"] % 2:
        return "model.hidden_size must be even for a bidirectional encoder"
    if c["rl.weights"] and len(c["rl.weights"]) != c["rl.cross_entropy"] + len(c["rl.rewards"]):
        first = "one weight for cross-entropy and then " * c["rl.cross_entropy"]
        return f"rl.weights needs {first}one for each reward"
    if c["rl.baseline"] != "greedy" and c["rl.samples"] < 2:
        return f"rl.baseline={c['rl.baseline']} needs rl.samples of at least 2"
    if c["data.sentences"] and c["rl.cross_entropy"]:
        return "data.sentences have no references, so they need rl.cross_entropy=false"
    if c["train.select_by"] == "reward" or (c["rl.select_by"] == "reward") == c["rl.cross_entropy"]:
        return "rl.select_by must be reward if rl.cross_entropy is false, and only then"
    return None


def validate(config: Mapping[str, Any], default: Mapping[str, Any]) -> None:
    """Checks a flattened config against the flattened defaults of its task."""
    fields = config.keys() ^ default.keys()
    if sum(name.startswith("model.") for name in default) == 1:
        fields = {name for name in fields if not name.startswith("model.")}
    for name in fields:
        raise UserError(f"config.{name} is {'missing' if name in default else 'not a known field'}")
    for name, value in config.items():
        if fault := _fault(name, value, config["task"]):
            raise UserError(f"config.{name} must be {fault}, not {value!r}")
    if conflict := _conflict(config):
        raise UserError(f"config.{conflict}")
