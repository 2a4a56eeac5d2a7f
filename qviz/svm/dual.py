"""Q-SVR's problem: the dual of ε-insensitive regression, its constraints turned into penalties.

With d = α − α̂ and the Gram matrix G (Pasetto et al. 2022):

    E = ½ dᵀGd + ε Σ(α + α̂) − yᵀd + ξ (Σd)² + β Σ α α̂          f(x) = Σ d_n k(x_n, x) + b
"""

import numpy as np

from qviz.annealing import Encoding, Problem
from qviz.annealing.ising import strips
from qviz.kernels.expansion import Kernel
from qviz.svm.combining import TrainingSet


class Dual(Problem):
    """E as a problem in every α, followed by every α̂."""

    def __init__(
        self,
        points: np.ndarray,
        y: np.ndarray,
        kernel: Kernel,
        encoding: Encoding,
        epsilon: float,
        xi: float,
        beta: float,
    ) -> None:
        self._arguments = points, y, kernel, encoding, epsilon, xi, beta
        self.points = points
        self.beta = beta
        self.rows = TrainingSet(kernel(points, points), y, epsilon, encoding.high)
        n = len(y)
        H = np.empty((2, n, 2, n))
        for rows in strips(n, 4 * n):
            square = self.rows.gram[rows] / 2 + xi
            H[0, rows, 0] = H[1, rows, 1] = square
            H[0, rows, 1] = H[1, rows, 0] = beta / 2 * np.eye(len(square), n, rows.start) - square
        super().__init__(H.reshape(2 * n, 2 * n), np.concatenate([epsilon - y, epsilon + y]), encoding)

    def __reduce__(self) -> tuple:
        # G and H grow with the square of the rows, so a saved model holds only what rebuilds them.
        return type(self), self._arguments

    @staticmethod
    def coefficients(values: np.ndarray) -> np.ndarray:
        """Return d = α − α̂ for one state's decoded variables, or for a stack of them."""
        alpha, alpha_hat = np.split(values, 2, axis=-1)
        return alpha - alpha_hat

    def without_overlap_penalty(self) -> Problem:
        """Return the problem at β = 0, which is convex and has the same continuous optimum."""
        overlap = self.beta / 2 * np.kron([[0, 1], [1, 0]], np.eye(len(self.points)))
        return Problem(self.H - overlap, self.g, self.encoding)
