"""Our side of the pretrained models' benchmark, through the API and the real trainer's step."""

import functools
import random
import timeit
from pathlib import Path
from typing import Any

import jax
import numpy as np

import paraphrase_rl as prl
from benchmarks.ours import Work, steps
from paraphrase_rl import runs
from paraphrase_rl.configs import base, loading
from paraphrase_rl.data_prep import reader
from paraphrase_rl.generation import trainer
from paraphrase_rl.models import precision
from paraphrase_rl.pretrained import hub
from paraphrase_rl.settings import Settings

SENTENCES, PAIRS, BATCHES, BEAM = 32, 256, 2, 5
_GENERATOR = "general-generator"


def _folder(name: str) -> str:
    model = hub.Snapshot.open(name)
    return [str(model.file(file).parent) for file in (hub.TOKENIZER, hub.WEIGHTS)][0]


def _lora(data: Path, dtype: str) -> tuple[Work, list[Any]]:
    """The whole vocabulary is scored, as the peer does."""
    own = {
        "data.train": str(data / "general/paranlu.tsv"),
        "train.sampled_words": 0,
        "dtype": dtype,
    }
    config = Settings.of(loading.load("general", own | {"data.limit": 400, "text.buckets": "22"}))
    phase = trainer.Trainer(config, runs.load_data(config)).pretraining()
    every = (phase.batch(step) for step in range(phase.steps_per_epoch))
    batches = [batch for batch in every if batch.source.shape[1] == 22][:BATCHES]
    return steps(phase, batches), [[b.source.tolist(), b.target.tolist()] for b in batches]


def _flops(
    export: Path, texts: list[str], pairs: list[Any], batches: list[Any]
) -> dict[str, float]:
    """In the products that the work needs: no padding but the batches' own, and a search as long as
    its source. The judge has BART-base's vocabulary and the size of its encoder."""
    tokenizer, width = hub.load_tokenizer((export / hub.TOKENIZER).read_text("utf-8")), 768
    encoder, crossing = 2 * 6 * 12 * width**2, 2 * 6 * 2 * width**2
    decoder = encoder + crossing + 2 * tokenizer.get_vocab_size() * width
    search = sum(map(len, tokenizer.encode_batch(texts))) * (encoder + crossing + BEAM * decoder)
    read, written = (sum(np.size(batch[side]) for batch in batches) for side in (0, 1))
    lora = 2 * (read * (encoder + crossing) + written * decoder)  # No gradient of a frozen kernel.
    return {
        **dict.fromkeys(("transformer", "transformer_int8"), float(search)),
        **dict.fromkeys(("lora", "lora_bfloat16"), float(lora)),
        "detect": float(encoder * sum(map(len, tokenizer.encode_batch(pairs)))),
    }


def build(data: Path, scratch: Path) -> tuple[dict[str, Work], dict[str, Any]]:
    """Our work by name, and the peers' workload."""
    export = scratch / "export"
    runs.export_huggingface(runs.open_model(_GENERATOR), export)
    records = reader.read_sentences(str(data / "general/sentences.tsv"))
    texts = random.Random(0).sample([record.sentences[0] for record in records], SENTENCES)
    pairs = [pair[:2] for pair in prl.read_pairs(data / "qqp/valid.tsv")[:PAIRS]]

    def decoding(kind: str | None, decode: str = "beam") -> Work:
        model = prl.Paraphraser.load(_GENERATOR, precision=kind)
        return functools.partial(model.paraphrase, texts, decode=decode)

    (lora, batches), (half, _) = _lora(data, "float32"), _lora(data, "bfloat16")
    work: dict[str, Work] = {
        "transformer": decoding("float32"),
        "transformer_int8": decoding("int8"),
        "guarded": decoding(None, "guarded"),
        "lora": lora,
        "lora_bfloat16": half,
        "detect": functools.partial(prl.Detector.load().predict, pairs),
    }
    workload = {"export": str(export), "texts": texts, "beam": BEAM, "pairs": pairs}
    workload |= {"judge": _folder(base.ENTAILMENT_JUDGE), "lora": batches, "lora_rank": 32}
    return work, workload | {"flops": _flops(export, texts, pairs, batches)}


def product_rates() -> dict[str, float]:
    """The best GFLOP/s of a product of 1,024 x 768 x 3,072 in each precision: the machine's limit
    as XLA reaches it."""
    x, kernel = np.ones((1024, 768), np.float32), np.ones((768, 3072), np.float32)
    x, kernel = jax.device_put((x, kernel))
    calls = {"float32": functools.partial(jax.jit(jax.numpy.matmul), x, kernel)}
    for kind in ("bfloat16", "int8"):
        narrow = precision.narrow(kernel, kind, True)
        calls[kind] = functools.partial(jax.jit(precision.product), x, **narrow)

    def rate(call: Any) -> float:
        seconds = timeit.repeat(lambda: call().block_until_ready(), number=1, repeat=20)
        return 2 * x.size * kernel.shape[1] / min(seconds) / 1e9

    return {kind: rate(call) for kind, call in calls.items()}
