"""`init_from`: a phase that starts from a finished model, or RL from another run's pre-training."""

import shutil

from paraphrase_rl import files
from paraphrase_rl.data_prep.splits import Data
from paraphrase_rl.errors import UserError
from paraphrase_rl.settings import Settings
from paraphrase_rl.storage import store, workdir
from paraphrase_rl.storage.checkpoints import Archive, Progress
from paraphrase_rl.training import devices

_FREE = ("rl.", "train.", "optimizer.", "seed", "dtype", "model.dropout", "text.buckets")


def is_finished_model(source: store.Stored, data: Data) -> bool:
    """Whether RL starts from the source's last weights, and not from its pre-training."""
    return not data.train or not (source.path / store.CHECKPOINTS).is_dir()


def _refuse(field: str, source: store.Stored, changes: list[str], within: str = "") -> None:
    if changes := [change for change in changes if change.startswith(within)]:
        raise UserError(f"config.{field}: {source.path} differs: {'; '.join(changes)}")


def open_model(settings: Settings, data: Data) -> store.Stored:
    """The finished model that cross-entropy goes on from."""
    source = store.Stored.open(settings.train.init_from, "generation")
    _refuse("train.init_from", source, workdir.differences(source, settings, data, _FREE), "model.")
    return source


def open_source(settings: Settings, data: Data) -> store.Stored:
    source = store.Stored.open(settings.rl.init_from, "generation")
    changed, archive = workdir.differences(source, settings, data, _FREE), source.checkpoints()
    finished = is_finished_model(source, data)
    _refuse("rl.init_from", source, changed, "model." if finished else "")
    if not finished and not (
        archive.steps("train") and (archive.steps("rl") or (source.path / store.WEIGHTS).is_file())
    ):
        raise UserError(f"config.rl.init_from: {source.path} holds no finished pre-training")
    return source


def adopt(source: store.Stored, data: Data, archive: Archive) -> None:
    """Copies the starting point, so that this work directory stands alone."""
    if devices.is_primary() and is_finished_model(source, data):
        params, step = source.params()
        archive.save("train", {"params": params}, Progress(step))
    elif devices.is_primary():
        with files.atomic(archive.root / "train") as scratch:
            shutil.copytree(source.checkpoints().root / "train", scratch)
    devices.on_any_host(False)
