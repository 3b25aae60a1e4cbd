"""`config.rl.rewards` to functions: the built-in ones, the user's, and sums of them."""

import contextlib
import functools
import hashlib
import importlib
import inspect
import runpy
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from paraphrase_rl import checksums
from paraphrase_rl.errors import UserError
from paraphrase_rl.generation.codec import Codec
from paraphrase_rl.generation.guards import Guard, clumsiness
from paraphrase_rl.generation.guards.reading import Reading
from paraphrase_rl.generation.selection import Judge
from paraphrase_rl.judges.entailment import Entailment
from paraphrase_rl.judges.similarity import SentenceEmbedder
from paraphrase_rl.objectives import rewards
from paraphrase_rl.objectives.rewards import Reward, Rollouts
from paraphrase_rl.pretrained import hub
from paraphrase_rl.settings import RlSettings
from paraphrase_rl.storage import store


def _judged(judge: Judge) -> Reward:
    return Reward(lambda rollouts: judge([(s, output) for output, s, _ in rollouts.natural()]))


def _guards(codec: Codec) -> Reward:
    """1 for an output to which no guard objects, and 0 for any other."""

    @functools.lru_cache(1024)
    def guard(source: str) -> Guard:
        return Guard.build(codec.read(source), (), codec, codec.known_names)

    return Reward(
        lambda rollouts: np.array(
            [guard(s).objection(output) is None for output, s, _ in rollouts.natural()],
            float,
        )
    )


def _plainness(rollouts: Rollouts) -> np.ndarray:
    """Minus the number of clumsy turns, down to -2."""
    counts = [clumsiness.count(Reading(s), Reading(output)) for output, s, _ in rollouts.natural()]
    return -np.minimum(counts, 2.0)


def _built_in(
    settings: RlSettings, codec: Codec, precision: str
) -> dict[str, Callable[[], Reward]]:
    """Each is made only if it is named, since some load a model."""
    recall = settings.rouge == "recall"
    return {
        "rouge_ref": lambda: Reward(functools.partial(rewards.rouge_ref, recall=recall)),
        "rouge_ori": lambda: Reward(functools.partial(rewards.rouge_ori, recall=recall), 0.0),
        "sem_ori": lambda: Reward(rewards.sem_ori),
        "ngram_ref": lambda: Reward(rewards.ngram_ref),
        "ngram_ori": lambda: Reward(rewards.ngram_ori, 0.0),
        "entailment": lambda: _judged(Entailment(settings.judge, precision)),
        "similarity": lambda: _judged(SentenceEmbedder(settings.embedder, precision).cosines),
        "novelty": lambda: Reward(functools.partial(rewards.novelty, enough=settings.novelty)),
        "guards": lambda: _guards(codec),
        "plainness": lambda: Reward(_plainness, 0.0),
        "kl": lambda: Reward(rewards.kl, 0.0),
    }


def _users(name: str, known: list[str]) -> Reward:
    place, _, function = name.rpartition(":")
    if not place:
        raise UserError(
            f"unknown reward '{name}': use {', '.join(known)}, or name a function of your own "
            "as module:function or file.py:function; write a sum as a+0.5*b"
        )
    try:
        if place.endswith(".py"):
            found = runpy.run_path(place)[function]
        else:
            found = getattr(importlib.import_module(place), function)
    except Exception as error:
        raise UserError(f"cannot load the reward '{name}': {error!r}") from error
    return Reward(found, getattr(found, "best", 1.0))


def names(settings: RlSettings) -> set[str]:
    """Every reward that some objective uses."""
    return {term for name in settings.rewards for _, term in rewards.terms(name)}


def inputs(settings: RlSettings, provided: Mapping[str, Reward]) -> dict[str, str]:
    """The hash of each file and model that the rewards read, by its name in a message."""
    used = names(settings)
    paths = {"config.rl.vectors": Path(settings.vectors)}
    if "detector" in used:
        paths["config.rl.detector"] = Path(settings.detector) / store.WEIGHTS
    for name in sorted(used):
        if place := name.rpartition(":")[0]:
            origin = place if place.endswith(".py") else getattr(sys.modules[place], "__file__", "")
            paths[f"the file of the reward '{name}'"] = Path(origin or "")
    hashes = {name: checksums.of(path) for name, path in paths.items() if path.is_file()}
    for reward, field in (("entailment", "judge"), ("similarity", "embedder")):
        if reward in used - provided.keys():
            hashes[f"config.rl.{field}"] = hub.Snapshot.open(getattr(settings, field)).sha256
    for name in provided.keys() - {"detector"}:
        with contextlib.suppress(OSError, TypeError):  # Not every callable has a source.
            source = inspect.getsource(provided[name].score).strip().encode()
            if provided[name].score.__name__ != "<lambda>":  # Its source is its whole line.
                hashes[f"the reward '{name}'"] = hashlib.sha256(source).hexdigest()
    return hashes


def resolve(
    settings: RlSettings, codec: Codec, provided: Mapping[str, Reward], precision: str = "float32"
) -> dict[str, Reward]:
    """One reward an objective. `provided` are those that the caller has wired in."""
    if not settings.cross_entropy and not {"rouge_ref", "ngram_ref"}.isdisjoint(names(settings)):
        raise UserError("rouge_ref and ngram_ref need references, and so config.rl.cross_entropy")
    built_in = _built_in(settings, codec, precision)

    @functools.cache
    def find(name: str) -> Reward:
        if name in provided:
            return provided[name]
        return built_in[name]() if name in built_in else _users(name, [*built_in, "detector"])

    def total(name: str) -> Reward:
        parts = [(weight, find(term)) for weight, term in rewards.terms(name)]

        def score(rollouts: Rollouts) -> np.ndarray:
            return np.sum([weight * part(rollouts) for weight, part in parts], 0)

        return Reward(score, sum(weight * part.best for weight, part in parts))

    return {name: total(name) for name in settings.rewards}
