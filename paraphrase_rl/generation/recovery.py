"""How readily a model gets back from a paraphrase to its source. What was dropped or changed is
hard to guess, so this sees faults that a judge of entailment passes."""

from collections.abc import Sequence

import jax
import numpy as np

from paraphrase_rl.generation.policy import log_likelihoods
from paraphrase_rl.generation.search import Searcher
from paraphrase_rl.text import batching

_EDGES = (16, 26, 44)


def recovery(searcher: Searcher, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
    """For each source and paraphrase, the source's mean log-probability [N] a token."""
    codec, limit = searcher.codec, searcher.codec.max_length
    sources, paraphrases = ([codec.read(pair[side]) for pair in pairs] for side in (0, 1))
    sides = codec.encode(paraphrases), codec.encode_targets(sources, paraphrases)
    given, wanted = (
        batching.pad([own[:limit] for own in side], limit, fill=codec.marks.pad) for side in sides
    )
    lengths = ((given != codec.marks.pad) | (wanted != codec.marks.pad)).sum(1)
    size, scores = 4 if jax.default_backend() == "cpu" else 64, np.zeros(len(pairs))
    edges = batching.bucket_edges(_EDGES, limit)
    for rows, length in batching.separate_batches(lengths, (size, size), edges):
        filled = np.where(rows < 0, rows[0], rows)
        batch = given[filled, :length], wanted[filled, :length]
        scores[filled] = log_likelihoods(searcher.network, searcher.weights, *batch)
    return scores / (wanted != codec.marks.pad).sum(1)
