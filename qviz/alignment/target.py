"""Kernel-target alignment, T = ⟨K, yyᵀ⟩ / (‖K‖ ‖yyᵀ‖), and its landscape for one qubit."""

import numpy as np
from numpy.typing import ArrayLike

from qviz.alignment.fourier import exponential_sums
from qviz.kernels.inputs import distinct, finite, label_row
from qviz.kernels.training import centred_alignment as centred_alignment


def signs(y: ArrayLike, count: int) -> np.ndarray:
    """Return `count` labels as ±1. Of any other two labels, the one that sorts last is +1."""
    labels = label_row(y, count)
    if labels.dtype.kind in "fi" and (np.abs(labels) == 1).all():
        return labels.astype(float)
    classes = distinct(labels)
    if len(classes) != 2:
        raise ValueError(f"Alignment needs two classes, and y has {len(classes)}. Keep the rows of two.")
    return np.where(labels == classes[1], 1.0, -1.0)


def target_alignment(kernel: np.ndarray, y: ArrayLike) -> float:
    """Return T for a Gram matrix. Labels are not rescaled by class size.

    Parameters
    ----------
    kernel : ndarray
        The Gram matrix K.
    y : array_like
        Each point's label, of two kinds.

    Returns
    -------
    float
        T = ⟨K, yyᵀ⟩ / (‖K‖ ‖yyᵀ‖).

    Examples
    --------
    >>> from qviz import alignment
    >>> import numpy as np
    >>> alignment.target_alignment(np.eye(4), [1, 1, -1, -1])
    0.5
    """
    labels = signs(y, len(kernel))
    return float(labels @ kernel @ labels / (len(labels) * np.linalg.norm(kernel)))


def from_powers(n: int, excess: float, Y: np.ndarray, S: np.ndarray, S2: np.ndarray) -> np.ndarray:
    """Return T from Σy and the squared moduli of Σy·exp(iγx), Σexp(iγx) and Σexp(2iγx)."""
    return (excess**2 + Y) / (2 * n * np.sqrt(3 * n**2 / 8 + S / 2 + S2 / 8))


def landscape(x: ArrayLike, y: ArrayLike, gammas: ArrayLike) -> np.ndarray:
    """Return T at each γ for the kernel cos²(γ(x − x′)/2), without a Gram matrix.

    N points and M values of γ cost about O(N + M log M), or O(NM) if γ is both uneven and sparse.

    Parameters
    ----------
    x : array_like
        One number for each point.
    y : array_like
        Each point's label, of two kinds.
    gammas : array_like
        The rotation angles γ.

    Returns
    -------
    ndarray
        T, in the shape of `gammas`.

    Examples
    --------
    >>> from qviz import alignment
    >>> alignment.landscape([0, 1], ["ice", "rock"], [0, 3.1416]).round(3)
    array([0.   , 0.707])
    """
    points, angles = finite(x, "x"), finite(gammas, "gammas")
    if points.shape not in ((points.size,), (points.size, 1)):
        raise ValueError(f"x has shape {points.shape}. One qubit takes one number a point: pick a column.")
    labels = signs(y, points.size)
    # Only differences matter, and small phases keep their precision.
    points = points.ravel() - points.mean()
    weights = np.stack([labels, np.ones_like(labels)])
    Y, S = np.abs(exponential_sums(points, weights, angles.ravel())) ** 2
    (S2,) = np.abs(exponential_sums(2 * points, weights[1:], angles.ravel())) ** 2
    return from_powers(len(points), labels.sum(), Y, S, S2).reshape(angles.shape)
