"""BERT-family weights from the Hugging Face hub or a folder. It reads safetensors, never pickle."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors

from paraphrase_rl import files
from paraphrase_rl.errors import UserError, require
from paraphrase_rl.models.bert import Bert, BertShape
from paraphrase_rl.text import batching

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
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


def load_tokenizer(text: str) -> Any:
    tokenizer = require("tokenizers", "pretrained").Tokenizer.from_str(text)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # A "[SEP]" in a user's text is only text.
    return tokenizer


def _locate(name: str) -> list[Path]:
    if Path(name).is_dir():
        if missing := [file for file in _FILES if not (Path(name) / file).is_file()]:
            raise UserError(f"{name} lacks {', '.join(missing)}; pickled weights are not loaded")
        return [Path(name) / file for file in _FILES]
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise UserError(f"'{name}' is neither a folder nor the name of a Hugging Face model")
    hub = require("huggingface_hub", "pretrained")
    try:
        return [Path(hub.hf_hub_download(name, file)) for file in _FILES]
    except Exception as error:
        cause = (str(error) or repr(error)).splitlines()[0]
        raise UserError(f"cannot get '{name}' from Hugging Face: {cause}") from error


def _tensors(path: Path) -> dict[str, np.ndarray]:
    """Float32 tensors, without the prefix of a task's head and with today's LayerNorm names."""
    tensors = {}
    with safetensors.safe_open(path, "numpy") as file:
        for key in file.keys():  # noqa: SIM118
            name = re.sub(r"^(bert|roberta|distilbert)\.", "", key)
            name = name.replace(".gamma", ".weight").replace(".beta", ".bias")
            tensors[name] = file.get_tensor(key).astype(np.float32, copy=False)
    return tensors


def _convert(config: dict[str, Any], tensors: dict[str, np.ndarray], layers: int) -> Any:
    distilled = config["model_type"] == "distilbert"
    stack, names = ("transformer", _DISTILBERT_NAMES) if distilled else ("encoder", _BERT_NAMES)

    def module(ours: str, theirs: str) -> dict[str, np.ndarray]:
        weight = "scale" if ours.endswith("norm") else "kernel"
        return {weight: tensors[f"{theirs}.weight"].T, "bias": tensors[f"{theirs}.bias"]}

    each = [
        {ours: module(ours, f"{stack}.layer.{i}.{theirs}") for ours, theirs in names.items()}
        for i in range(layers)
    ]
    # RoBERTa counts positions from just after its padding id.
    offset = config["pad_token_id"] + 1 if "roberta" in config["model_type"] else 0
    positions = tensors["embeddings.position_embeddings.weight"][offset:]
    return {
        "positions": positions,
        "segments": tensors.get("embeddings.token_type_embeddings.weight", 0 * positions[:1]),
        "norm": module("norm", "embeddings.LayerNorm"),
        "layers": jax.tree.map(lambda *parts: np.stack(parts), *each),
    }


def load(name: str, layers: int = 0) -> Encoder:
    """The model's first `layers` layers, or all of them."""
    config_path, tokenizer_path, weights_path = _locate(name)
    config = files.read_json(config_path)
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
        tensors = _tensors(weights_path)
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
        words = tensors["embeddings.word_embeddings.weight"]
    except (KeyError, safetensors.SafetensorError) as error:
        raise UserError(f"{name}: its weights or config are incomplete ({error})") from error
    return Encoder(shape, params, words, tokenizer_path.read_text("utf-8"))


def token_states(name: str) -> tuple[Callable[[Sequence[str]], list[np.ndarray]], int]:
    """A function from sentences to their states [tokens, H], marks included, and its layer.

    The layer is three quarters of the way up, about where BERTScore agrees best with people.
    """
    encoder = load(name)
    layers = -(-3 * encoder.shape.layers // 4)
    below = jax.tree.map(lambda x: x[:layers], encoder.params["layers"])
    variables = jax.device_put({"params": {**encoder.params, "layers": below}})
    apply = jax.jit(Bert(dataclasses.replace(encoder.shape, layers=layers)).apply)
    tokenizer, limit = load_tokenizer(encoder.tokenizer), encoder.shape.positions

    def embed(sentences: Sequence[str]) -> list[np.ndarray]:
        ids = [encoding.ids for encoding in tokenizer.encode_batch(list(sentences))]
        lengths = np.array(list(map(len, ids)))
        if lengths.max() > limit:
            raise UserError(f"a sentence has {lengths.max()} tokens, and {name} reads {limit}")
        states: dict[int, np.ndarray] = {}
        edges = batching.bucket_edges((16, 32, 64, 128, 256), limit)
        for rows, length in batching.sorted_batches(lengths, 32, edges):
            batch = batching.pad([ids[row] for row in rows if row >= 0], length, len(rows))
            mask = np.arange(length) < batching.take(lengths, rows)[:, None]
            output = np.asarray(apply(variables, encoder.words[batch], 0 * batch, mask))
            states |= {row: output[i, : lengths[row]] for i, row in enumerate(rows)}
        return [states[row] for row in range(len(ids))]

    return embed, layers
