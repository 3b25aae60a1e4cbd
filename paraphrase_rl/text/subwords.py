"""Learns a vocabulary of word pieces. Splitting by one needs no library: see `Vocabulary.split`."""

from collections import Counter
from collections.abc import Sequence

import tokenizers

from paraphrase_rl.text.vocabulary import CONTINUES, RESERVED, Vocabulary


def learn(sentences: Sequence[Sequence[str]], size: int, min_count: int) -> Vocabulary:
    """Every character seen `min_count` times, then byte-pair merges up to `size` ids in all."""
    words = [word for sentence in sentences for word in sentence]
    # A leading space marks a word's start, since the library's own marks make its ties fall in
    # another order on every run.
    learner = tokenizers.Tokenizer(tokenizers.models.BPE())
    learner.train_from_iterator(
        (f" {word}" for word in words),
        tokenizers.trainers.BpeTrainer(
            vocab_size=size, min_frequency=min_count, show_progress=False
        ),
    )
    ranks = learner.get_vocab()
    merges = [
        piece[1:] if piece[0] == " " else CONTINUES + piece
        for piece in sorted(ranks, key=ranks.__getitem__)
        if len(piece) > 1
    ]
    characters = [
        mark + character
        for character, count in Counter("".join(words)).most_common()
        if count >= min_count
        for mark in (CONTINUES, "")
    ]
    return Vocabulary(list(dict.fromkeys(characters + merges))[: size - len(RESERVED)])
