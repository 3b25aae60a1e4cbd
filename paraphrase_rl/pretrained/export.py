"""Writes a BART or T5 model as a folder that transformers and CTranslate2 load."""

import shutil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from flax import traverse_util

from paraphrase_rl import files
from paraphrase_rl.pretrained import hub, seq2seq
from paraphrase_rl.text.marks import Marks

_TOKENIZER_FILES = (hub.TOKENIZER, "tokenizer_config.json", "special_tokens_map.json")
# Older models keep these in config.json, where they would compete with the generation config.
_DECODING = (
    *("num_beams", "early_stopping", "no_repeat_ngram_size", "length_penalty", "prefix"),
    *("forced_bos_token_id", "forced_eos_token_id", "max_length", "min_length"),
)


class Search(NamedTuple):
    """What another engine must know to give our greedy output."""

    prompt: str
    marks: Marks
    max_length: int
    block_ngram: int


def _task(config: dict[str, Any]) -> dict[str, Any]:
    return (config.get("task_specific_params") or {}).get("paraphrase", {})


def prompt_of(config: dict[str, Any]) -> str:
    """The prompt that `write` left in a config.json."""
    return f"{_task(config).get('prefix', '')}{{}}{_task(config).get('suffix', '')}"


def length_of(config: dict[str, Any]) -> int | None:
    return _task(config).get("max_source_length")


def _tensors(base: hub.Snapshot, weights: Any, dtype: str) -> dict[str, np.ndarray]:
    shape, flat = seq2seq.shape_of(base), traverse_util.flatten_dict(weights, sep="/")
    tensors = {
        "model." * shape.bart + theirs: flat[ours].T if ours.endswith("kernel") else flat[ours]
        for ours, theirs in seq2seq.names(shape)
    }
    if "output" in flat:
        tensors["lm_head.weight"] = flat["output"]
    if shape.bart:
        tensors["final_logits_bias"] = flat.get("output_bias", np.zeros(shape.vocab_size))[None]
    return {name: np.array(value, dtype, order="C") for name, value in tensors.items()}


def _config(base: hub.Snapshot, search: Search, dtype: str) -> dict[str, Any]:
    left_out = (*_DECODING, "_name_or_path", "torch_dtype", "task_specific_params")
    config = {key: value for key, value in base.config.items() if key not in left_out}
    if config["model_type"] == "bart":  # CTranslate2 asks for `normalize_before`.
        config |= {"architectures": ["BartForConditionalGeneration"], "normalize_before": False}
    else:
        config["architectures"] = ["T5ForConditionalGeneration"]
    prefix, _, suffix = search.prompt.partition("{}")
    task = {
        "prefix": prefix,
        "max_source_length": search.max_length,
        **({"suffix": suffix} if suffix else {}),
    }
    return config | {"dtype": dtype, "task_specific_params": {"paraphrase": task}}


def _generation_config(search: Search) -> dict[str, Any]:
    """Our greedy search, in transformers' words."""
    marks = search.marks
    return {
        "decoder_start_token_id": marks.start,
        "eos_token_id": marks.end,
        "pad_token_id": marks.pad,
        "forced_bos_token_id": marks.first,
        "suppress_tokens": [marks.pad],
        "min_length": 2 + marks.lead,  # These two count the start mark.
        "max_length": 2 + search.max_length,
        "no_repeat_ngram_size": search.block_ngram,
        "num_beams": 1,
        "do_sample": False,
    }


def write(out: Path, base: hub.Snapshot, weights: Any, search: Search, dtype: str) -> None:
    """`weights` are whole, with any adapters merged."""
    with files.atomic(out) as scratch:
        scratch.mkdir()
        tensors = safetensors.numpy.save(_tensors(base, weights, dtype), {"format": "pt"})
        (scratch / hub.WEIGHTS).write_bytes(tensors)
        files.write_json(scratch / hub.CONFIG, _config(base, search, dtype))
        files.write_json(scratch / seq2seq.GENERATION, _generation_config(search))
        for path in filter(None, map(base.optional, _TOKENIZER_FILES)):
            shutil.copyfile(path, scratch / path.name)
