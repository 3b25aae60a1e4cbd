"""The Python API: `Paraphraser` and `Detector`."""

from paraphrase_rl.api.detector import Detection, Detector
from paraphrase_rl.api.paraphraser import Paraphrase, Paraphraser, Paraphrases, Rejection

__all__ = ["Detection", "Detector", "Paraphrase", "Paraphraser", "Paraphrases", "Rejection"]
