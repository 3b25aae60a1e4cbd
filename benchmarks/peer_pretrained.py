"""transformers, peft and CTranslate2 on the work of pretrained.py. peer.py runs it."""

import functools
from collections.abc import Callable
from typing import Any

import ctranslate2
import peft
import torch
import transformers

_DECODED_AT_ONCE, _JUDGED_AT_ONCE, _MOST_TOKENS = 16, 32, 80


def _batches(items: list[Any], size: int) -> list[list[Any]]:
    items = sorted(items, key=lambda item: len(str(item)))
    return [items[i : i + size] for i in range(0, len(items), size)]


def build(workload: dict[str, Any], device: str) -> dict[str, Callable[[], Any]]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder, beam = workload["export"], workload["beam"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    load = transformers.AutoModelForSeq2SeqLM.from_pretrained
    model = load(folder).to(device).eval()

    @torch.inference_mode()
    def generate() -> None:
        for texts in _batches(workload["texts"], _DECODED_AT_ONCE):
            inputs = tokenizer(texts, padding=True, return_tensors="pt").to(device)
            ids = model.generate(**inputs, num_beams=beam, max_new_tokens=_MOST_TOKENS)
            tokenizer.batch_decode(ids, skip_special_tokens=True)

    def translate(engine: Any) -> None:
        sources = [tokenizer.convert_ids_to_tokens(tokenizer.encode(t)) for t in workload["texts"]]
        options = {"max_batch_size": _DECODED_AT_ONCE, "max_decoding_length": _MOST_TOKENS}
        for result in engine.translate_batch(sources, beam_size=beam, **options):
            tokenizer.convert_tokens_to_string(result.hypotheses[0])

    converted = ctranslate2.converters.TransformersConverter(folder).convert(f"{folder}-ct2")
    engine = functools.partial(
        ctranslate2.Translator, converted, device, intra_threads=torch.get_num_threads()
    )

    adapters = peft.LoraConfig(r=workload["lora_rank"], target_modules="all-linear")
    rates = dict.fromkeys(("dropout", "attention_dropout", "activation_dropout"), 0.0)
    tuned = peft.get_peft_model(load(folder, **rates), adapters).to(device).train()
    trained = [weight for weight in tuned.parameters() if weight.requires_grad]
    optimizer, pad = torch.optim.AdamW(trained, 7e-4), tokenizer.pad_token_id

    def lora() -> None:
        for batch in workload["lora"]:
            source, target = (torch.tensor(ids, device=device) for ids in batch)
            optimizer.zero_grad()
            labels = target.masked_fill(target == pad, -100)
            tuned(source, attention_mask=source != pad, labels=labels).loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 10.0)
            optimizer.step()

    name = workload["judge"]
    reader = transformers.AutoTokenizer.from_pretrained(name)
    judge = transformers.AutoModelForSequenceClassification.from_pretrained(name).to(device).eval()

    @torch.inference_mode()
    def detect() -> None:
        for pairs in _batches(workload["pairs"], _JUDGED_AT_ONCE):
            sides = map(list, zip(*pairs, strict=True))
            judge(**reader(*sides, padding=True, return_tensors="pt").to(device)).logits.softmax(1)

    return {
        "transformer": generate,
        "ct2": functools.partial(translate, engine(compute_type="float32")),
        "ct2_int8": functools.partial(translate, engine(compute_type="int8")),
        "lora": lora,
        "detect": detect,
    }
