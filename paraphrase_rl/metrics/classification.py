"""Classification metrics, all derived from a confusion matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

LABELS = ("P", "SP", "NP")


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts [true class, predicted class]."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def _per_class(matrix: np.ndarray) -> dict[str, np.ndarray]:
    right, true, predicted = np.diag(matrix), matrix.sum(1), matrix.sum(0)
    return {
        "precision": 100 * right / np.maximum(predicted, 1),
        "recall": 100 * right / np.maximum(true, 1),
        "f1": 200 * right / np.maximum(true + predicted, 1),
    }


def summarise(matrix: np.ndarray) -> dict[str, float]:
    """Precision, recall and F1 are the first class's when there are two, else macro means.

    `one_vs_rest_accuracy` is the mean accuracy of the classes taken one at a time.
    """
    each, accuracy = _per_class(matrix), 100 * float(np.trace(matrix) / matrix.sum())
    return {
        "accuracy": accuracy,
        **{name: float(x[0] if len(matrix) == 2 else x.mean()) for name, x in each.items()},
        "macro_f1": float(each["f1"].mean()),
        "one_vs_rest_accuracy": 100 - 2 * (100 - accuracy) / len(matrix),
    }


def report(matrix: np.ndarray, labels: Sequence[str]) -> dict[str, Any]:
    each = _per_class(matrix)
    return {
        **summarise(matrix),
        "per_class": {
            label: {
                **{name: float(x[i]) for name, x in each.items()},
                "support": int(matrix[i].sum()),
            }
            for i, label in enumerate(labels)
        },
        "confusion": {
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, matrix.tolist(), strict=True)
        },
    }


def calibration_error(confidence: np.ndarray, correct: np.ndarray, bins: int = 10) -> float:
    """The expected gap between confidence and accuracy, over equal bins of confidence."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return 100 * float(np.abs(np.bincount(which, confidence - correct)).sum() / len(correct))
