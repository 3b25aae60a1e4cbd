"""Tokens to ids and back, with per-sentence ids for words that can only be copied."""

from collections import Counter
from collections.abc import Iterable, Sequence

PAD, UNK, BOS, EOS, EOL = range(5)
RESERVED = ("<pad>", "<unk>", "<s>", "</s>", "<eol>")


class Vocabulary:
    """Reserved ids, then `words`. Text that spells a reserved name is an ordinary word."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self._ids = {word: i for i, word in enumerate(self.words, len(RESERVED))}

    @classmethod
    def build(
        cls, sentences: Iterable[Sequence[str]], size: int, min_count: int = 1
    ) -> "Vocabulary":
        """The commonest words, ties in alphabetical order; `size` includes the reserved ids."""
        counts = Counter(word for sentence in sentences for word in sentence)
        ranked = sorted(counts, key=lambda word: (-counts[word], word))
        return cls(word for word in ranked[: size - len(RESERVED)] if counts[word] >= min_count)

    def __len__(self) -> int:
        return len(RESERVED) + len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    def unknown(self, source: Sequence[str]) -> list[str]:
        """The distinct unknown words of a source. The i-th has the copy id `len(self) + i`."""
        return list(dict.fromkeys(word for word in source if word not in self._ids))

    def encode(self, words: Sequence[str], copyable: Sequence[str] = ()) -> list[int]:
        copies = {word: i for i, word in enumerate(copyable, len(self))}
        return [self._ids.get(word) or copies.get(word, UNK) for word in words]

    def decode(self, ids: Iterable[int], copyable: Sequence[str] = ()) -> list[str]:
        """The words before the first end mark. Reserved ids never become text."""
        words = []
        size = len(self)
        for i in ids:
            if i == EOS:
                break
            if i >= size:
                words.append(copyable[i - size])
            elif i >= len(RESERVED):
                words.append(self.words[i - len(RESERVED)])
        return words
