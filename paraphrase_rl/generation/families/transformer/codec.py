"""A pretrained model's own tokenizer, on cased text inside a prompt."""

import functools
import itertools
from collections.abc import Container, Sequence

from paraphrase_rl.generation.codec import Codec, Output
from paraphrase_rl.generation.guards import english
from paraphrase_rl.pretrained import hub
from paraphrase_rl.text import style, tokens
from paraphrase_rl.text.marks import Marks
from paraphrase_rl.text.surface import Source

_PIECES_OF_A_RARE_WORD = 3
_WORD_STARTS = "Ġ▁"  # How BART and T5 write a space.


class PieceCodec(Codec):
    def __init__(
        self, tokenizer: str, prompt: str, marks: Marks, max_length: int, tokenize: tokens.Tokenizer
    ) -> None:
        super().__init__(marks, max_length, tokenize)
        self._tokenizer, self._prompt = hub.load_tokenizer(tokenizer), prompt
        self.word_ids = functools.lru_cache(20_000)(
            lambda word: self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
        )

    def _ids(self, texts: list[str]) -> list[list[int]]:
        """With the tokenizer's marks around them, and none that the text itself spells."""
        marks = self.marks.pad, self.marks.end
        return [
            [
                i
                for i, added in zip(own.ids, own.special_tokens_mask, strict=True)
                if added or i not in marks
            ]
            for own in self._tokenizer.encode_batch(texts)
        ]

    def encode(self, sources: Sequence[Source]) -> list[list[int]]:
        return self._ids([self._prompt.replace("{}", source.text) for source in sources])

    def encode_targets(
        self, targets: Sequence[Source], sources: Sequence[Source]
    ) -> list[list[int]]:
        first = [self.marks.first] if self.marks.first is not None else []
        rows = self._ids([target.text for target in targets])
        return [first + [i for i in row if i not in (self.marks.end, *first)] for row in rows]

    def decode(self, ids: Sequence[int], source: Source) -> Output:
        text = tokens.normalize(self._tokenizer.decode(list(ids), skip_special_tokens=True))
        return Output(self.tokenize(text), text)

    def pieces(self, ids: Sequence[int], source: Source) -> list[str]:
        return [self._tokenizer.decode([i], skip_special_tokens=False).strip() for i in ids]

    def replaceable(self, source: Source, required: Container[str]) -> list[bool]:
        pieces = (self._tokenizer.id_to_token(i) or "?" for i in self.encode([source])[0])
        starts = [piece[1:] if piece[0] in _WORD_STARTS else "" for piece in pieces]
        free = [word for word in source.typed if word.islower() and word not in required]
        return [
            own.isalpha()
            and any(word.startswith(own) for word in free)
            and english.ARTICLES.isdisjoint((before.lower(), own))  # Or it would pay to drop them.
            for before, own in itertools.pairwise(["", *starts])
        ]

    def polish(self, text: str, source: Source) -> str:
        return style.imitate(source.text, text)

    def __contains__(self, word: object) -> bool:
        return len(self.word_ids(word)) < _PIECES_OF_A_RARE_WORD

    def rank(self, word: str) -> int:
        """Both architectures number their pieces roughly by frequency."""
        return max(self.word_ids(word), default=1) or 1
