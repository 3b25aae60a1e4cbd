"""Temperature scaling (Guo et al., 2017), with an optional bias for each class."""

import numpy as np

Calibration = dict[str, np.ndarray]  # `scale` [] and `bias` [classes]


def probabilities(logits: np.ndarray, calibration: Calibration | None = None) -> np.ndarray:
    scaled = logits.astype(np.float64)
    if calibration:
        scaled = scaled * calibration["scale"] + calibration["bias"]
    weights = np.exp(scaled - scaled.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def log_loss(probs: np.ndarray, labels: np.ndarray) -> float:
    return float(-np.log(np.maximum(probs[np.arange(len(labels)), labels], 1e-300)).mean())


def fit(logits: np.ndarray, labels: np.ndarray, kind: str) -> Calibration:
    """The calibration that suits validation logits [N, classes] best.

    `temperature` changes no decision. `bias` also follows the validation data's class shares. A
    unit Gaussian prior keeps a small, perfectly classified set from giving certainty.
    """
    from scipy import optimize  # Slow to import, and prediction does not need it.

    def unpack(x: np.ndarray) -> Calibration:
        return {"scale": np.exp(x[0]), "bias": x[1:] * (kind == "bias")}

    def loss(x: np.ndarray) -> float:
        return len(labels) * log_loss(probabilities(logits, unpack(x)), labels) + x @ x / 2

    start = np.zeros(1 + logits.shape[1])
    best = start if kind == "none" else optimize.minimize(loss, start, method="L-BFGS-B").x
    return {name: np.asarray(value, np.float32) for name, value in unpack(best).items()}
