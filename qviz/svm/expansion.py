"""The RBF kernel expansion f(x) = Σ c_n k(x_n, x) + b, which every annealed model ends as."""

from dataclasses import dataclass

import numpy as np

from qviz.runtime import run_blocks

BLOCK_ENTRIES = 2**19
"""Kernel values computed at a time, so that memory does not grow with the number of rows."""


def gram(X: np.ndarray, Y: np.ndarray, gamma: float) -> np.ndarray:
    """Return exp(−γ‖x − y‖²) for each row x of `X` and y of `Y`, in float64."""
    # Expanding the square cancels badly far from the origin.
    centre = np.mean(Y, axis=0, dtype=np.float64)
    X, Y = X - centre, Y - centre
    exponent = X @ (2 * gamma * Y.T)
    exponent -= gamma * np.einsum("ij,ij->i", X, X)[:, None]
    exponent -= gamma * np.einsum("ij,ij->i", Y, Y)
    return np.exp(np.minimum(exponent, 0, out=exponent), out=exponent)


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """`coefficients` has a row for each of `points`, and a column for each output if there are several."""

    points: np.ndarray
    coefficients: np.ndarray
    gamma: float
    bias: float | np.ndarray = 0.0

    def decision(self, X: np.ndarray) -> np.ndarray:
        """Return f at each row of `X`, in float64."""
        values = np.empty((len(X), *self.coefficients.shape[1:]))
        step = max(BLOCK_ENTRIES // len(self.points), 1)

        def fill(start: int) -> None:
            rows = slice(start, start + step)
            values[rows] = gram(X[rows], self.points, self.gamma) @ self.coefficients + self.bias

        run_blocks(fill, range(0, len(X), step), "Predicting")
        return values

    def argmax(self, X: np.ndarray) -> np.ndarray:
        """Return the index of the largest output at each row of `X`."""
        return self.decision(X).argmax(axis=1)
