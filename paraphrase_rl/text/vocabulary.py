"""Tokens to ids and back, with per-sentence ids for words that can only be copied."""

from collections import Counter
from collections.abc import Iterable, Sequence

from paraphrase_rl.text.marks import Marks
from paraphrase_rl.text.tokens import canonical

PAD, UNK, BOS, EOS, EOL = range(5)
MARKS = Marks(PAD, BOS, EOS, unknown=UNK)
RESERVED = ("<pad>", "<unk>", "<s>", "</s>", "<eol>")
CONTINUES = " "  # Starts a piece that continues a word. No token holds a space.


class Vocabulary:
    """Reserved ids, then `words`. Text that spells a reserved name is an ordinary word.

    If some of `words` continue a word, all are pieces, and text must be `split` before encoding.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self._ids = {word: i for i, word in enumerate(self.words, len(RESERVED))}
        for word, i in list(self._ids.items()):  # A detector reads canonical text.
            if (spelling := canonical(word)).strip():
                self._ids.setdefault(spelling, i)
        self._has_pieces = any(word.startswith(CONTINUES) for word in self.words)
        self._longest = max(map(len, self.words), default=1)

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

    def split(self, words: Sequence[str]) -> list[str]:
        """Each word as its longest known pieces, from the left; an unknown character is a piece."""
        if not self._has_pieces:
            return list(words)
        pieces = []
        for rest in words:
            mark = ""
            while rest:
                ends = range(min(len(rest), self._longest), 1, -1)
                end = next((end for end in ends if mark + rest[:end] in self._ids), 1)
                pieces.append(mark + rest[:end])
                mark, rest = CONTINUES, rest[end:]
        return pieces

    @staticmethod
    def join(pieces: Iterable[str]) -> list[str]:
        """The inverse of `split`."""
        words: list[str] = []
        for piece in pieces:
            start = words.pop() if words and piece.startswith(CONTINUES) else ""
            words.append(start + piece.removeprefix(CONTINUES))
        return words

    def unknown(self, source: Sequence[str]) -> list[str]:
        """The distinct unknown words of a source. The i-th has the copy id `len(self) + i`."""
        return list(dict.fromkeys(word for word in source if word not in self._ids))

    def encode(self, words: Sequence[str], copyable: Sequence[str] = ()) -> list[int]:
        copies = {word: i for i, word in enumerate(copyable, len(self))}
        return [self._ids.get(word) or copies.get(word, UNK) for word in words]

    def decode(self, ids: Iterable[int], copyable: Sequence[str] = ()) -> list[str]:
        """The whole words before the first end mark. Reserved ids never become text."""
        words = []
        size = len(self)
        for i in ids:
            if i == EOS:
                break
            if i >= size:
                words.append(copyable[i - size])
            elif i >= len(RESERVED):
                words.append(self.words[i - len(RESERVED)])
        return self.join(words)
