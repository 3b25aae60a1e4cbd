"""Files that ship with the package: the sample data and the bundled models."""

from pathlib import Path

from paraphrase_rl.errors import UserError

_ROOT = Path(__file__).parent
DEFAULTS = {"generation": "general-generator", "detection": "general-detector"}
INDIC = "indic-detector"
QUICK = {"generation": "english-generator", "detection": "english-detector"}  # Need no download.


def sample(split: str) -> str:
    """The path behind `sample:SPLIT`."""
    if split not in ("train", "valid", "test"):
        raise UserError(f"sample:{split}: the sample's splits are train, valid and test")
    return str(_ROOT / "sample" / f"{split}.tsv")


def models() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(_ROOT.glob("models/*/model.json"))}
