"""The RBF kernel."""

from dataclasses import dataclass

import numpy as np


def gram(X: np.ndarray, Y: np.ndarray, gamma: float) -> np.ndarray:
    """Return exp(−γ‖x − y‖²) for each row x of `X` and y of `Y`, in float64."""
    # Expanding the square cancels badly far from the origin.
    centre = np.mean(Y, axis=0, dtype=np.float64)
    X, Y = X - centre, Y - centre
    exponent = X @ (2 * gamma * Y.T)
    exponent -= gamma * np.einsum("ij,ij->i", X, X)[:, None]
    exponent -= gamma * np.einsum("ij,ij->i", Y, Y)
    return np.exp(np.minimum(exponent, 0, out=exponent), out=exponent)


@dataclass(frozen=True)
class RBF:
    """The kernel exp(−γ‖x − y‖²)."""

    gamma: float

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return gram(X, Y, self.gamma)
