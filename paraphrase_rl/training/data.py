"""A config's `data` section to training, validation and test pairs."""

import dataclasses
import logging
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from paraphrase_rl.data_prep import augment, splits
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.reader import (
    TABLE_SUFFIXES,
    OnlyHeader,
    Pair,
    read_labelled,
    read_paraphrases,
    read_sentences,
)
from paraphrase_rl.data_prep.splits import Data
from paraphrase_rl.errors import UserError
from paraphrase_rl.settings import DataSettings

_log = logging.getLogger(__name__)
_STEMS = {"train": ("train",), "valid": ("valid", "dev", "validation"), "test": ("test",)}
_SUFFIXES = (*TABLE_SUFFIXES, ".txt")
_MOST_VALID = 2000


def spread(pairs: list[Pair], limit: int) -> list[Pair]:
    """At most `limit` pairs, or all for 0: one at random from each of `limit` equal stretches.

    That keeps the classes' shares both in a file sorted by label and in one whose labels alternate.
    """
    if not 0 < limit < len(pairs):
        return pairs
    edges = np.arange(limit + 1) * len(pairs) // limit
    return [pairs[i] for i in np.random.default_rng(0).integers(edges[:-1], edges[1:])]


def locate(settings: DataSettings, split: str) -> str:
    """The source that the config names for a split, or "" for none."""
    if (named := getattr(settings, split)) or not settings.dir:
        return named
    folder = Path(settings.dir)
    if not folder.is_dir():
        raise UserError(f"config.data.dir: {folder} is not a folder")
    for prefix in ("", "*[_.-]"):
        names = [
            f"{prefix}{s}{x}{z}" for s in _STEMS[split] for x in _SUFFIXES for z in ("", ".gz")
        ]
        found = [str(path) for name in names for path in folder.glob(name)]
        if len(found) > 1:
            raise UserError(f"{folder} holds {' and '.join(found)}; set config.data.{split}")
        if found:
            return found[0]
    return ""


def read_options(settings: DataSettings) -> ReadOptions:
    columns = settings.first_column, settings.second_column, settings.label_column
    return ReadOptions(*columns, encoding=settings.encoding)


def _subset(pairs: list[Pair], limit: int) -> list[Pair]:
    if not 0 < limit < len(pairs):
        return pairs
    rows = np.random.default_rng(0).choice(len(pairs), limit, replace=False)
    return [pairs[row] for row in np.sort(rows)]


def hold_out(pairs: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """The pairs to train on, and about a tenth to validate on."""
    parts = max(min(10, len(pairs)), len(pairs) // _MOST_VALID)
    return splits.fold(pairs, parts - 1, parts, seed=1)


def _sentences(settings: DataSettings, given: list[Pair] | None) -> list[Pair]:
    # The column flags describe the pairs' files, if there are any.
    options = ReadOptions() if settings.train or settings.dir else read_options(settings)
    records = (record for path in settings.sentences for record in read_sentences(path, options))
    every = [pair.first for pair in given or ()] + [record.sentences[0] for record in records]
    texts = dict.fromkeys(filter(None, every))
    if (settings.sentences or given is not None) and len(texts) < 2:
        name = (*settings.sentences, "sentences")[0]
        raise UserError(f"{name}: too few sentences to train and validate on")
    return _subset([Pair(text, "") for text in texts], settings.limit)


def _weighted(pairs: list[Pair], weight: float) -> list[Pair]:
    """Each pair `weight` times. A fraction takes that share of them at random."""
    times, rest = divmod(max(1, round(weight * len(pairs))), len(pairs))
    return pairs * times + (_subset(pairs, rest) if rest else [])


def mixed(data: Data, settings: DataSettings, has_valid: bool = False) -> Data:
    """A detector's data with the files of `more`, and each file at its weight. Without validation
    data of the user's, each file gives its share. No added pair repeats a held-out one."""
    if not (settings.more or settings.weights):
        return data
    parts, valid = [data.train], list(data.valid)
    for path in settings.more:
        pairs = _subset(read_labelled(path, ReadOptions()), settings.limit)
        if len(pairs) >= 10 and not (has_valid or locate(settings, "valid")):
            pairs, held = hold_out(pairs)
            valid += held
        parts.append(pairs)
    held_out, train = set(map(splits.pair_key, valid + data.test)), []
    for part, weight in zip(parts, settings.weights or [1] * len(parts), strict=True):
        if kept := [pair for pair in part if splits.pair_key(pair) not in held_out]:
            train += _weighted(kept, weight)
    if not train:
        raise UserError("every training pair is also among the validation or test pairs")
    _log.info("an epoch has %d pairs from %d file(s)", len(train), len(parts))
    return dataclasses.replace(data, train=train, valid=valid)


def load(
    settings: DataSettings,
    read: Callable[[str, ReadOptions], list[Pair]],
    given: Mapping[str, list[Pair]] | None = None,
) -> Data:
    """`given` holds any splits that are in memory already. Folds and cuts have a seed of their own,
    so that runs with other seeds share them."""
    given = given or {}
    paths = ["pairs" if split in given else locate(settings, split) for split in _STEMS]
    sentences = _sentences(settings, given.get("sentences"))
    if sentences and not (paths[0] or settings.dir):
        return Data([], [], [], sentences)
    if not paths[0]:
        where = f"{settings.dir} holds no train.tsv" if settings.dir else "no training data"
        raise UserError(f"{where}: set --config.data.train=FILE or --config.data.dir=FOLDER")
    options = read_options(settings)

    def held_out(path: str) -> list[Pair]:
        try:
            return read(path, options) if path else []
        except OnlyHeader:
            return []

    train = _subset(given.get("train") or read(paths[0], options), settings.limit)
    valid, test = given.get("valid") or held_out(paths[1]), held_out(paths[2])
    if settings.folds:
        train, test = splits.fold(train, settings.fold, settings.folds, seed=0)
    if len(train) < (1 if valid else 2):
        raise UserError(f"{paths[0]}: too few pairs to train and validate on")
    if not valid:
        train, valid = hold_out(train)
    return Data(train, valid, test, sentences)


def augmented(data: Data, settings: DataSettings) -> Data:
    """A generator's data with the pairs of `more`, `reverse` and `implied`."""
    if not (data.train and (settings.more or settings.reverse or settings.implied)):
        return data
    if not data.test and (settings.more or settings.implied):
        _log.warning("added pairs may repeat your test pairs, unless config.data.test names them")
    files = (read_paraphrases(path, ReadOptions()) for path in settings.more)
    more = [pair for pairs in files for pair in _subset(pairs, settings.limit)]
    held_out = data.valid + data.test
    train = augment.augment(data.train, held_out, more, settings.reverse, settings.implied)
    _log.info("%d pairs are added to %d", len(train) - len(data.train), len(data.train))
    return dataclasses.replace(data, train=train)
