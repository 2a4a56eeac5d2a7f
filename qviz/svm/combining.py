"""From a Q-SVR's many reads to one model.

A read gives the coefficients d = α − α̂ of a kernel expansion. Each rule is a weighted average of the
lowest-energy reads, weighted by how well each fits the training rows.
"""

from dataclasses import dataclass

import numpy as np

from qviz.svm.rules import RULES

PQSVR_READS = 50
PQSVR_WINDOW = 5
TOLERANCE = 1e-9
SMALLEST_LOSS = 1e-100
"""Stands in for the zero loss of a perfect fit, which is inverted."""


@dataclass(frozen=True)
class TrainingSet:
    """The rows that reads are scored on. Methods take one d, or a stack with a row for each read."""

    gram: np.ndarray
    y: np.ndarray
    epsilon: float
    C: float

    def bias(self, d: np.ndarray) -> np.ndarray:
        """Return the b that puts the free support vectors (0 < |d| < C) on the tube's edge, on average.

        With no free support vector it is the mean residual.
        """
        residual = self.y - d @ self.gram
        free = (np.abs(d) > TOLERANCE) & (np.abs(d) < self.C - TOLERANCE)
        count = free.sum(axis=-1)
        on_edge = ((residual - self.epsilon * np.sign(d)) * free).sum(axis=-1) / np.maximum(count, 1)
        return np.where(count > 0, on_edge, residual.mean(axis=-1))

    def balanced(self, d: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return d and b after moving Σd, which an SVR holds at 0 and a penalty only keeps small, into b.

        Rows give it up in the shares (G + I)⁻¹·1, which change the fit to them about equally everywhere.
        """
        shares = np.linalg.solve(self.gram + np.eye(len(self.y)), np.ones(len(self.y)))
        taken = np.multiply.outer(d.sum(axis=-1), shares / shares.sum())
        return d - taken, self.bias(d) + (taken @ self.gram).mean(axis=-1)

    def residuals(self, d: np.ndarray) -> np.ndarray:
        return self.y - d @ self.gram - self.bias(d)[..., None]

    def mse(self, d: np.ndarray) -> np.ndarray:
        return np.mean(self.residuals(d) ** 2, axis=-1)

    def log_cosh(self, d: np.ndarray) -> np.ndarray:
        residuals = self.residuals(d)
        return np.sum(np.logaddexp(residuals, -residuals) - np.log(2), axis=-1)


def check_rule(rule: str) -> None:
    if not isinstance(rule, str) or rule not in RULES:
        raise ValueError(f"There is no combination rule {rule!r}. Choose from {', '.join(RULES)}.")


def reads_used(rule: str, percentage_used: float, num_reads: int) -> int:
    """Return how many of the lowest-energy distinct reads `rule` looks at."""
    # Without the tolerance, 0.29 × 100 would round down to 28.
    return PQSVR_READS if rule == "pqsvr" else max(int(percentage_used * num_reads + TOLERANCE), 2)


def read_weights(rule: str, d: np.ndarray, rows: TrainingSet) -> np.ndarray:
    """Return weights that sum to 1 for the reads `d`, which are in order of rising energy."""
    if rule == "pqsvr":
        return _best_window(d, rows)
    if rule == "mean":
        return np.full(len(d), 1 / len(d))
    if rule == "lowest":
        return (np.arange(len(d)) == 0).astype(float)
    loss = rows.log_cosh(d) if rule.startswith("logcosh") else rows.mse(d)
    score = 1 / np.maximum(loss, SMALLEST_LOSS)
    if rule == "best":
        return (np.arange(len(d)) == score.argmax()).astype(float)
    if rule.endswith("softmax"):
        score = np.exp(score - score.max())
    return score / score.sum()


def _best_window(d: np.ndarray, rows: TrainingSet) -> np.ndarray:
    """Rank reads by fit, combine each run of up to five neighbours by rule 3, and keep the best run."""
    rank = np.argsort(np.argsort(rows.mse(d), kind="stable"))
    offset = rank - np.arange(len(d))[:, None]
    windows = np.concatenate([(offset >= 0) & (offset < size) for size in range(1, PQSVR_WINDOW + 1)])
    weights = windows * read_weights("logcosh", d, rows)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights[rows.mse(weights @ d).argmin()]
