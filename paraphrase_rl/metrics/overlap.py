"""Word-overlap metrics on tokens, by sacrebleu and rouge-score.

Each system's output is first reduced to statistics a sentence, so that a bootstrap can resample it.
Both libraries are slow to import, so they are imported where they are used.
"""

import importlib.metadata
from collections.abc import Sequence
from typing import Any

import numpy as np
import regex

from paraphrase_rl.text.tokens import UNSPACED, canonical, wording

Sentences = Sequence[Sequence[str]]
ROUGES = ("rouge1", "rouge2", "rougeL")
IBLEU_ALPHA = 0.8
_CHARACTER = regex.compile(rf"{UNSPACED}\p{{M}}*")


def signature() -> dict[str, Any]:
    return {
        "bleu": f"sacrebleu {importlib.metadata.version('sacrebleu')}, corpus, smooth:exp",
        "rouge": "rouge-score, mean sentence F1, no stemming",
        "ibleu": f"{IBLEU_ALPHA} BLEU-4(reference) - {1 - IBLEU_ALPHA:.1f} BLEU-4(source)",
        "copy_rate": "equal to the source but for case, punctuation and spacing",
    }


def line(words: Sequence[str]) -> str:
    """Tokens as a metric reads them. In a script without spaces, each character is a token.

    sacrebleu's `zh` tokenizer does that for Han alone, and its Japanese one needs a dictionary.
    """
    return " ".join(_CHARACTER.sub(r" \g<0> ", canonical(" ".join(words))).split())


class _Split:
    """rouge-score's own tokenizer drops every character outside ASCII."""

    def tokenize(self, text: str) -> list[str]:
        return text.split()


def _bleu_counts(hypotheses: Sequence[str], *references: Sequence[str]) -> np.ndarray:
    """[N, 10]: both lengths, then matching and total 1- to 4-grams."""
    import sacrebleu

    metric = sacrebleu.BLEU(tokenize="none", effective_order=True)
    scores = (metric.sentence_score(h, r) for h, *r in zip(hypotheses, *references, strict=True))
    return np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores])


def _bleu(counts: np.ndarray, order: int) -> float:
    import sacrebleu

    length, reference_length, *grams = counts.sum(0).tolist()
    return sacrebleu.BLEU.compute_bleu(
        grams[:order], grams[4 : 4 + order], length, reference_length, "exp", max_ngram_order=order
    ).score


def statistics(
    hypotheses: Sentences,
    references: Sentences,
    sources: Sentences | None = None,
    others: Sequence[Sentences] = (),
) -> dict[str, np.ndarray]:
    """Arrays with one row a sentence, from which `summarise` gives the metrics. Each of
    `others` has a further reference for every hypothesis."""
    from rouge_score import rouge_scorer

    hyps, *refs = ([line(words) for words in side] for side in (hypotheses, references, *others))
    scorer = rouge_scorer.RougeScorer(list(ROUGES), tokenizer=_Split())
    scores = [scorer.score_multi(own, hyp) for hyp, *own in zip(hyps, *refs, strict=True)]
    stats = {name: np.array([float(score[name].fmeasure) for score in scores]) for name in ROUGES}
    stats["reference_counts"] = _bleu_counts(hyps, *refs)
    if sources is not None:
        srcs = [line(words) for words in sources]
        stats["source_counts"] = _bleu_counts(hyps, srcs)
        copies = [wording(h) == wording(s) for h, s in zip(hyps, srcs, strict=True)]
        stats["copy_rate"] = np.array(copies)
    return stats


def summarise(stats: dict[str, np.ndarray]) -> dict[str, float]:
    scores = {f"bleu{n}": _bleu(stats["reference_counts"], n) for n in (2, 4)}
    scores |= {
        name: 100 * float(values.mean()) for name, values in stats.items() if values.ndim == 1
    }
    if "source_counts" in stats:
        scores |= {f"bleu_ori{n}": _bleu(stats["source_counts"], n) for n in (1, 4)}
        scores["ibleu"] = IBLEU_ALPHA * scores["bleu4"] - (1 - IBLEU_ALPHA) * scores["bleu_ori4"]
    return scores
