"""Hugging Face folders with random weights and a tokenizer from the bundled sample: no download."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
import tokenizers

import paraphrase_rl as prl
from paraphrase_rl import files
from paraphrase_rl.pretrained import hub, seq2seq

_MARKS = ["<s>", "<pad>", "</s>", "<unk>"]
_POSITIONS = 256


class Size(NamedTuple):
    words: int
    width: int
    layers: int
    heads: int


BASE, TINY = Size(50265, 768, 6, 12), Size(400, 32, 1, 2)


def _start(folder: Path, config: dict[str, Any], size: Size) -> None:
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    texts = [text for pair in prl.read_pairs("sample:train") for text in pair[:2]]
    tokenizer.train_from_iterator(texts, TINY.words, special_tokens=_MARKS, show_progress=False)
    tokenizer.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    folder.mkdir()
    tokenizer.save(str(folder / hub.TOKENIZER))
    shared = {"vocab_size": size.words, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    files.write_json(folder / hub.CONFIG, config | shared | {"max_position_embeddings": _POSITIONS})


def _fill(folder: Path, names: list[str], size: Size) -> Path:
    rng, width, tensors = np.random.default_rng(0), size.width, {}
    shapes = {
        "shared|word_embeddings": (size.words, width),
        "embed_positions|position_embeddings": (_POSITIONS + 2, width),
        "fc1|intermediate": (4 * width, width),
        r"fc2|\d\.output": (width, 4 * width),
        "": (width, width),
    }
    for name in names:
        shape = next(shape for pattern, shape in shapes.items() if re.search(pattern, name))
        if name.endswith("bias") or "norm" in name.lower():
            tensors[name] = np.full(shape[0], name.endswith("weight"), np.float32)
        else:
            tensors[name] = 0.03 * rng.standard_normal(shape, np.float32)
    safetensors.numpy.save_file(tensors, folder / hub.WEIGHTS)
    return folder


def bart(folder: Path, size: Size) -> Path:
    stack = {"layers": size.layers, "attention_heads": size.heads, "ffn_dim": 4 * size.width}
    config: dict[str, Any] = {"model_type": "bart", "d_model": size.width}
    config |= {f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in stack.items()}
    _start(folder, config | {"activation_function": "gelu", "decoder_start_token_id": 2}, size)
    shape = seq2seq.shape_of(hub.Snapshot.open(str(folder)))
    return _fill(folder, [theirs for _, theirs in seq2seq.names(shape)], size)


def roberta(folder: Path, size: Size) -> Path:
    config = {"model_type": "roberta", "hidden_act": "gelu", "num_attention_heads": size.heads}
    _start(folder, config | {"num_hidden_layers": size.layers}, size)
    parts = [f"attention.self.{name}" for name in ("query", "key", "value")]
    parts += [f"{a}output.{b}" for a in ("attention.", "") for b in ("dense", "LayerNorm")]
    modules = [
        f"encoder.layer.{i}.{p}" for i in range(size.layers) for p in (*parts, "intermediate.dense")
    ]
    names = [
        f"{own}.{kind}" for own in (*modules, "embeddings.LayerNorm") for kind in ("weight", "bias")
    ]
    return _fill(
        folder, names + [f"embeddings.{k}_embeddings.weight" for k in ("word", "position")], size
    )
