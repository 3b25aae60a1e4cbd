"""The share of inputs that get a usable paraphrase, from the records of `generate --json`.

    .venv-peer/bin/python -m experiments.usable answers.jsonl

A paraphrase is usable if it keeps the meaning, is reworded and is fluent. An input with no answer
is a miss. The two models here only ever judge: no reward, guard or filter may use them.
"""

import argparse
import functools
import json
import shelve
from collections import defaultdict
from collections.abc import Callable, Iterable, MutableMapping
from pathlib import Path
from statistics import fmean
from typing import Any

from experiments import results
from paraphrase_rl.text import distance

MEANING, FLUENCY = "facebook/bart-large-mnli", "openai-community/gpt2"
LEAST_ENTAILMENT, LEAST_DISTANCE, MOST_LOSS_RISE = 0.5, 0.25, 1.0
_BATCH = 16
_DOUBTFUL = 0.2  # How near to the threshold an entailment from bfloat16 is not trusted.

Record = dict[str, Any]
Verdicts = dict[tuple[str, str], dict[str, bool]]


@functools.cache
def _load(name: str, kind: str, dtype: str = "float32") -> tuple[Any, Any]:
    import torch
    import transformers

    model = getattr(transformers, kind).from_pretrained(name).eval().requires_grad_(False)
    return transformers.AutoTokenizer.from_pretrained(name), model.to(getattr(torch, dtype))


def entailments(pairs: list[list[str]], dtype: str = "float32") -> list[float]:
    """For each premise and hypothesis. Any other `dtype` only settles the clear cases."""
    tokenizer, model = _load(MEANING, "AutoModelForSequenceClassification", dtype)
    logits = model(
        **tokenizer(*map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt")
    ).logits
    chances = logits.float().softmax(1)[:, model.config.label2id["entailment"]].tolist()
    if dtype == "float32":
        return chances
    return [
        entailments([pair])[0] if abs(chance - LEAST_ENTAILMENT) < _DOUBTFUL else chance
        for pair, chance in zip(pairs, chances, strict=True)
    ]


def losses(rows: list[list[str]]) -> list[float]:
    """GPT-2's mean loss a token on the one text of each row, after its start mark."""
    tokenizer, model = _load(FLUENCY, "AutoModelForCausalLM")
    tokenizer.pad_token = tokenizer.eos_token
    batch = tokenizer(
        [tokenizer.bos_token + text for (text,) in rows], padding=True, return_tensors="pt"
    )
    log_probs = model(**batch).logits[:, :-1].log_softmax(-1)
    own, real = (
        log_probs.gather(2, batch.input_ids[:, 1:, None])[..., 0],
        batch.attention_mask[:, 1:],
    )
    return (-(own * real).sum(1) / real.sum(1)).tolist()


def judge(
    pairs: Iterable[tuple[str, str]], cache: MutableMapping[str, float], dtype: str = "float32"
) -> Verdicts:
    """The verdict on each source and output."""

    def known(function: Callable[..., list[float]], rows: Iterable[tuple[str, ...]]) -> Any:
        keys = {row: json.dumps(row) for row in rows}
        new = sorted((key for key in keys.values() if key not in cache), key=len)
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            cache.update(zip(batch, function(list(map(json.loads, batch))), strict=True))
        return {row: cache[key] for row, key in keys.items()}

    pairs, entailed = list(pairs), functools.partial(entailments, dtype=dtype)
    forwards = known(entailed, (pair for pair in pairs if pair[0] != pair[1]))
    backwards = known(entailed, (p[::-1] for p, c in forwards.items() if c >= LEAST_ENTAILMENT))
    loss = known(losses, ((text,) for pair in pairs for text in pair))

    def verdict(source: str, output: str) -> dict[str, bool]:
        both = forwards.get((source, output), 0), backwards.get((output, source), 0)
        parts = {
            "meaning": source == output or min(both) >= LEAST_ENTAILMENT,
            "novelty": distance.edit_distance(source, output) >= LEAST_DISTANCE,
            "fluency": loss[output,] - loss[source,] <= MOST_LOSS_RISE,
        }
        return parts | {"usable": all(parts.values())}

    return {pair: verdict(*pair) for pair in pairs}


def summarise(records: list[Record], judged: Verdicts) -> Record:
    """Percentages: `usable`, `answered` and `three_usable` of the inputs, and the three parts of
    the answers. All but `three_usable` read an input's first answer alone."""
    firsts = [(r["source"], r["paraphrases"][0]["text"]) for r in records if r["paraphrases"]]
    verdicts = [judged[pair] for pair in firsts]

    def three(record: Record) -> bool:
        texts = [own["text"] for own in record["paraphrases"][:3]]
        differ = len(set(map(distance.plain_words, texts))) == 3
        return differ and all(judged[record["source"], text]["usable"] for text in texts)

    result: Record = {"inputs": len(records), "answered": 100 * len(firsts) / len(records)}
    result["usable"] = 100 * sum(own["usable"] for own in verdicts) / len(records)
    if firsts:
        for part in ("meaning", "novelty", "fluency"):
            result[part] = 100 * fmean(own[part] for own in verdicts)
        result["distance"] = fmean(distance.edit_distance(*pair) for pair in firsts)
    if any(len(record["paraphrases"]) > 1 for record in records):
        result["three_usable"] = 100 * fmean(map(three, records))
    return result


def measure(records: list[Record], judged: Verdicts) -> Record:
    domains = defaultdict(list)
    for record in records:
        domains[record["fields"].get("domain", "all")].append(record)
    each = {name: summarise(own, judged) for name, own in sorted(domains.items())}
    return summarise(records, judged) | {"domains": each}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--cache", help="a file that keeps the judges' numbers between runs")
    parser.add_argument("--command", default="", help="what made the answers, for the record")
    parser.add_argument(
        "--dtype",
        default="float32",
        choices=("float32", "bfloat16"),
        help="bfloat16 is twice as quick where the processor has it; close calls stay in float32",
    )
    args = parser.parse_args()
    records = list(map(json.loads, args.answers.read_text("utf-8").splitlines()))
    with shelve.open(args.cache) if args.cache else shelve.Shelf({}) as cache:
        pairs = ((r["source"], own["text"]) for r in records for own in r["paraphrases"][:3])
        print(results.stamped(measure(records, judge(pairs, cache, args.dtype)), args.command))


if __name__ == "__main__":
    main()
