"""The paraphrase generator: train steps, trainer, prediction and evaluation."""
