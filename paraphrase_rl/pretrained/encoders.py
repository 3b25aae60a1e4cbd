"""Reads BERT-family encoders: their configs, and their weights' names to ours."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from paraphrase_rl.errors import UserError
from paraphrase_rl.models.bert import BertShape
from paraphrase_rl.pretrained.hub import Snapshot

Tensors = dict[str, Callable[[], np.ndarray]]
_BERT_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "inner": "intermediate.dense",
    "inner_output": "output.dense",
    "inner_norm": "output.LayerNorm",
}
_DISTILBERT_NAMES = {
    "query": "attention.q_lin",
    "key": "attention.k_lin",
    "value": "attention.v_lin",
    "attention_output": "attention.out_lin",
    "attention_norm": "sa_layer_norm",
    "inner": "ffn.lin1",
    "inner_output": "ffn.lin2",
    "inner_norm": "output_layer_norm",
}


@dataclasses.dataclass(frozen=True)
class Encoder:
    shape: BertShape
    params: Any  # For `models.bert.Bert`.
    words: np.ndarray  # [V, H]
    tokenizer: str  # The text of tokenizer.json.


def _plain_name(key: str) -> str:
    """Without the prefix of a task's head, and with today's LayerNorm names."""
    name = re.sub(r"^(bert|roberta|distilbert)\.", "", key)
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")


def _module(tensors: Tensors, theirs: str, norm: bool = False) -> dict[str, np.ndarray]:
    weight, bias = (tensors[f"{theirs}.{name}"]() for name in ("weight", "bias"))
    return {"scale" if norm else "kernel": weight.T, "bias": bias}


def _convert(config: dict[str, Any], tensors: Tensors, layers: int) -> Any:
    distilled = config["model_type"] == "distilbert"
    stack, names = ("transformer", _DISTILBERT_NAMES) if distilled else ("encoder", _BERT_NAMES)

    each = [
        {
            ours: _module(tensors, f"{stack}.layer.{i}.{theirs}", ours.endswith("norm"))
            for ours, theirs in names.items()
        }
        for i in range(layers)
    ]
    # RoBERTa counts positions from just after its padding id.
    offset = config["pad_token_id"] + 1 if "roberta" in config["model_type"] else 0
    positions = tensors["embeddings.position_embeddings.weight"]()[offset:]
    segments = tensors.get("embeddings.token_type_embeddings.weight")
    return {
        "positions": positions,
        "segments": segments() if segments else 0 * positions[:1],
        "norm": _module(tensors, "embeddings.LayerNorm", True),
        "layers": jax.tree.map(lambda *parts: np.stack(parts), *each),
    }


def load(name: str, layers: int = 0) -> Encoder:
    """The model's first `layers` layers, or all of them."""
    return read(Snapshot.open(name), layers)


def read(model: Snapshot, layers: int = 0) -> Encoder:
    name, config = model.name, model.config
    kind = config.get("model_type")
    if (
        kind not in ("bert", "distilbert", "roberta", "xlm-roberta")
        or config.get("hidden_act", config.get("activation")) != "gelu"
        or config.get("position_embedding_type", "absolute") != "absolute"
    ):
        raise UserError(
            f"{name} ({kind}) is not supported: use a BERT, MiniLM, DistilBERT, RoBERTa or XLM-R "
            "model with GELU and absolute positions"
        )
    try:
        depth = config.get("num_hidden_layers") or config["n_layers"]
        tensors = model.tensors(_plain_name)
        params = _convert(config, tensors, min(layers or depth, depth))
        count, hidden_size, inner_size = params["layers"]["inner"]["kernel"].shape
        shape = BertShape(
            layers=count,
            hidden_size=hidden_size,
            heads=config.get("num_attention_heads") or config["n_heads"],
            inner_size=inner_size,
            positions=len(params["positions"]),
            segments=len(params["segments"]),
            epsilon=config.get("layer_norm_eps", 1e-12),
        )
        words = tensors["embeddings.word_embeddings.weight"]()
    except KeyError as error:
        raise UserError(f"{name}: its weights or config are incomplete ({error})") from error
    return Encoder(shape, params, words, model.tokenizer())


def entailment_column(model: Snapshot) -> int | None:
    """Which of a classifier's outputs is entailment, if one is."""
    labels = model.config.get("id2label", {}).items()
    return next((int(i) for i, label in labels if label.lower() == "entailment"), None)


def classifier(model: Snapshot) -> list[dict[str, np.ndarray]]:
    """The two layers, with a tanh between them, that classify a pair from its first token."""
    tensors = model.tensors(_plain_name)
    for names in (("classifier.dense", "classifier.out_proj"), ("pooler.dense", "classifier")):
        if all(f"{name}.weight" in tensors for name in names):
            return [_module(tensors, name) for name in names]
    raise UserError(f"{model.name} has no classifier of BERT's or RoBERTa's kind")
