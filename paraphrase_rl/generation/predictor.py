"""A trained generator: tokens or raw sentences to ranked paraphrases."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from paraphrase_rl.errors import UserError
from paraphrase_rl.generation import families, guarded, guards, selection
from paraphrase_rl.generation.codec import tokenised
from paraphrase_rl.generation.policy import Network, teach
from paraphrase_rl.generation.search import Search, Searcher
from paraphrase_rl.generation.selection import Answer, Judge
from paraphrase_rl.judges import language
from paraphrase_rl.storage import store
from paraphrase_rl.text import batching, markup, tokens
from paraphrase_rl.text.protection import Protected
from paraphrase_rl.text.surface import Source
from paraphrase_rl.training import devices

DECODERS = ("beam", "greedy", "sample", "guarded")
MOST_PARAPHRASES = 50


@dataclasses.dataclass(frozen=True)
class Options:
    decode: str = "guarded"
    n: int = 1
    diversity: float = 0.5
    keep: tuple[str, ...] = ()
    seed: int = 0
    protect: tuple[str, ...] = ()  # Regular expressions.

    def __post_init__(self) -> None:
        markup.patterns(self.protect)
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


@functools.partial(jax.jit, static_argnums=0)
def _attend(
    network: Network, weights: tuple[Any, Any], source: jax.Array, target: jax.Array
) -> Any:
    policy = network.read(*weights, source)
    readout = teach(policy, target)
    return readout.log_attention[0], policy.distribution(readout).copying[0]


class Predictor:
    def __init__(
        self, stored: store.Stored, step: store.Step = None, precision: str | None = None
    ) -> None:
        """Unless `precision` says otherwise, guarded decoding uses the model's own, and the other
        decoders, which researchers compare, float32."""
        self.guarded_precision = devices.precision(precision, stored.config.precision)
        self._raw_precision = precision or "float32"
        params, self.step = stored.params(step)
        self.stored, self.family = stored, families.get(stored.config.family).restore(stored)
        self.codec, self.recipe = self.family.codec, self.family.recipe
        self.max_length, self.read = self.codec.max_length, self.codec.read
        self._weights = jax.device_put(self.family.for_prediction(params))
        self._searchers: dict[str, Searcher] = {}

    def searcher(self, precision: str) -> Searcher:
        if precision not in self._searchers:
            family, weights = self.family, self.family.narrowed(self._weights, precision)
            self._searchers[precision] = Searcher(family.network, self.codec, weights, family.room)
        return self._searchers[precision]

    def _length(self, source: Source) -> int:
        return len(self.codec.encode([source])[0])

    def _too_long(self, source: Source) -> bool:
        return self._length(source) > self.max_length

    def search(self, method: str, width: int, sibling_penalty: float = 0.0) -> Search:
        decode = self.stored.config.decode
        return Search(
            method, width, self.max_length, decode.block_ngram, decode.length_power, sibling_penalty
        )

    def _raw(
        self, sources: Sequence[Source], options: Options, marked: Sequence[Protected | None]
    ) -> list[Answer]:
        widths = {"beam": max(self.stored.config.decode.beam_size, options.n), "greedy": 1}
        how = self.search(options.decode, widths.get(options.decode, options.n))
        answers, beams = [], self.searcher(self._raw_precision)(sources, how, options.seed)
        for source, found, spans in zip(sources, beams, marked, strict=True):
            if options.decode == "sample":
                found.sort(key=lambda candidate: -candidate.score)
            elif options.decode == "beam":  # The score that it ranks by.
                power = 1 - how.length_power
                found = [own._replace(score=own.score * own.length**power) for own in found]
            reason = "every output lost a protected word" if found else "the model gave no output"
            if spans and spans.phrases:
                found = [own for own in found if spans.restore(own.text) is not None]
            best = selection.distinct(found)[: options.n]
            answers.append(Answer(best, None if best else reason, self._too_long(source)))
        return answers

    def attention(self, text: str) -> dict[str, Any]:
        """The beam's best output, with attention `weights` [T, S] and P of `copying` [T]."""
        source, codec, limit = self.read(text), self.codec, self.max_length
        found = self._raw([source], Options("beam"), [None])[0].candidates
        target = tokenised(found[0].text, found[0].words) if found else tokenised("", [])
        read, written = (
            codec.encode([source])[0][:limit],
            codec.encode_targets([target], [source])[0][:limit],
        )
        ids = (batching.pad([own], limit, fill=codec.marks.pad) for own in (read, written))
        log_attention, copying = jax.device_get(_attend(self.family.network, self._weights, *ids))
        return {
            "source": codec.pieces(read, source),
            "output": codec.pieces(written, source),
            "weights": np.exp(log_attention[: len(written), : len(read)]).tolist(),
            "copying": copying[: len(written)].tolist(),
        }

    def _declined(self, source: Source, guarding: bool) -> Answer | None:
        if not any(map(tokens.is_word, source.words)):
            return Answer([], "the input has no words")
        if (guarding or not self.family.answers_beginnings) and self._too_long(source):
            reason = f"the input is over {self.max_length} tokens, the most this model reads"
            return Answer([], reason, truncated=True)
        if guarding and not self.codec.understands(source):
            return Answer([], "the model knows none of the input's words")
        known = self.stored.config.decode.language
        if guarding and known and (other := language.foreign(source.text, known)):
            reason = (
                f"the input seems to be in the language '{other}', and this model knows '{known}'"
            )
            return Answer([], reason)
        return None

    def _guard(self, source: Source, options: Options, spans: Protected | None) -> guards.Guard:
        phrases = (*options.keep, *(spans.phrases if spans else ()))
        keep = [self.read(tokens.normalize(phrase)).words for phrase in phrases]
        guard = guards.Guard.build(source, keep, self.codec, self.codec.known_names)
        return dataclasses.replace(guard, restore=spans.restore) if spans else guard

    def answer(
        self,
        sources: Sequence[Source],
        options: Options,
        judge: Judge | None = None,
        marked: Sequence[Protected | None] = (),
    ) -> list[Answer]:
        """One answer a source, in order. Each candidate can take back the spans in `marked`."""
        declined = (self._declined(source, options.decode == "guarded") for source in sources)
        answers = {i: answer for i, answer in enumerate(declined) if answer}
        rows = [i for i in range(len(sources)) if i not in answers]
        marked = marked or [None] * len(sources)
        if options.decode != "guarded":
            found = self._raw([sources[i] for i in rows], options, [marked[i] for i in rows])
            answers |= zip(rows, found, strict=True)
        else:
            checks = [self._guard(sources[i], options, marked[i]) for i in rows]
            how = self.search("beam", self.recipe.width, self.recipe.sibling_penalty)
            ranker = selection.Ranker(
                self.recipe, options.diversity, self.codec, self.family.phrases
            )
            decode = guarded.Decoder(self.searcher(self.guarded_precision), how, ranker, judge)
            answers |= zip(rows, decode(checks, options.n), strict=True)
        return [answers[i] for i in range(len(sources))]

    def paraphrase(
        self, texts: Sequence[str], options: Options, judge: Judge | None = None
    ) -> list[Answer]:
        """Answers for a user's texts, whose markup the model never sees."""
        marked = [Protected(text, options.keep, options.protect) for text in texts]
        answers = self.answer([self.read(spans.plain) for spans in marked], options, judge, marked)

        def restored(answer: Answer, spans: Protected) -> Answer:
            return answer._replace(
                candidates=[
                    own._replace(text=spans.restore(own.text) or own.text)
                    for own in answer.candidates
                ],
                rejected=[(spans.restore(text) or text, why) for text, why in answer.rejected],
            )

        return list(map(restored, answers, marked))
