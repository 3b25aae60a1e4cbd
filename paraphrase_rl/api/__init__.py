"""The Python API. Each name is imported when it is first used, since most need JAX, which `--help`
and the data commands should not wait for."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paraphrase_rl.api.detector import Detection as Detection
    from paraphrase_rl.api.detector import Detector as Detector
    from paraphrase_rl.api.matches import Match as Match
    from paraphrase_rl.api.matches import Matches as Matches
    from paraphrase_rl.api.measuring import compare as compare
    from paraphrase_rl.api.measuring import evaluate as evaluate
    from paraphrase_rl.api.pairs import read_pairs as read_pairs
    from paraphrase_rl.api.paraphraser import Paraphrase as Paraphrase
    from paraphrase_rl.api.paraphraser import Paraphraser as Paraphraser
    from paraphrase_rl.api.paraphraser import Paraphrases as Paraphrases
    from paraphrase_rl.api.paraphraser import Rejection as Rejection
    from paraphrase_rl.api.scores import score as score
    from paraphrase_rl.api.training import Run as Run
    from paraphrase_rl.api.training import train as train
    from paraphrase_rl.editing.augmenting import Augmented as Augmented
    from paraphrase_rl.editing.rewriting import Rewritten as Rewritten
    from paraphrase_rl.objectives.rewards import Rollouts as Rollouts

_NAMES = {
    "api.detector": ("Detection", "Detector"),
    "api.matches": ("Match", "Matches"),
    "api.measuring": ("compare", "evaluate"),
    "api.pairs": ("read_pairs",),
    "api.paraphraser": ("Paraphrase", "Paraphraser", "Paraphrases", "Rejection"),
    "api.scores": ("score",),
    "api.training": ("Run", "train"),
    "editing.augmenting": ("Augmented",),
    "editing.rewriting": ("Rewritten",),
    "objectives.rewards": ("Rollouts",),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"paraphrase_rl.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
