"""The RBF kernel expansion f(x) = Σ c_n k(x_n, x) + b, which every annealed model ends as."""

from dataclasses import dataclass, replace

import numpy as np

from qviz.runtime import run_blocks

BLOCK_ENTRIES = 2**19
"""Kernel values computed at a time, so that memory does not grow with the number of rows."""
FUSED_OPERATIONS = 2**28
"""Rows × points × features in one block of the compiled loop: about 20 ms."""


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

    def winner(
        self, X: np.ndarray, mean: float | np.ndarray = 0.0, spread: float | np.ndarray = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the largest output's index at each row of (X − mean) / spread, and its lead over the next.

        One output f counts as (0, f). The work is in float32, and a row whose lead is within the rounding
        error is done again in float64.
        """
        from qviz.kernels import fused

        if self.coefficients.ndim == 1:
            pair = np.array([0.0, 1.0])
            both = replace(self, coefficients=np.outer(self.coefficients, pair), bias=self.bias * pair)
            return both.winner(X, mean, spread)
        middle, unit = self.points.mean(axis=0), np.sqrt(self.gamma / np.log(2))
        centre, factor = mean + middle * spread, np.full(len(middle), unit) / spread
        points, coefficients = fused.pack((self.points - middle) * unit, self.coefficients)
        bias = np.zeros(self.coefficients.shape[1]) + self.bias
        index, lead = np.empty(len(X), np.intp), np.empty(len(X), np.float32)
        step = fused.TILE * int(np.clip(FUSED_OPERATIONS // points.size // fused.TILE, 1, 64))

        def fill(start: int) -> None:
            rows = slice(start, start + step)
            block = np.require(X[rows], np.float64, ["C", "W"])
            fused.rank(block, centre, factor, points, coefficients, bias, index[rows], lead[rows])
            close = np.flatnonzero(lead[rows] <= 0)
            if len(close):
                exact = (
                    gram((block[close] - mean) / spread, self.points, self.gamma) @ self.coefficients + bias
                )
                index[start + close] = exact.argmax(axis=1)
                lead[start + close] = np.ptp(np.sort(exact)[:, -2:], axis=1)

        run_blocks(fill, range(0, len(X), step), "Classifying")
        return index, lead
