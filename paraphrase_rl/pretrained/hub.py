"""A Hugging Face model's files, from the hub or a folder. It reads safetensors, never pickle."""

import dataclasses
import functools
import logging
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16, in which some models are stored.
import numpy as np
import safetensors
import tokenizers
from tokenizers import pre_tokenizers

from paraphrase_rl import checksums, files
from paraphrase_rl.errors import UserError

_log = logging.getLogger(__name__)
CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
_INDEX = f"{WEIGHTS}.index.json"
_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(@[\w.-]+)?")
# The revisions that the bundled models and configs were measured with. NAME@REVISION overrides one.
_PINNED = {
    "facebook/bart-base": "aadd2ab0ae0c8268c7c9693540e9904811f36177",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}


class Unavailable(UserError):
    """The hub, or the folder, did not give a file."""


class _Absent(Unavailable):
    """The model exists, and has no such file."""


def is_name(text: str) -> bool:
    """Whether text may name a hub model. `runs/typo` does not, where there is a folder `runs`."""
    owner, slash, _ = text.partition("/")
    return bool(_NAME.fullmatch(text)) and not (slash and Path(owner).is_dir())


def _cause(error: Exception, file: str) -> str:
    from huggingface_hub import errors

    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return "it is gated; accept its terms there, and log in with `hf auth login`"
    if isinstance(error, errors.RevisionNotFoundError):
        return "it has no such revision"
    if status == 404 and file != CONFIG:
        return f"it has no {file}"
    if status in (401, 403, 404):
        return "there is no public model of that name; check the spelling"
    if status:
        return f"the hub answered with status {status}; try again later"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "it is not downloaded yet, and HF_HUB_OFFLINE is set"
    return f"there is no connection ({type(error).__name__})"


def _download(name: str, file: str, revision: str) -> Path:
    """A file in the cache costs no connection."""
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(name, file, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # Asked first because it fails at once, and with the cause, where a download keeps retrying.
        size = hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision)).size or 0
    except Exception as error:
        cause = _cause(error, file)
        kind = _Absent if cause.endswith(file) else Unavailable
        raise kind(f"cannot get '{name}' from Hugging Face: {cause}") from error
    if size > 2e7:
        _log.info("downloading %s from Hugging Face, once: %.0f MB", name, size / 1e6)
    try:
        return Path(hub.hf_hub_download(name, file, revision=revision))
    except Exception as error:
        cause = (str(error) or repr(error)).splitlines()[0]
        raise Unavailable(f"the download of '{name}' broke off: {cause}") from error


def load_tokenizer(text: str) -> tokenizers.Tokenizer:
    tokenizer = tokenizers.Tokenizer.from_str(text)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # A "[SEP]" in a user's text is only text.
    marks = [own.content for own in tokenizer.get_added_tokens_decoder().values() if own.special]
    if isinstance(tokenizer.model, tokenizers.models.Unigram) and marks:
        # Its vocabulary holds the marks as ordinary pieces too, so their text is cut in two.
        starts = "|".join(f"{re.escape(mark[0])}(?={re.escape(mark[1:])})" for mark in marks)
        cut = pre_tokenizers.Split(tokenizers.Regex(starts), "merged_with_previous")
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [*filter(None, [tokenizer.pre_tokenizer]), cut]
        )
    return tokenizer


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """One revision of a model. Each file is fetched when it is first needed."""

    name: str
    revision: str  # Empty for a folder.
    config: dict[str, Any]

    @classmethod
    def open(cls, name: str, revision: str = "") -> "Snapshot":
        if Path(name).is_dir():
            name, revision = str(Path(name).resolve()), ""
            path = cls(name, "", {}).file(CONFIG)
        elif _NAME.fullmatch(name):
            name, _, named = name.partition("@")
            path = _download(name, CONFIG, revision or named or _PINNED.get(name, "main"))
            revision = path.parent.name
        else:
            raise UserError(f"'{name}' is neither a folder nor the name of a Hugging Face model")
        if not isinstance(config := files.read_json(path), dict):
            raise UserError(f"{path} is damaged: it holds no JSON object")
        return cls(name, revision, config)

    def record(self) -> dict[str, str]:
        """What a run stores of its frozen base."""
        return {"name": self.name, "revision": self.revision, "sha256": self.sha256}

    @classmethod
    def recorded(cls, known: Mapping[str, Any]) -> "Snapshot":
        model = cls.open(known["name"], known["revision"])
        if model.sha256 != known["sha256"]:
            raise UserError(
                f"the base {known['name']} has changed since this model was trained on it: its "
                f"weights' hash was {known['sha256'][:12]}, and is {model.sha256[:12]}"
            )
        return model

    def file(self, file: str) -> Path:
        if self.revision:
            return _download(self.name, file, self.revision)
        if not (path := Path(self.name) / file).is_file():
            raise _Absent(f"{self.name} lacks {file}")
        return path

    def optional(self, file: str) -> Path | None:
        """A file that not every model has. Offline, only the cache counts."""
        try:
            return self.file(file)
        except Unavailable:
            return None

    def _damaged(self, path: Path, cause: Any) -> UserError:
        cure = f"; delete {path.resolve()} to download it again" if self.revision else ""
        return UserError(f"{self.name}: {path.name} is damaged ({cause}){cure}")

    def tokenizer(self) -> str:
        """The text of tokenizer.json."""
        path = self.file(TOKENIZER)
        try:
            load_tokenizer(text := path.read_text("utf-8"))
        except Exception as error:  # The library raises the base class.
            raise self._damaged(path, error) from error
        return text

    @functools.cached_property
    def _shards(self) -> list[Path]:
        try:
            return [self.file(WEIGHTS)]
        except Unavailable as error:
            if index := self.optional(_INDEX):
                names = sorted(set(files.read_json(index)["weight_map"].values()))
                return [self.file(Path(name).name) for name in names]
            if isinstance(error, _Absent):
                raise UserError(f"{error}; pickled weights are not loaded") from error
            raise

    @functools.cached_property
    def sha256(self) -> str:
        """The hash of the weights' file, or those of its shards joined by +."""
        digests = []
        for path in self._shards:
            digests.append(checksums.of(path))
            blob = path.resolve().name  # The hub's cache names a large file by its hash.
            if self.revision and re.fullmatch("[0-9a-f]{64}", blob) and blob != digests[-1]:
                raise self._damaged(path, "its hash is not the hub's")
        return "+".join(digests)

    def tensors(self, rename: Callable[[str], str]) -> dict[str, Callable[[], np.ndarray]]:
        """For each tensor, a function that reads it as float32: a model need not fit twice."""

        def read(path: Path, key: str) -> np.ndarray:
            with safetensors.safe_open(path, "numpy") as file:
                return file.get_tensor(key).astype(np.float32, copy=False)

        readers: dict[str, Callable[[], np.ndarray]] = {}
        assert self.sha256  # Finds a damaged download.
        for path in self._shards:
            try:
                with safetensors.safe_open(path, "numpy") as file:
                    keys = file.keys()
            except safetensors.SafetensorError as error:
                raise self._damaged(path, error) from error
            readers |= {rename(key): functools.partial(read, path, key) for key in keys}
        return readers
