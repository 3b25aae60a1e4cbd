"""Reading and writing TensorFlow Datasets, without TensorFlow.

Everything is imported late, since it takes seconds, and with the switches that keep it from asking
a cloud bucket or metadata server about local data.
"""

import contextlib
import importlib
import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paraphrase_rl import environment, files
from paraphrase_rl.errors import UserError

_LABELS = ("NP", "P", "SP")
_CLASSES = {"P": ("positive", "pos", "same"), "NP": ("negative", "neg", "different")}


def _local() -> Any:
    return environment.temporarily(NO_GCE_CHECK="true")


def _tfds() -> Any:
    module = importlib.import_module("tensorflow_datasets")
    importlib.import_module("tensorflow_datasets.core.utils.gcs_utils")._is_gcs_disabled = True  # type: ignore[attr-defined]
    return module


@_local()
def write(splits: Mapping[str, Sequence[Sequence[str]]], data_dir: Path, name: str) -> Path:
    """Writes splits of (first, second, label) as the dataset `name`, and returns its folder."""
    tfds = _tfds()
    labelled = any(pair[2] for pairs in splits.values() for pair in pairs)
    # TFDS shuffles on writing; `idx` lets `read_rows` restore the order.
    features = {
        "idx": np.int64,
        "sentence1": tfds.features.Text(),
        "sentence2": tfds.features.Text(),
    }
    if labelled:
        features["label"] = tfds.features.ClassLabel(names=_LABELS)

    def examples(pairs: Sequence[Sequence[str]]) -> Iterator[tuple[int, dict[str, Any]]]:
        for i, pair in enumerate(pairs):
            yield i, dict(zip(features, (i, *pair), strict=False))

    class Pairs(tfds.core.GeneratorBasedBuilder, skip_registration=True):  # type: ignore[name-defined, call-arg]
        VERSION = tfds.core.Version("1.0.0")

        def _info(self) -> Any:
            return tfds.core.DatasetInfo(
                builder=self, features=tfds.features.FeaturesDict(features)
            )

        def _split_generators(self, dl_manager: Any) -> Any:
            return {split: examples(pairs) for split, pairs in splits.items() if pairs}

        def _generate_examples(self) -> None:
            raise NotImplementedError("the splits carry their own generators")

    Pairs.name = name
    # The Parquet writer loses rows silently, and TFRecord needs TensorFlow to read.
    builder = Pairs(data_dir=data_dir, file_format="array_record")
    tfds.disable_progress_bar()
    with contextlib.redirect_stdout(io.StringIO()):  # It would announce a scratch folder.
        builder.download_and_prepare(
            download_config=tfds.download.DownloadConfig(try_download_gcs=False)
        )
    return Path(builder.data_dir)


def _folder(name: str) -> Path:
    """A dataset's newest version, in the folder `name` or under TFDS_DATA_DIR."""
    data_dir = Path(os.environ.get("TFDS_DATA_DIR", "~/tensorflow_datasets")).expanduser()
    for root in (Path(name), data_dir / name.replace(":", "/")):
        found = [*root.glob("dataset_info.json"), *root.glob("[0-9]*.*/dataset_info.json")]
        if found:
            return max(
                found, key=lambda p: list(map(int, re.findall(r"\d+", p.parent.name)))
            ).parent
    raise UserError(
        f"tfds:{name}: no prepared dataset at that path or in {data_dir}; write one with "
        f"`prepare --tfds`, or, where TensorFlow is installed, with "
        f"`tfds build {name} --file_format=array_record`"
    )


def read_rows(spec: str) -> Iterator[tuple[int, list[Any]]]:
    """A header and then the rows of `NAME[split]`."""
    match = re.fullmatch(r"([^\[]+)\[(.+)\]", spec)
    if not match:
        raise UserError(f"tfds:{spec}: expected tfds:NAME[split], such as tfds:glue/mrpc[train]")
    files.refuse_url(match[1])
    folder = _folder(match[1])
    try:
        with _local():
            builder = _tfds().builder_from_directory(folder)
            source = builder.as_data_source(split=match[2])
            examples = [source[i] for i in range(len(source))]
    except Exception as error:  # TFDS and ArrayRecord raise many kinds for a damaged folder.
        cause = (str(error).strip() or repr(error)).splitlines()[0]
        raise UserError(f"tfds:{spec}: cannot be read ({cause})") from error
    keys = list(builder.info.features)
    if "idx" in keys:
        examples.sort(key=lambda example: example["idx"])

    def cell(key: str, value: Any) -> Any:
        if np.ndim(value):
            return [cell(key, item) for item in value]
        if names := getattr(builder.info.features[key], "names", None):
            name = names[value] if value >= 0 else ""  # Its number says nothing of its sense.
            senses = (label for label, own in _CLASSES.items() if name.lower() in own)
            return next(senses, name) if key == "label" else name
        if key == "label" and value == -1:
            return ""
        value = value.item() if hasattr(value, "item") else value
        return value.decode() if isinstance(value, bytes) else value

    yield 0, keys
    for number, example in enumerate(examples, 1):
        yield number, [cell(key, example[key]) for key in keys]
