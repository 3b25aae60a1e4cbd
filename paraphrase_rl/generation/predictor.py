"""A trained generator: tokens or raw sentences to ranked paraphrases."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from paraphrase_rl import files
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation import guards, search, selection
from paraphrase_rl.generation.policy import Policy, build_model
from paraphrase_rl.generation.search import Candidate, Constraints, Search
from paraphrase_rl.generation.selection import Judge
from paraphrase_rl.storage import store
from paraphrase_rl.text import batching, tokens
from paraphrase_rl.text.surface import Source
from paraphrase_rl.text.vocabulary import RESERVED, Vocabulary

DECODERS = ("beam", "greedy", "sample", "guarded")
MOST_PARAPHRASES = 50


@dataclasses.dataclass(frozen=True)
class Options:
    decode: str = "guarded"
    n: int = 1
    diversity: float = 0.5
    keep: tuple[str, ...] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        if self.decode not in DECODERS:
            raise UserError(f"decode must be one of {', '.join(DECODERS)}, not '{self.decode}'")
        if not 1 <= self.n <= MOST_PARAPHRASES:
            raise UserError(f"n must be between 1 and {MOST_PARAPHRASES}, not {self.n}")
        if not 0 <= self.diversity <= 1:
            raise UserError(f"diversity must be between 0 and 1, not {self.diversity}")
        if not 0 <= self.seed < 2**32:
            raise UserError(f"the seed must be at least 0 and below 2^32, not {self.seed}")
        if self.decode != "guarded" and (self.keep or self.diversity != Options.diversity):
            raise UserError(f"keep and diversity apply to guarded decoding, not to {self.decode}")


class Answer(NamedTuple):
    candidates: list[Candidate]
    reason: str | None = None
    truncated: bool = False


@functools.partial(jax.jit, static_argnums=0)
def _force(model: Any, params: Any, source: jax.Array, target: jax.Array) -> Any:
    return Policy.read(model, params, source).predict(target)


class Predictor:
    def __init__(self, stored: store.Stored, step: store.Step = None) -> None:
        self.stored, self.max_length = stored, stored.config.text.max_length
        self.vocabulary = Vocabulary(files.read_json(stored.path / store.VOCAB))
        self.model = build_model(stored.config, len(self.vocabulary))
        params, self.step = stored.params(step)
        self.params = jax.device_put(params)
        self.recipe = selection.Recipe()
        known = stored.path / store.PHRASES
        self._phrases = np.array(store.read_array(known)) if known.is_file() else None
        self.casing: dict[str, str] = stored.meta.get("casing", {})
        loaded = [guards.is_loaded(word, self.casing) for word in self.vocabulary.words]
        self._loaded = np.array([False] * len(RESERVED) + loaded)

    def read(self, text: str) -> Source:
        return Source.read(text, self.vocabulary, self.stored.meta["bare_endings"])

    def _too_long(self, source: Source) -> bool:
        return len(self.vocabulary.split(source.words)) > self.max_length

    def _foreign(self, source: Source) -> bool:
        pieces = self.vocabulary.split(source.words)
        return not any(piece in self.vocabulary and tokens.is_word(piece) for piece in pieces)

    def search(self, method: str, width: int, sibling_penalty: float = 0.0) -> Search:
        decode = self.stored.config.decode
        return Search(
            method, width, self.max_length, decode.block_ngram, decode.length_power, sibling_penalty
        )

    def _decode(
        self,
        sources: Sequence[Source],
        how: Search,
        seed: int,
        constraints: Constraints | None = None,
    ) -> list[list[Candidate]]:
        words = [source.words for source in sources]
        return search.decode(
            self.model, self.params, self.vocabulary, words, how, seed, constraints
        )

    def _raw(self, sources: Sequence[Source], options: Options) -> list[Answer]:
        widths = {"beam": max(self.stored.config.decode.beam_size, options.n), "greedy": 1}
        how = self.search(options.decode, widths.get(options.decode, options.n))
        answers = []
        for source, found in zip(sources, self._decode(sources, how, options.seed), strict=True):
            if options.decode == "sample":
                found.sort(key=lambda candidate: -candidate.score)
            reason = None if found else "the model gave no output"
            answers.append(
                Answer(selection.distinct(found)[: options.n], reason, self._too_long(source))
            )
        return answers

    def attention(self, text: str) -> dict[str, Any]:
        """The beam's best output, with attention `weights` [T, S] and 1 - p_gen, `copying` [T]."""
        source = self.read(text)
        words = self.vocabulary.split(source.words)[: self.max_length]
        found = self._raw([source], Options("beam"))[0].candidates
        output = self.vocabulary.split(found[0].words)[: self.max_length] if found else []
        copyable = self.vocabulary.unknown(words)
        ids = (
            batching.pad([self.vocabulary.encode(w, copyable)], self.max_length)
            for w in (words, output)
        )
        mixture = jax.device_get(_force(self.model, self.params, *ids))
        return {
            "source": words,
            "output": output,
            "weights": np.exp(mixture.log_attention[0, : len(output), : len(words)]).tolist(),
            "copying": jax.nn.sigmoid(-mixture.gate[0, : len(output)]).tolist(),
        }

    def _guarded(
        self, checks: Sequence[guards.Guard], options: Options, judge: Judge | None, width: int
    ) -> list[Answer]:
        sources = [check.source for check in checks]
        constraints = Constraints([check.required for check in checks], self._loaded)
        how = self.search("beam", width, self.recipe.sibling_penalty)
        ranker = selection.Ranker(self.recipe, options.diversity, self.vocabulary, self._phrases)
        pools = [
            selection.Pool(check, beam, ranker)
            for check, beam in zip(checks, self._decode(sources, how, 0, constraints), strict=True)
        ]
        selection.judge_best(pools, options.n, judge, self.casing, self.recipe.detector)
        return [Answer(pool.passed[: options.n], pool.reason) for pool in pools]

    def answer(
        self, sources: Sequence[Source], options: Options, judge: Judge | None = None
    ) -> list[Answer]:
        """One answer a source, in order."""
        answers: dict[int, Answer] = {}
        for i, source in enumerate(sources):
            if not any(map(tokens.is_word, source.words)):
                answers[i] = Answer([], "the input has no words")
            elif options.decode == "guarded" and self._too_long(source):
                reason = f"the input is over {self.max_length} tokens, the most this model reads"
                answers[i] = Answer([], reason, truncated=True)
            elif options.decode == "guarded" and self._foreign(source):
                answers[i] = Answer([], "the model knows none of the input's words")
        rows = [i for i in range(len(sources)) if i not in answers]
        if options.decode != "guarded":
            answers |= zip(rows, self._raw([sources[i] for i in rows], options), strict=True)
        else:
            keep = [self.read(tokens.normalize(phrase)).words for phrase in options.keep]
            checks = {
                i: guards.Guard.build(sources[i], keep, self.vocabulary, self.casing) for i in rows
            }
            narrow, wide = self.recipe.width, self.recipe.retry_width
            for width in (narrow, wide) if 2 * options.n <= narrow else (wide,):
                found = (
                    self._guarded([checks[i] for i in rows], options, judge, width) if rows else []
                )
                answers |= zip(rows, found, strict=True)
                rows = [i for i in rows if not answers[i].candidates]
        return [answers[i] for i in range(len(sources))]
