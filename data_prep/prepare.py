"""Raw files to train.tsv, valid.tsv and test.tsv."""

import dataclasses
import itertools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paraphrase_rl import checksums, files
from paraphrase_rl.data_prep import filters, reader, splits, streams, tfds, writer
from paraphrase_rl.data_prep.columns import ReadOptions
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.errors import UserError

_log = logging.getLogger(__name__)
# Liu et al., section 4.1: train, valid, test.
PAPER_SIZES = {"quora": (100_000, 4_000, 30_000), "twitter": (110_000, 1_000, 5_000)}
_MOST_HELD_OUT = 5000


@dataclasses.dataclass(frozen=True)
class Plan:
    split: str = "clusters"
    sizes: tuple[int, int, int] | None = None  # A training size of 0 takes all that is left.
    paraphrases_only: bool = False
    seed: int = 0
    tfds: bool = False
    wanted: filters.Filters = filters.Filters()


def _is_plain(path: str, encoding: str) -> bool:
    if not Path(path).is_file() or reader.suffix_of(path) in reader.TABLE_SUFFIXES:
        return False
    return not any(
        "\t" in line for line in itertools.islice(streams.read_lines(path, encoding), 50)
    )


def _read(paths: Sequence[str], options: ReadOptions, paraphrases_only: bool) -> list[Pair]:
    if len(paths) == 2 and all(_is_plain(path, options.encoding) for path in paths):
        _log.info("reading %s and %s as parallel files, a sentence a line", *paths)
        paths = [f"parallel:{paths[0]},{paths[1]}"]
    read = reader.read_paraphrases if paraphrases_only else reader.read_pairs
    pairs = [pair for path in paths for pair in read(path, options)]
    if paraphrases_only:
        return [pair._replace(label="") for pair in pairs]
    if len({bool(pair.label) for pair in pairs}) > 1:
        raise UserError(
            "some files have labels and some do not; add --paraphrases-only to mix them"
        )
    return pairs


def prepare(paths: Sequence[str], out: Path, plan: Plan, options: ReadOptions) -> dict[str, Any]:
    """Writes the folder `out`, and returns the number of pairs in each part."""
    files.require_empty(out)
    read = _read(paths, options, plan.paraphrases_only)
    distinct: dict[Any, Pair] = {}
    for pair in read:
        distinct.setdefault((splits.pair_key(pair), pair.label), pair)
    pairs = list(distinct.values())
    reader.Skips({"repeating an earlier pair": len(read) - len(pairs)}).report(", ".join(paths))
    if pairs[0].label and (plan.wanted.judge or plan.wanted.min_distance):
        raise UserError(
            "these filters are for paraphrases, and the pairs have labels; add --paraphrases-only"
        )
    pairs, dropped = filters.apply(pairs, plan.wanted)
    tenth = min(max(len(pairs) // 10, 1), _MOST_HELD_OUT) if len(pairs) > 2 else 0
    sizes = plan.sizes or (0, tenth, tenth)
    if sum(sizes) + (not sizes[0]) > len(pairs):
        raise UserError(
            f"the sizes need {sum(sizes) + (not sizes[0]):,} pairs, and there are {len(pairs):,}"
        )
    train, (test, valid) = splits.split(pairs, (sizes[2], sizes[1]), plan.split, plan.seed)
    parts = {"train": train[: sizes[0] or None], "valid": valid, "test": test}
    for name, size in (("valid", sizes[1]), ("test", sizes[2])):
        if len(parts[name]) < size:
            message = "%s has %d pairs, not %d: no other cluster fits (see --split pairs)"
            _log.warning(message, name, len(parts[name]), size)
    counts: dict[str, Any] = {name: len(part) for name, part in parts.items()}
    counts |= {"duplicates": len(read) - len(distinct), **dropped}
    counts["unused"] = len(train) - counts["train"]
    header = ("sentence1", "sentence2", "label") if pairs[0].label else ("source", "target")
    with files.atomic(out) as scratch:
        for name, part in parts.items():
            writer.write_table(
                scratch / f"{name}.tsv", [header, *(pair[: len(header)] for pair in part)]
            )
        checksums.list_all(scratch)
        if plan.tfds:
            # TFDS never rebuilds a name that it has, so the name follows the contents.
            name = f"pairs_{splits.content_hash(itertools.chain(*parts.values()))[:12]}"
            tfds.write(parts, scratch / "tfds", name)
            counts["tfds"] = f"tfds:{out / 'tfds' / name}"
    return counts
