"""The kernel expansion f(x) = Σ c_n k(x_n, x) + b, which is what every fitted model predicts with.

Classes and their probabilities come from a compiled float32 loop if the kernel is RBF or the exact angle
kernel. A row that rounding could have decided is done again in float64, as all are for other kernels.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from qviz.kernels.quantum import QuantumKernel
from qviz.kernels.rbf import RBF
from qviz.runtime import checkpoint, run_blocks

Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]
Shift = float | np.ndarray

BLOCK_ENTRIES = 2**19
"""Kernel values computed at a time, so that memory does not grow with the number of rows."""
FUSED_OPERATIONS = 2**28
"""Rows × points × features in one block of the compiled loop: about 20 ms."""
CALIBRATION_ROWS = 500
UNSURE = -1
"""Stands for the class of a row that rounding could have decided."""


def against(kernel: Kernel, points: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Return X → kernel(X, points). A circuit's states at `points` are simulated only once."""
    return kernel.against(points) if isinstance(kernel, QuantumKernel) else lambda X: kernel(X, points)


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """`coefficients` has a row for each of `points`, and a column for each output if there are several.

    As a classifier it has a score for each output, or (0, f) for one output f. The classes' probabilities
    are the softmax of `sharpness` times their scores.
    """

    points: np.ndarray
    coefficients: np.ndarray
    kernel: Kernel
    bias: Shift = 0.0
    sharpness: float = 1.0

    def decision(self, X: np.ndarray) -> np.ndarray:
        """Return f at each row of `X`, in float64."""
        cross = against(self.kernel, self.points)
        blocks = _blocks(X, ceil(BLOCK_ENTRIES / len(self.points)))
        parts = run_blocks(lambda block: cross(block) @ self.coefficients + self.bias, blocks, "Predicting")
        return np.concatenate(parts)

    def winners(self, X: np.ndarray, mean: Shift = 0.0, spread: Shift = 1.0) -> np.ndarray:
        """Return the index of the class of each row of (X − mean) / spread."""
        return self._classify(X, mean, spread, lambda scores, winners: winners)

    def probabilities(self, X: np.ndarray, mean: Shift = 0.0, spread: Shift = 1.0) -> np.ndarray:
        """Return rows × classes, in float32 if `X` is. The class from `winners` is strictly the likeliest."""
        precision = np.float32 if X.dtype == np.float32 else np.float64

        def softmax(scores: np.ndarray, winners: np.ndarray) -> np.ndarray:
            own = winners, np.arange(len(winners))
            # The lower bound keeps slow denormal numbers out, and the upper one breaks ties.
            odds = np.exp((self.sharpness * (scores - scores[own])).astype(precision).clip(-60, -1e-6))
            odds[own] = 1
            return (odds / odds.sum(axis=0)).T

        return self._classify(X, mean, spread, softmax)

    def calibrated(self, X: np.ndarray, labels: np.ndarray) -> Self:
        """Return a copy with the sharpness of least log-loss on a sample of these rows."""
        rows = slice(None, None, ceil(len(X) / CALIBRATION_ROWS))
        scores = self._scores(np.atleast_2d(self.decision(X[rows]).T))
        unit = np.ptp(scores, axis=0).mean() or 1.0
        # Platt's softened targets keep the sharpness finite where the classes separate.
        truth = (labels[rows] == np.arange(len(scores))[:, None]) + 1 / scores.shape[1]

        def loss(power: float) -> float:
            return -np.vdot(truth, log_softmax(np.exp(power) / unit * scores, axis=0))

        best = minimize_scalar(loss, bounds=(-1, 6), options={"xatol": 0.02}).x
        return replace(self, sharpness=float(np.exp(best) / unit))

    def _scores(self, outputs: np.ndarray) -> np.ndarray:
        """Turn outputs × rows into classes × rows."""
        return np.vstack([np.zeros_like(outputs), outputs]) if len(outputs) == 1 else outputs

    def _rank(self, outputs: np.ndarray, error: np.ndarray) -> np.ndarray:
        """Return each row's class, or `UNSURE` if an `error` in its outputs could change that."""
        from qviz.kernels import fused

        return fused.rank(self._scores(outputs), error, UNSURE)

    def _classify(self, X: np.ndarray, mean: Shift, spread: Shift, finish: Callable) -> np.ndarray:
        """Return `finish(scores, winners)` of each block of rows, joined."""
        from qviz.kernels import fused

        coefficients = self.coefficients.reshape(len(self.points), -1)
        bias = np.zeros(coefficients.shape[1]) + self.bias
        cross = against(self.kernel, self.points)
        rough = None
        if isinstance(self.kernel, RBF):
            rough = fused.rbf_outputs(self.points, coefficients, bias, self.kernel.gamma, mean, spread)
        elif isinstance(self.kernel, QuantumKernel) and self.kernel.turns(self.points[:1]) is not None:
            rough = fused.angle_outputs(self.points, coefficients, bias, self.kernel.turns, mean, spread)

        def exact(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            outputs = cross((block - mean) / spread) @ coefficients + bias
            # With a negative allowance for rounding, even a tie has a winner.
            return np.ascontiguousarray(outputs.T), np.full(len(block), -1.0)

        def classified(block: np.ndarray, evaluate: fused.Outputs) -> tuple[np.ndarray, np.ndarray]:
            checkpoint()
            outputs, error = evaluate(np.require(block, np.float64, ["C", "W"]))
            winners = self._rank(outputs, error)
            return finish(self._scores(outputs), winners), winners == UNSURE

        exact_step = ceil(BLOCK_ENTRIES / max(coefficients.shape))
        tiles = min(FUSED_OPERATIONS // self.points.size, BLOCK_ENTRIES // len(bias)) // fused.TILE
        step = fused.TILE * int(np.clip(tiles, 1, 64)) if rough else exact_step
        parts = run_blocks(lambda block: classified(block, rough or exact), _blocks(X, step), "Classifying")
        results, unsure = (np.concatenate(each) for each in zip(*parts, strict=True))
        for rows in _blocks(np.flatnonzero(unsure), exact_step):
            results[rows] = classified(X[rows], exact)[0]
        return results


def _blocks(rows: np.ndarray, step: int) -> list[np.ndarray]:
    return [rows[start : start + step] for start in range(0, len(rows), step)]
