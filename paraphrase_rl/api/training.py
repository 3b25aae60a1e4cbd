"""`train`, and the `Run` that it gives."""

import copy
import dataclasses
import functools
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from paraphrase_rl import files, runs
from paraphrase_rl.api.detector import Detector
from paraphrase_rl.api.host import logging_untouched
from paraphrase_rl.api.inputs import sentence, several
from paraphrase_rl.api.pairs import Pairs, checked_pairs
from paraphrase_rl.api.paraphraser import Paraphraser
from paraphrase_rl.configs import loading
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.errors import UserError
from paraphrase_rl.objectives.rewards import Reward, Rollouts
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage import store
from paraphrase_rl.training import writers

RewardFunction = Callable[[Rollouts], Any]
Rewards = Iterable[str | RewardFunction] | Mapping[str, RewardFunction]


@dataclasses.dataclass(frozen=True)
class Run:
    """A work directory. It is a path too, so it serves wherever a model is named."""

    workdir: Path

    def __fspath__(self) -> str:
        return str(self.workdir)

    @property
    def history(self) -> list[dict[str, Any]]:
        """The entries of metrics.jsonl."""
        return writers.read_log(self.workdir)

    def load(self, *, step: int | str | None = None) -> Any:
        """A `Paraphraser` or a `Detector`, whichever was trained."""
        task = store.Stored.open(self.workdir).config.task
        return (Paraphraser if task == "generation" else Detector).load(self.workdir, step=step)


def _name(function: Any) -> str:
    function = function.func if isinstance(function, functools.partial) else function
    return re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__))


def _named(rewards: Rewards) -> dict[str, Any]:
    """Each objective's name, with its function if it is the caller's own."""
    if isinstance(rewards, Mapping):
        if odd := [name for name in rewards if not str(name).isidentifier()]:
            raise UserError(f"a reward's name is made of letters, digits and _, unlike {odd[0]!r}")
        return dict(rewards)
    named: dict[str, Any] = {}
    for reward in [rewards] if isinstance(rewards, str) or callable(rewards) else rewards:
        name = stem = reward if isinstance(reward, str) else _name(reward)
        for number in range(2, 2 + len(named) * callable(reward)):
            name = f"{stem}_{number}" if name in named else name
        named[name] = None if isinstance(reward, str) else reward
    return named


@logging_untouched()
def train(
    config: ConfigDict | str | os.PathLike[str],
    workdir: str | os.PathLike[str],
    *,
    pairs: Pairs | None = None,
    valid: Pairs | None = None,
    sentences: Iterable[str] | None = None,
    rewards: Rewards | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Run:
    """Trains in `workdir`, or resumes there.

    `config` is a `ConfigDict`, which is left unchanged, or what `--config` takes; `overrides` sets
    its dotted fields. `pairs`, `valid` and `sentences` stand in for the config's files of each, and
    `rewards` for `rl.rewards`: names, or any callables that take `Rollouts`.
    """
    changes, named = dict(overrides or {}), _named(rewards or ())
    if rewards is not None:
        changes["rl.rewards"] = tuple(named)
    if not isinstance(config, ConfigDict | str | os.PathLike):
        raise UserError(f"config must be a ConfigDict or a name, not {type(config).__name__}")
    own = (
        copy.deepcopy(config) if isinstance(config, ConfigDict) else loading.read(os.fspath(config))
    )
    if own.get("task") == "detection" and (rewards is not None or sentences is not None):
        raise UserError("rewards and sentences are for generators, and this config is a detector's")
    given = {
        split: checked_pairs(rows, own.get("task"), name)
        for split, name, rows in (("train", "pairs", pairs), ("valid", "valid", valid))
        if rows is not None
    }
    changes |= {f"data.{split}": "" for split in given}
    if sentences is not None:
        given["sentences"] = [Pair(sentence(text), "") for text in several(sentences)]
        changes["data.sentences"] = ()
    own = loading.checked(own, changes)
    if named and not (own.rl.epochs or own.rl.steps):
        raise UserError("this config has no RL phase to use the rewards: set rl.steps or rl.epochs")
    if sentences is not None and own.rl.cross_entropy:
        raise UserError("sentences have no references, so they need rl.cross_entropy=false")
    provided = {}
    for name, function in named.items():
        if function is not None and not callable(function):
            raise UserError(f"a reward is a name or a function, not {function!r:.80}")
        if function is not None:
            provided[name] = Reward(function, getattr(function, "best", 1.0))
    files.refuse_url(path := Path(workdir))
    runs.train(own, path, pairs=runs.load_data(Settings.of(own), given), rewards=provided)
    return Run(path)
