"""Starts a generator's word vectors from those of a pretrained encoder."""

from typing import Any

import numpy as np

from paraphrase_rl.pretrained import encoders, hub
from paraphrase_rl.text.vocabulary import RESERVED, Vocabulary


def _components(name: str, vocabulary: Vocabulary) -> np.ndarray:
    """The whitened principal components [words, D] of each word's mean piece vector."""
    encoder = encoders.load(name, layers=1)
    tokenizer = hub.load_tokenizer(encoder.tokenizer)
    # RoBERTa marks a word's start with a space, where our subwords mark a continuation with one.
    words = [word[1:] if word.startswith(" ") else f" {word}" for word in vocabulary.words]
    pieces = tokenizer.encode_batch(words, add_special_tokens=False)
    table = np.array([encoder.words[own.ids].sum(0) / max(len(own), 1) for own in pieces])
    return np.linalg.svd(table - table.mean(0), full_matrices=False).U


def _overwrite(table: Any, components: np.ndarray) -> np.ndarray:
    """`table` [V, D] at its own scale. Reserved ids and any columns left over stay random."""
    table = np.array(table)
    part = components[:, : table.shape[1]]
    table[len(RESERVED) :, : part.shape[1]] = part * table.std() / max(part.std(), 1e-9)
    return table


def initialise(params: Any, name: str, vocabulary: Vocabulary) -> Any:
    """`params` with both the input table and the last layer taken from the encoder `name`."""
    components, last = _components(name, vocabulary), params["projection"]
    return {
        **params,
        "embedding": _overwrite(params["embedding"], components),
        "projection": {**last, "kernel": _overwrite(last["kernel"].T, components).T.copy()},
    }
