"""The paraphrase detectors: train steps, trainer, prediction and evaluation."""
