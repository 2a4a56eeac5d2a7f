"""Kernel-target alignment, T = ⟨K, yyᵀ⟩ / (‖K‖ ‖yyᵀ‖), and its landscape for one qubit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qviz.alignment.fourier import exponential_sums


class Curve(NamedTuple):
    gammas: np.ndarray
    values: np.ndarray


def finite(values: ArrayLike, name: str) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity. Leave those values out.")
    return array


def signs(y: ArrayLike, count: int) -> np.ndarray:
    """Return `count` labels as ±1. Of any other two labels, the one that sorts last is +1."""
    labels = np.asarray(y)
    if labels.shape != (count,) or not count:
        raise ValueError(f"{count} points came with labels of shape {labels.shape}. Give each point a label.")
    if labels.dtype.kind in "fi" and (np.abs(finite(labels, "y")) == 1).all():
        return labels.astype(float)
    classes = np.unique(labels)
    if len(classes) != 2:
        raise ValueError(f"Alignment needs two classes, and y has {len(classes)}. Keep the rows of two.")
    return np.where(labels == classes[1], 1.0, -1.0)


def target_alignment(kernel: np.ndarray, y: ArrayLike) -> float:
    """Return T for a Gram matrix. Labels are not rescaled by class size."""
    labels = signs(y, len(kernel))
    return float(labels @ kernel @ labels / (len(labels) * np.linalg.norm(kernel)))


def from_powers(n: int, excess: float, Y: np.ndarray, S: np.ndarray, S2: np.ndarray) -> np.ndarray:
    """Return T from Σy and the squared moduli of Σy·exp(iγx), Σexp(iγx) and Σexp(2iγx)."""
    return (excess**2 + Y) / (2 * n * np.sqrt(3 * n**2 / 8 + S / 2 + S2 / 8))


def landscape(x: ArrayLike, y: ArrayLike, gammas: ArrayLike) -> np.ndarray:
    """Return T at each γ for the kernel cos²(γ(x − x′)/2), without a Gram matrix.

    N points and M values of γ cost O(N + M log M) if γ is evenly spaced, and O(NM) otherwise.
    """
    points, angles = finite(x, "x"), finite(gammas, "gammas")
    if points.shape not in ((points.size,), (points.size, 1)):
        raise ValueError(
            f"x has shape {points.shape}, but one qubit takes one number a point. Pick a column."
        )
    labels = signs(y, points.size)
    # Only differences matter, and small phases keep their precision.
    points = points.ravel() - points.mean()
    weights = np.stack([labels, np.ones_like(labels)])
    Y, S = np.abs(exponential_sums(points, weights, angles.ravel())) ** 2
    (S2,) = np.abs(exponential_sums(2 * points, weights[1:], angles.ravel())) ** 2
    return from_powers(len(points), labels.sum(), Y, S, S2).reshape(angles.shape)


def thin(curve: Curve, columns: int) -> Curve:
    """Keep a sorted curve's ends, and its lowest and highest point in each of `columns` equal columns."""
    gammas, values = curve
    starts = np.unique(np.searchsorted(gammas, np.linspace(gammas[0], gammas[-1], columns, endpoint=False)))
    lengths = np.diff(starts, append=len(values))
    keep = np.zeros(len(values), bool)
    keep[[0, -1]] = True
    for extreme in (np.minimum, np.maximum):
        hits = np.flatnonzero(values == extreme.reduceat(values, starts).repeat(lengths))
        keep[hits[np.searchsorted(hits, starts)]] = True
    return Curve(gammas[keep], values[keep])
