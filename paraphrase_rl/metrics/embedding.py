"""Embedding similarities: average, extrema and greedy (Sharma et al., 2017), and BERTScore."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import sacrebleu

from paraphrase_rl.metrics.overlap import Sentences

WORD_METRICS = ("emb_average", "emb_extrema", "emb_greedy")
BERT_IBLEU_BETA = 4.0

Embed = Callable[[Sequence[str]], list[np.ndarray]]  # Sentences to states [tokens, H], with marks.


def _unit(x: np.ndarray) -> np.ndarray:
    return x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-12)


def _extrema(x: np.ndarray) -> np.ndarray:
    return np.take_along_axis(x, np.abs(x).argmax(0)[None], 0)[0]


def word_similarities(
    hypotheses: Sentences, references: Sentences, vectors: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Each metric [N], in [-1, 1]. Words without a vector are left out; none left scores 0."""
    scores = np.zeros((len(hypotheses), 3))
    for i, pair in enumerate(zip(hypotheses, references, strict=True)):
        a, b = (np.array([vectors[word] for word in side if word in vectors]) for side in pair)
        if len(a) and len(b):
            cosines = _unit(a) @ _unit(b).T
            scores[i] = (
                _unit(a.mean(0)) @ _unit(b.mean(0)),
                _unit(_extrema(a)) @ _unit(_extrema(b)),
                (cosines.max(0).mean() + cosines.max(1).mean()) / 2,
            )
    return dict(zip(WORD_METRICS, scores.T, strict=True))


def bert_score(hypotheses: Sequence[np.ndarray], others: Sequence[np.ndarray]) -> np.ndarray:
    """Zhang et al.'s F1 [N], without idf or rescaling. Marks can be matched, but do not count."""
    scores = np.zeros(len(hypotheses))
    for i, (a, b) in enumerate(zip(hypotheses, others, strict=True)):
        if len(a) > 2 and len(b) > 2:
            cosines = _unit(a) @ _unit(b).T
            precision, recall = cosines.max(1)[1:-1].mean(), cosines.max(0)[1:-1].mean()
            scores[i] = 2 * precision * recall / (precision + recall)
    return scores


def bert_ibleu(
    similarity: np.ndarray, hypotheses: Sequence[str], sources: Sequence[str]
) -> np.ndarray:
    """Niu et al. (2021): the weighted harmonic mean [N] of BERTScore and 1 - BLEU, both against
    the source. A copy scores 0."""
    bleu = sacrebleu.BLEU(tokenize="none", effective_order=True)
    overlap = [bleu.sentence_score(h, [s]).score for h, s in zip(hypotheses, sources, strict=True)]
    novelty = np.maximum(1 - np.array(overlap) / 100, 0)
    weighted = np.maximum(BERT_IBLEU_BETA * novelty + similarity, 1e-12)
    return (BERT_IBLEU_BETA + 1) * similarity * novelty / weighted
