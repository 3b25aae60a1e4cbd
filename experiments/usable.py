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
from collections.abc import Callable, MutableMapping
from pathlib import Path
from statistics import fmean
from typing import Any

from paraphrase_rl.text import distance

MEANING, FLUENCY = "facebook/bart-large-mnli", "openai-community/gpt2"
LEAST_ENTAILMENT, LEAST_DISTANCE, MOST_LOSS_RISE = 0.5, 0.25, 1.0

Record = dict[str, Any]
Verdict = dict[str, bool]


@functools.cache
def _load(name: str, kind: str) -> tuple[Any, Any]:
    import transformers

    model = getattr(transformers, kind).from_pretrained(name).eval().requires_grad_(False)
    return transformers.AutoTokenizer.from_pretrained(name), model


def entailment(premise: str, hypothesis: str) -> float:
    tokenizer, model = _load(MEANING, "AutoModelForSequenceClassification")
    logits = model(**tokenizer(premise, hypothesis, return_tensors="pt")).logits[0]
    return float(logits.softmax(0)[model.config.label2id["entailment"]])


def loss(text: str) -> float:
    """GPT-2's mean loss a token, after its start mark."""
    tokenizer, model = _load(FLUENCY, "AutoModelForCausalLM")
    ids = tokenizer(tokenizer.bos_token + text, return_tensors="pt").input_ids
    return float(model(ids, labels=ids).loss)


def _remembered(function: Callable[..., float], cache: MutableMapping[str, float]) -> Any:
    def call(*texts: str) -> float:
        if (key := json.dumps(texts)) not in cache:
            cache[key] = function(*texts)
        return cache[key]

    return call


def judge(cache: MutableMapping[str, float]) -> Callable[[str, str], Verdict]:
    follows, surprise = _remembered(entailment, cache), _remembered(loss, cache)

    def verdict(source: str, output: str) -> Verdict:
        both = ((source, output), (output, source))
        parts = {
            "meaning": source == output or all(follows(*p) >= LEAST_ENTAILMENT for p in both),
            "novelty": distance.edit_distance(source, output) >= LEAST_DISTANCE,
            "fluency": surprise(output) - surprise(source) <= MOST_LOSS_RISE,
        }
        return parts | {"usable": all(parts.values())}

    return verdict


def summarise(records: list[Record], verdict: Callable[[str, str], Verdict]) -> Record:
    """Percentages: `usable`, `answered` and `three_usable` of the inputs, and the three parts of
    the answers. All but `three_usable` read an input's first answer alone."""
    firsts = [(r["source"], r["paraphrases"][0]["text"]) for r in records if r["paraphrases"]]
    verdicts = [verdict(*pair) for pair in firsts]

    def three(record: Record) -> bool:
        texts = [own["text"] for own in record["paraphrases"][:3]]
        differ = len(set(map(distance.plain_words, texts))) == 3
        return differ and all(verdict(record["source"], text)["usable"] for text in texts)

    result: Record = {"inputs": len(records), "answered": 100 * len(firsts) / len(records)}
    result["usable"] = 100 * sum(own["usable"] for own in verdicts) / len(records)
    if firsts:
        for part in ("meaning", "novelty", "fluency"):
            result[part] = 100 * fmean(own[part] for own in verdicts)
        result["distance"] = fmean(distance.edit_distance(*pair) for pair in firsts)
    if any(len(record["paraphrases"]) > 1 for record in records):
        result["three_usable"] = 100 * fmean(map(three, records))
    return result


def measure(records: list[Record], verdict: Callable[[str, str], Verdict]) -> Record:
    domains = defaultdict(list)
    for record in records:
        domains[record["fields"].get("domain", "all")].append(record)
    each = {name: summarise(own, verdict) for name, own in sorted(domains.items())}
    return summarise(records, verdict) | {"domains": each}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--cache", help="a file that keeps the judges' numbers between runs")
    args = parser.parse_args()
    records = list(map(json.loads, args.answers.read_text("utf-8").splitlines()))
    with shelve.open(args.cache) if args.cache else shelve.Shelf({}) as cache:
        print(json.dumps(measure(records, judge(cache))))


if __name__ == "__main__":
    main()
