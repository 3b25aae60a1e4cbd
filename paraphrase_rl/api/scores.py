"""`score`: the metrics of any system's output. It needs no JAX."""

import itertools
import os
from collections.abc import Iterable
from typing import Any

from paraphrase_rl.api.host import logging_untouched
from paraphrase_rl.api.inputs import sentence, several
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation import scoring
from paraphrase_rl.text import tokens


@logging_untouched()
def score(
    hypotheses: Iterable[str],
    references: Iterable[str | Iterable[str]],
    sources: Iterable[str] | None = None,
    *,
    meteor: bool = True,
    vectors: str | os.PathLike[str] = "",
    bertscore: str = "",
    tokenizer: str = "auto",
) -> dict[str, Any]:
    """What `score --json` prints. A reference is a text, or a list of texts: BLEU and METEOR then
    use them all, and each other metric the best."""
    groups = [several(own) for own in ([references] if isinstance(references, str) else references)]
    sides = {"hypotheses": several(hypotheses)}
    sides |= {} if sources is None else {"sources": several(sources)}
    if not groups or not all(groups):
        raise UserError("each hypothesis needs a reference, and there must be at least one")
    for name, texts in sides.items():
        if len(texts) != len(groups):
            raise UserError(f"there are {len(texts)} {name} for {len(groups)} references")
    if tokenizer not in ("auto", *tokens.TOKENIZERS):
        raise UserError(f"the tokenizer must be auto, words or whitespace, not '{tokenizer}'")
    streams = [[own[i % len(own)] for own in groups] for i in range(max(map(len, groups)))]
    known = [streams[0], *([sides["sources"]] if "sources" in sides else [])]
    kind = tokens.choose_tokenizer(tokenizer, itertools.chain(*zip(*known, strict=True)))

    def words(texts: Iterable[str]) -> list[list[str]]:
        return [tokens.TOKENIZERS[kind](sentence(text)) for text in texts]

    first, *others = map(words, streams)
    originals = words(sides["sources"]) if "sources" in sides else None
    resources = scoring.Resources(os.fspath(vectors), bertscore, meteor)
    scores = scoring.score(
        words(sides["hypotheses"]), first, originals, resources, {}, others
    ).scores
    scores["signature"]["tokens"] = f"{kind}, lower case"
    return scores
