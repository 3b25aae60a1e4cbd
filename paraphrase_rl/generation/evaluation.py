"""A generator's metrics, beside the copy and look-up baselines."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.generation import scoring
from paraphrase_rl.generation.codec import tokenised
from paraphrase_rl.generation.predictor import Options, Predictor
from paraphrase_rl.generation.selection import Judge
from paraphrase_rl.metrics.evaluation import Evaluation
from paraphrase_rl.text import tokens

_log = logging.getLogger(__name__)


def look_up(training: Sequence[Pair], sources: Sequence[str]) -> list[str]:
    """Each source's commonest training target, or the source itself if it has none."""
    targets: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pair in training:
        targets[tokens.wording(pair.first)][pair.second] += 1
    found = (targets.get(tokens.wording(source)) for source in sources)
    return [
        seen.most_common(1)[0][0] if seen else s for seen, s in zip(found, sources, strict=True)
    ]


def evaluate(
    predictor: Predictor,
    pairs: Sequence[Pair],
    options: Options,
    resources: scoring.Resources,
    judge: Judge | None = None,
) -> Evaluation:
    """An input that gets no answer is scored as a copy of itself."""
    stored, texts = predictor.stored, [pair.first for pair in pairs]
    kind = tokens.choose_tokenizer("auto", (text for pair in pairs for text in pair[:2]))
    if stored.meta["tokenizer"] == "words":
        kind = "words"
    tokenize = tokens.TOKENIZERS[kind]
    originals, references = ([tokenize(pair[side]) for pair in pairs] for side in (0, 1))
    if kind == "whitespace":
        sources = [tokenised(t, w) for t, w in zip(texts, originals, strict=True)]
    else:
        sources = [predictor.read(text) for text in texts]
    answers = predictor.answer(sources, options, judge)
    outputs = originals.copy()
    for i, answer in enumerate(answers):
        for best in answer.candidates[:1]:
            outputs[i] = tokenize(best.text) if kind == "words" else best.words
    truncated = sum(answer.truncated for answer in answers)
    if truncated:
        _log.warning(
            "%d of %d sources are over %d tokens long", truncated, len(pairs), predictor.max_length
        )

    baselines = {}
    if training := stored.pairs("train"):
        baselines["lookup"] = [tokenize(text) for text in look_up(training, texts)]
    else:
        _log.warning("the lookup baseline is null: it needs a work directory with pairs")
    scores, statistics, _ = scoring.score(outputs, references, originals, resources, baselines)
    scores["baselines"].setdefault("lookup", None)
    decode = stored.config.decode
    detail = {
        "beam": f"width {decode.beam_size}, length power {decode.length_power}",
        "guarded": f"diversity {options.diversity}, {'with' if judge else 'no'} detector",
        "sample": f"seed {options.seed}",
        "greedy": "width 1",
    }
    scores["signature"] |= {
        "decode": options.decode,
        "search": f"{detail[options.decode]}, repeated {decode.block_ngram}-grams blocked",
        "tokens": f"{kind}, lower case",
    }
    scores |= {
        "answered": 100 * sum(bool(answer.candidates) for answer in answers) / len(pairs),
        "truncated": truncated,
        "sources_seen": stored.sources_seen(texts),
        "step": predictor.step,
        "model": stored.name,
    }
    examples = [
        {"source": pair.first, "output": " ".join(output), "reference": pair.second}
        for pair, output in zip(pairs, outputs, strict=True)
    ]
    return Evaluation(scores, statistics, examples)
