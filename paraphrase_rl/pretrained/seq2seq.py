"""Reads BART and T5 models: their configs, and their weights' names to ours."""

from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from flax import traverse_util

from paraphrase_rl import files
from paraphrase_rl.errors import UserError
from paraphrase_rl.models.transformer import ACTIVATIONS, Shape, StackShape
from paraphrase_rl.pretrained.hub import Snapshot
from paraphrase_rl.text.marks import Marks

GENERATION = "generation_config.json"
_PROJECTIONS = ("query", "key", "value", "output")
_STACKS = ("encoder", "decoder")

Names = Iterator[tuple[str, str]]  # Ours, with slashes, and theirs.


def _bart_shape(config: dict[str, Any]) -> Shape:
    width = config["d_model"]
    encoder, decoder = (
        StackShape(
            config[f"{stack}_layers"],
            heads := config[f"{stack}_attention_heads"],
            width // heads,
            config[f"{stack}_ffn_dim"],
        )
        for stack in _STACKS
    )
    return Shape(
        *("bart", config["vocab_size"], width, encoder, decoder),
        activation=config.get("activation_function", "gelu"),
        epsilon=1e-5,
        positions=config["max_position_embeddings"],
        input_scale=width**0.5 if config.get("scale_embedding") else 1.0,
    )


def _t5_shape(config: dict[str, Any]) -> Shape:
    width, feed_forward = config["d_model"], config.get("feed_forward_proj", "relu")
    encoder = StackShape(config["num_layers"], config["num_heads"], config["d_kv"], config["d_ff"])
    decoder = encoder._replace(layers=config.get("num_decoder_layers") or encoder.layers)
    scaled = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))
    return Shape(
        *("t5", config["vocab_size"], width, encoder, decoder),
        activation="gelu_new" if feed_forward == "gated-gelu" else feed_forward.split("-")[-1],
        epsilon=config.get("layer_norm_epsilon", 1e-6),
        positions=config.get("relative_attention_num_buckets", 32),
        max_distance=config.get("relative_attention_max_distance", 128),
        gated=feed_forward.startswith("gated"),
        output_scale=width**-0.5 if scaled else 1.0,
    )


def shape_of(model: Snapshot) -> Shape:
    kind = model.config.get("model_type")
    if kind not in ("bart", "t5"):
        raise UserError(
            f"{model.name} is a '{kind}' model; the supported generators are BART and T5, "
            "FLAN-T5 included"
        )
    try:
        shape = (_bart_shape if kind == "bart" else _t5_shape)(model.config)
    except (KeyError, TypeError) as error:
        raise UserError(f"{model.name}: its config.json is incomplete ({error})") from error
    if shape.activation not in ACTIVATIONS:
        raise UserError(
            f"{model.name} uses the activation '{shape.activation}', and the supported ones are "
            f"{', '.join(ACTIVATIONS)}"
        )
    return shape


def generation_config(model: Snapshot) -> dict[str, Any]:
    """The model's own settings for decoding. Older models keep them in config.json."""
    path = model.optional(GENERATION)
    own = files.read_json(path) if path else {}
    return model.config | {key: value for key, value in own.items() if value is not None}


def marks_of(generation: dict[str, Any]) -> Marks:
    bart = generation["model_type"] == "bart"
    pad, end = generation.get("pad_token_id", int(bart)), generation.get("eos_token_id", 1 + bart)
    end = end[0] if isinstance(end, list) else end
    start = generation.get("decoder_start_token_id")
    start = (end if bart else pad) if start is None else start
    return Marks(pad, start, end, generation.get("forced_bos_token_id"))


def _bart_modules(shape: Shape, stack: str) -> Names:
    # A norm that follows one sublayer there precedes the next one here.
    norm = f"{stack}.layernorm_embedding"
    attentions = {"attention": "self_attn"} | (
        {"cross": "encoder_attn"} if stack == "decoder" else {}
    )
    for i in range(getattr(shape, stack).layers):
        ours, theirs = f"{stack}/layers_{i}", f"{stack}.layers.{i}"
        for own, other in attentions.items():
            yield f"{ours}/{own}_norm", norm
            for part, letter in zip(_PROJECTIONS, ("q", "k", "v", "out"), strict=True):
                yield f"{ours}/{own}/{part}", f"{theirs}.{other}.{letter}_proj"
            norm = f"{theirs}.{other}_layer_norm"
        yield f"{ours}/inner_norm", norm
        yield from ((f"{ours}/inner", f"{theirs}.fc1"), (f"{ours}/outer", f"{theirs}.fc2"))
        norm = f"{theirs}.final_layer_norm"
    yield f"{stack}/norm", norm


def _t5_modules(shape: Shape, stack: str) -> Names:
    attentions = [("attention", "SelfAttention"), ("cross", "EncDecAttention")]
    attentions = attentions[: 1 + (stack == "decoder")]
    dense = {"outer": "wo"} | (
        {"inner": "wi_0", "gate": "wi_1"} if shape.gated else {"inner": "wi"}
    )
    for i in range(getattr(shape, stack).layers):
        ours, theirs = f"{stack}/layers_{i}", f"{stack}.block.{i}.layer"
        for j, (own, other) in enumerate(attentions):
            yield f"{ours}/{own}_norm", f"{theirs}.{j}.layer_norm"
            for part in _PROJECTIONS:
                yield f"{ours}/{own}/{part}", f"{theirs}.{j}.{other}.{part[0]}"
        yield f"{ours}/inner_norm", f"{theirs}.{len(attentions)}.layer_norm"
        for own, other in dense.items():
            yield f"{ours}/{own}", f"{theirs}.{len(attentions)}.DenseReluDense.{other}"
    yield f"{stack}/norm", f"{stack}.final_layer_norm"


def names(shape: Shape) -> Names:
    """Every tensor that a model of this shape must have. Our kernels are their transposes."""
    yield "words", "shared.weight"
    table = (
        "embed_positions" if shape.bart else "block.0.layer.0.SelfAttention.relative_attention_bias"
    )
    for stack in _STACKS:
        yield f"{stack}/positions", f"{stack}.{table}.weight"
        for ours, theirs in (_bart_modules if shape.bart else _t5_modules)(shape, stack):
            yield f"{ours}/{'scale' if ours.endswith('norm') else 'kernel'}", f"{theirs}.weight"
            if shape.bart:
                yield f"{ours}/bias", f"{theirs}.bias"


def weights(model: Snapshot) -> Any:
    """The parameters of `models.transformer.Transformer`, on the first device."""
    tensors = model.tensors(lambda key: key.removeprefix("model."))
    # A file keeps one of the names that share a table, and not always the same one.
    for alias in (*(f"{stack}.embed_tokens.weight" for stack in _STACKS), "lm_head.weight"):
        if alias in tensors:
            tensors.setdefault("shared.weight", tensors[alias])
    flat = {}
    for ours, theirs in names(shape_of(model)):
        if theirs not in tensors:
            raise UserError(f"{model.name}: its weights are incomplete, lacking {theirs}")
        flat[ours] = jax.device_put(tensors[theirs]())
        if ours.endswith("kernel"):
            flat[ours] = flat[ours].T
    if "lm_head.weight" in tensors:
        output = tensors["lm_head.weight"]()
        if not np.array_equal(output, flat["words"]):
            flat["output"] = jax.device_put(output)
    if "final_logits_bias" in tensors:
        flat["output_bias"] = jax.device_put(tensors["final_logits_bias"]()[0])
    return traverse_util.unflatten_dict(flat, sep="/")
