"""What a generator's training reports of its held-out data."""

import itertools

import numpy as np

from paraphrase_rl.generation.codec import tokenised
from paraphrase_rl.generation.corpus import Corpus
from paraphrase_rl.generation.family import Family
from paraphrase_rl.generation.host_rewards import HostRewards
from paraphrase_rl.generation.policy import Params, log_likelihoods
from paraphrase_rl.generation.search import Search, Searcher
from paraphrase_rl.metrics import overlap
from paraphrase_rl.settings import Settings
from paraphrase_rl.text import batching
from paraphrase_rl.text.surface import Source
from paraphrase_rl.training.loop import Validation

_OF_REFERENCES, _OF_SOURCES = ("bleu2", "bleu4", "rouge1", "ibleu"), ("bleu_ori1", "copy_rate")
_SHOWN = 5


def _greedy(family: Family, settings: Settings, corpus: Corpus, params: Params) -> list[Source]:
    weights = family.frozen, params
    searcher = Searcher(family.network, family.codec, weights, family.room)
    search = Search("greedy", 1, family.codec.max_length, settings.decode.block_ngram)
    found = searcher(corpus.sources, search)
    return [tokenised(own[0].text, own[0].words) if own else tokenised("", []) for own in found]


def _overlaps(corpus: Corpus, outputs: list[Source], names: tuple[str, ...]) -> Validation:
    sides = {"source": corpus.sources, "output": outputs, "reference": corpus.targets}
    sources, hypotheses, references = ([own.words for own in side] for side in sides.values())
    scores = overlap.summarise(overlap.statistics(hypotheses, references, sources))
    samples = [
        {name: " ".join(side[i].words) for name, side in sides.items()}
        for i in range(min(_SHOWN, len(outputs)))
    ]
    return {name: scores[name] for name in names}, samples


def of_pairs(family: Family, settings: Settings, corpus: Corpus, params: Params) -> Validation:
    """The loss a token, and the metrics of greedy decoding."""
    network, limit = family.network, family.codec.max_length
    batches = batching.sorted_batches(corpus.lengths, settings.train.batch_size, [limit])
    # `float` waits for each batch, so that no two hold their scratch memory at once.
    total = sum(
        float(log_likelihoods(network, (family.frozen, params), batch.source, batch.target).sum())
        for batch in itertools.starmap(corpus.batch, batches)
    )
    loss = -total / int((corpus.target_ids != network.marks.pad).sum())
    outputs = _greedy(family, settings, corpus, params)
    scores, samples = _overlaps(corpus, outputs, (*_OF_REFERENCES, *_OF_SOURCES))
    return {"loss": loss, **scores}, samples


def of_sentences(
    family: Family, settings: Settings, host: HostRewards, params: Params
) -> Validation:
    """The rewards of greedy decoding, without any KL term, and their sum."""
    corpus, codec = host.corpus, family.codec
    outputs = _greedy(family, settings, corpus, params)
    ids = codec.encode_targets(outputs, corpus.sources)
    hypotheses = batching.pad(ids, max(1, *map(len, ids)), fill=codec.marks.pad)
    rollouts = host.rollouts(np.arange(len(ids)), hypotheses)
    means = {f"reward/{name}": float(host.score(name, rollouts).mean()) for name in host.rewards}
    scores, samples = _overlaps(corpus, outputs, _OF_SOURCES)
    return {"reward": sum(means.values()), **means, **scores}, samples
