"""A stored model: the files that a work directory and an export have in common.

model.json            format version, task, config, data hashes, library versions, task's notes
vocab.json            the vocabulary (a pretrained encoder has tokenizer.json and words.npy)
weights.safetensors   the finished model's trained parameters; a frozen base is only named
seen.npy              hashes of the training sentences
phrases.npy           a generator's hashes of their trigrams; optional
checksums.sha256      the hashes of these files, but for model.json, which people edit
"""

import dataclasses
import gzip
import hashlib
import json
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from flax import traverse_util

from paraphrase_rl import assets, checksums, files
from paraphrase_rl.configs import loading
from paraphrase_rl.data_prep.reader import Pair
from paraphrase_rl.errors import UserError
from paraphrase_rl.settings import Settings
from paraphrase_rl.text.tokens import released_wording

FORMAT_VERSION = 2
META, VOCAB, TOKENIZER = "model.json", "vocab.json", "tokenizer.json"
WORD_TABLE, PAIRS = "words.npy", "{}_pairs.json.gz"
WEIGHTS, CHECKPOINTS = "weights.safetensors", "checkpoints"
SEEN, PHRASES = "seen.npy", "phrases.npy"
_PATH_FIELDS = (
    *(
        "data.dir",
        "data.train",
        "data.valid",
        "data.test",
        "data.more",
        "data.sentences",
        "study.tests",
    ),
    *("train.init_from", "rl.init_from", "rl.vectors", "rl.detector"),
)

Step = int | str | None  # A step's number, "best", "latest", or None for the run's own choice.


def sentence_hashes(sentences: Iterable[str]) -> np.ndarray:
    """48-bit hashes [N] of wordings, as strings of 6 bytes."""
    digests = (
        hashlib.blake2b(released_wording(s).encode(), digest_size=6).digest() for s in sentences
    )
    return np.frombuffer(b"".join(digests), "S6")


def intact(path: Path) -> Path:
    """`path`, unless it has changed since it was stored."""
    if checksums.differs(path):
        raise UserError(f"{path} is damaged: its hash is not the one in {checksums.LIST}")
    return path


def write_weights(path: Path, params: Any, step: int, dtype: Any = np.float32) -> None:
    flat = traverse_util.flatten_dict(params, sep="/")
    arrays = {name: np.array(value, dtype, order="C") for name, value in flat.items()}
    with checksums.listed(path) as scratch:
        scratch.write_bytes(safetensors.numpy.save(arrays, {"step": str(step)}))


def read_weights(path: Path) -> tuple[Any, int]:
    try:
        with safetensors.safe_open(intact(path), "numpy") as file:
            flat = {k: file.get_tensor(k).astype(np.float32, copy=False) for k in file.keys()}  # noqa: SIM118
            return traverse_util.unflatten_dict(flat, sep="/"), int(file.metadata()["step"])
    except (safetensors.SafetensorError, TypeError, KeyError) as error:
        raise UserError(f"{path} is damaged: {error}") from error


def read_array(path: Path) -> np.ndarray:
    intact(path)
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise UserError(f"{path} is damaged: {error}") from error


@dataclasses.dataclass(frozen=True)
class Stored:
    """A work directory, an export or a bundled model, opened for reading. It runs no code."""

    path: Path
    meta: dict[str, Any]
    config: Settings

    @classmethod
    def open(cls, model: str | Path, task: str | None = None) -> "Stored":
        path = Path(model)
        if not (path / META).is_file():
            if str(model) not in assets.models():
                bundled = "".join(f", or the bundled '{name}'" for name in assets.models())
                raise UserError(
                    f"{model} is not a model: give a work directory or an export{bundled}"
                )
            path = assets.models()[str(model)]
        meta = files.read_json(path / META)
        try:
            if meta["format_version"] > FORMAT_VERSION:
                raise UserError(
                    f"{model} has format version {meta['format_version']}, and this release reads "
                    f"up to {FORMAT_VERSION}; upgrade paraphrase-rl"
                )
            config = Settings.of(loading.from_stored(meta["config"]))
        except (KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{path / META} is damaged: {error!r}") from error
        if task and config.task != task:
            raise UserError(f"{model} is a {config.task} model, and this needs a {task} model")
        return cls(path, meta, config)

    @property
    def name(self) -> str:
        """A bundled model's name, or else the path."""
        return self.path.name if self.path in assets.models().values() else str(self.path)

    def checkpoints(self) -> Any:
        from paraphrase_rl.storage import checkpoints  # Orbax is slow to import.

        return checkpoints.Archive(self.path / CHECKPOINTS)

    def params(self, step: Step = None) -> tuple[Any, int]:
        """Parameters and their step: the finished model's, or else a checkpoint's."""
        if step is None and (self.path / WEIGHTS).is_file():
            return read_weights(self.path / WEIGHTS)
        if not (self.path / CHECKPOINTS).is_dir():
            raise UserError(f"{self.path} holds no {'weights' if step is None else 'checkpoints'}")
        return self.checkpoints().params(self.config.checkpoint.use if step is None else step)

    def pairs(self, split: str) -> list[Pair] | None:
        """A work directory's copy of its `train` or `valid` pairs. An export has none."""
        path = self.path / PAIRS.format(split)
        if not path.is_file():
            return None
        packed = intact(path).read_bytes()
        try:
            return [Pair(*row) for row in json.loads(gzip.decompress(packed))]
        except (OSError, EOFError, zlib.error, ValueError) as error:
            raise UserError(f"{path} is damaged: {error}") from error

    def sources_seen(self, sources: Iterable[str]) -> float | None:
        """The percentage of sentences that occur in the training data."""
        seen = read_array(self.path / SEEN)
        return 100 * float(np.isin(sentence_hashes(sources), seen).mean())

    def export(self, out: Path, params: Any, step: int, dtype: str = "float32") -> None:
        """Copies what prediction needs, without the paths of the machine that trained it."""
        files.require_empty(out)
        meta = json.loads(json.dumps(self.meta))
        for section, field in (name.split(".") for name in _PATH_FIELDS):
            if field in meta["config"].get(section, ()):
                meta["config"][section][field] = meta["config"][section][field][:0]
        with files.atomic(out) as scratch:
            scratch.mkdir()
            for name in (VOCAB, TOKENIZER, WORD_TABLE, SEEN, PHRASES):
                if (self.path / name).is_file():
                    shutil.copyfile(intact(self.path / name), scratch / name)
            checksums.list_all(scratch)
            write_weights(scratch / WEIGHTS, params, step, dtype)
            files.write_json(scratch / META, meta)


class Untuned(Stored):
    """A Hugging Face model as it stands: all base, and nothing trained here."""

    def params(self, step: Step = None) -> tuple[Any, int]:
        if step is not None:
            raise UserError(f"{self.path} is a Hugging Face model, and has no checkpoints")
        return {}, 0

    def sources_seen(self, sources: Iterable[str]) -> None:
        """What it was trained on is not known."""

    def export(self, out: Path, params: Any, step: int, dtype: str = "float32") -> None:
        raise UserError(f"{self.path} was not trained here; only --format huggingface can hold it")
