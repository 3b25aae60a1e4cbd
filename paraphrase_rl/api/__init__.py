"""The Python API: `Paraphraser` and `Detector`."""

from paraphrase_rl.api.detector import Detection, Detector
from paraphrase_rl.api.paraphraser import Paraphrase, Paraphraser, Paraphrases, Rejection
from paraphrase_rl.editing.augmenting import Augmented
from paraphrase_rl.editing.rewriting import Rewritten

__all__ = [
    "Augmented",
    "Detection",
    "Detector",
    "Paraphrase",
    "Paraphraser",
    "Paraphrases",
    "Rejection",
    "Rewritten",
]
