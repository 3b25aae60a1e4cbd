"""Every metric of generated text, for several systems on the same references."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from paraphrase_rl.data_prep.vectors import read_vectors
from paraphrase_rl.metrics import embedding, meteor, overlap
from paraphrase_rl.metrics.evaluation import Evaluation
from paraphrase_rl.metrics.overlap import Sentences

_log = logging.getLogger(__name__)
_SOURCE_METRICS = ("bleu_ori1", "bleu_ori4", "ibleu", "copy_rate")
METRICS = ("bleu2", "bleu4", *overlap.ROUGES, "meteor", *embedding.WORD_METRICS, *_SOURCE_METRICS)

Statistics = dict[str, dict[str, np.ndarray]]  # By system, then by name.


@dataclasses.dataclass(frozen=True)
class Resources:
    """What the optional metrics need."""

    vectors: str | None = ""  # A GloVe or word2vec file, for Emb A/E/G. None: they are not wanted.
    bert: str = ""  # An encoder, for BERTScore and BERT-iBLEU.
    meteor: bool = True


def _add_word_metrics(
    stats: Statistics, systems: Mapping[str, Sentences], references: Sequence[Sentences], path: str
) -> str | None:
    if not path:
        _log.warning("emb_* are null: they need --vectors, a GloVe or word2vec file")
        return None
    sides = (*references, *systems.values())
    vectors = read_vectors(path, {word for side in sides for words in side for word in words})
    for name, outputs in systems.items():
        each = [embedding.word_similarities(outputs, own, vectors) for own in references]
        stats[name] |= {metric: np.max([own[metric] for own in each], 0) for metric in each[0]}
    return f"{Path(path).name}, words without a vector left out"


def _add_bert_metrics(
    stats: Statistics,
    systems: Mapping[str, Sentences],
    references: Sequence[Sentences],
    sources: Sentences | None,
    model: str,
) -> str:
    from paraphrase_rl.judges import (
        similarity as judge,
    )  # `score` needs no JAX without this option.

    embed, layer = judge.token_states(model)
    srcs, *refs = ([" ".join(words) for words in side or ()] for side in (sources, *references))
    reference_states, source_states = list(map(embed, refs)), srcs and embed(srcs)
    for name, outputs in systems.items():
        texts = [" ".join(words) for words in outputs]
        states = source_states if source_states and texts == srcs else embed(texts)
        each = [embedding.bert_score(states, own) for own in reference_states]
        stats[name]["bertscore"] = np.max(each, 0)
        if source_states:
            similarity = embedding.bert_score(states, source_states)
            stats[name]["bert_ibleu"] = embedding.bert_ibleu(similarity, texts, srcs)
    return f"{model}, layer {layer}, F1, no idf, not rescaled; BERT-iBLEU with beta 4"


def _meteor(
    systems: Mapping[str, Sentences], references: Sequence[Sentences]
) -> tuple[dict[str, float], str | None]:
    language = meteor.language(references[0])
    try:
        with meteor.scorer(language) as score:
            scores = {name: score(outputs, *references) for name, outputs in systems.items()}
        return scores, f"METEOR 1.5, corpus, language {language}"
    except meteor.Unavailable as reason:
        _log.warning("meteor is null: %s", reason)
        return {}, None


def score(
    hypotheses: Sentences,
    references: Sentences,
    sources: Sentences | None,
    resources: Resources,
    baselines: Mapping[str, Sentences] | None = None,
    others: Sequence[Sentences] = (),
) -> Evaluation:
    """The hypotheses' metrics, beside those of copying the sources and of any other baselines.
    Each of `others` has a further reference for every hypothesis."""
    every = [references, *others]
    systems = {
        "": hypotheses,
        **({} if sources is None else {"copy": sources}),
        **(baselines or {}),
    }
    stats = {
        name: overlap.statistics(outputs, references, sources, others)
        for name, outputs in systems.items()
    }
    signature = overlap.signature()
    signature["embeddings"] = None
    if resources.vectors is not None:
        signature["embeddings"] = _add_word_metrics(stats, systems, every, resources.vectors)
    if resources.bert:
        signature["bertscore"] = _add_bert_metrics(stats, systems, every, sources, resources.bert)
    meteors, signature["meteor"] = _meteor(systems, every) if resources.meteor else ({}, None)
    if sources is None:
        _log.warning("%s are null: they need --sources", ", ".join(_SOURCE_METRICS))
    scores = {
        name: {**dict.fromkeys(METRICS), **overlap.summarise(own), "meteor": meteors.get(name)}
        for name, own in stats.items()
    }
    own = scores.pop("")
    return Evaluation(
        {**own, "pairs": len(references), "baselines": scores, "signature": signature},
        stats[""],
        [],
    )
