"""What a reward is, and those that need no model: Liu et al.'s (section 3.1), novelty and KL.

A reward is one function from `Rollouts` to an array [N], in which higher is better.
"""

import dataclasses
import re
from collections.abc import Callable

import numpy as np

from paraphrase_rl.text import distance
from paraphrase_rl.text.vocabulary import PAD, UNK


@dataclasses.dataclass(frozen=True)
class Rollouts:
    """N generated sentences beside their sources and references.

    The arrays [N, length] hold ids of words, with 0 for padding and no end mark. A source's
    unknown words have ids of their own; any other unknown word is 1.
    """

    hypotheses: np.ndarray
    sources: np.ndarray
    references: np.ndarray
    vectors: np.ndarray  # [V, D] frozen unit word vectors; zero where a word has none.
    texts: Callable[[], list[tuple[str, str, str]]]  # (hypothesis, source, reference), tokenised.
    # The same three as a user reads them, with case and punctuation. Plain sentences have the
    # reference "".
    natural: Callable[[], list[tuple[str, str, str]]] = list
    # [N] log p(hypothesis) under the model in training, less that under the model RL began with.
    log_ratio: np.ndarray | None = None


@dataclasses.dataclass(frozen=True)
class Reward:
    score: Callable[[Rollouts], np.ndarray]
    best: float = 1.0  # GradNorm measures progress as the distance from this value.

    def __call__(self, rollouts: Rollouts) -> np.ndarray:
        return np.asarray(self.score(rollouts))


def _ngram_matches(a: np.ndarray, b: np.ndarray, n: int) -> np.ndarray:
    """Whether a's n-gram i is b's n-gram j, [N, I, J]. Unknown words match nothing."""
    same = (a[:, :, None] == b[:, None, :]) & (a > UNK)[:, :, None]
    for _ in range(n - 1):
        same = same[:, :-1, :-1] & same[:, 1:, 1:]
    return same


def rouge(
    hypotheses: np.ndarray, others: np.ndarray, n: int = 1, recall: bool = False
) -> np.ndarray:
    """ROUGE-n F1 or recall [N] of padded ids [N, T] against [N, U]."""
    available = _ngram_matches(hypotheses, others, n).sum(2)
    earlier = np.tril(_ngram_matches(hypotheses, hypotheses, n), -1).sum(2)
    overlap = (earlier < available).sum(1)  # The k-th use of an n-gram needs k in the other.
    own, other = (np.maximum((ids != PAD).sum(1) - n + 1, 0) for ids in (hypotheses, others))
    return overlap / np.maximum(other if recall else (own + other) / 2, 0.5)


def greedy_matching(a: np.ndarray, b: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Eq. 11's GM [N] of padded ids. A word without a vector matches itself only."""
    first, second = (vectors[np.where(ids < len(vectors), ids, PAD)] for ids in (a, b))
    cosines = np.where(_ngram_matches(a, b, 1), 1.0, first @ second.transpose(0, 2, 1))
    real = (a != PAD)[:, :, None] & (b != PAD)[:, None, :]
    cosines = np.where(real, cosines, -1.0)

    def mean_best(axis: int) -> np.ndarray:
        words = real.any(axis)
        return (cosines.max(axis) * words).sum(1) / np.maximum(words.sum(1), 1)

    return (mean_best(1) + mean_best(2)) / 2


def rouge_ref(rollouts: Rollouts, recall: bool = False) -> np.ndarray:
    """Eq. 9: ROUGE-1 against the reference."""
    return rouge(rollouts.hypotheses, rollouts.references, recall=recall)


def rouge_ori(rollouts: Rollouts, recall: bool = False) -> np.ndarray:
    """Eq. 10: minus ROUGE-1 against the input."""
    return -rouge(rollouts.hypotheses, rollouts.sources, recall=recall)


def sem_ori(rollouts: Rollouts) -> np.ndarray:
    """Eq. 12: greedy matching against the input."""
    return greedy_matching(rollouts.hypotheses, rollouts.sources, rollouts.vectors)


def ngram_ref(rollouts: Rollouts) -> np.ndarray:
    """The mean of ROUGE-1 to ROUGE-3 against the reference, which rewards word order too."""
    return np.mean([rouge(rollouts.hypotheses, rollouts.references, n) for n in (1, 2, 3)], 0)


def ngram_ori(rollouts: Rollouts) -> np.ndarray:
    """Minus ROUGE-4 against the input: it charges for copied phrases, not for kept words."""
    return -rouge(rollouts.hypotheses, rollouts.sources, 4)


def novelty(rollouts: Rollouts, enough: float) -> np.ndarray:
    """The share of the input that is reworded, up to `enough`: scrambling earns nothing more."""
    shares = [distance.rewording(source, output) for output, source, _ in rollouts.natural()]
    return np.minimum(np.array(shares) / enough, 1.0)


def kl(rollouts: Rollouts) -> np.ndarray:
    """In expectation, minus the KL divergence in nats from the model that RL began with."""
    return np.zeros(len(rollouts.hypotheses)) if rollouts.log_ratio is None else -rollouts.log_ratio


def terms(name: str) -> list[tuple[float, str]]:
    """The weights and names in a sum such as `ngram_ref+0.2*ngram_ori`, which is one objective."""
    first, *rest = re.split(r"\+(\d*\.?\d+)\*", name)
    return [(1.0, first), *zip(map(float, rest[::2]), rest[1::2], strict=True)]
