"""Checking the points and labels that a kernel gets, and reducing their columns."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def finite(values: Any, name: str) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity. Leave those values out.")
    return array


def point_rows(X: ArrayLike, columns: int | None = None) -> np.ndarray:
    """Return a row for each point. Given `columns`, the rows must be that long."""
    points = finite(X, "X")
    if points.ndim not in (1, 2) or not points.size:
        raise ValueError(f"X has shape {points.shape}. Give a row of numbers for each point.")
    points = points.reshape(len(points), -1)
    if columns not in (None, points.shape[1]):
        raise ValueError(f"These points have {points.shape[1]} columns, and the kernel's others {columns}.")
    return points


def label_row(y: ArrayLike, count: int) -> np.ndarray:
    """Return the labels of `count` points as a flat array."""
    labels = np.asarray(y)
    if labels.shape not in ((count,), (count, 1)) or not count:
        raise ValueError(f"{count} points came with labels of shape {labels.shape}. Give each point a label.")
    return labels.ravel()


def distinct(labels: np.ndarray) -> np.ndarray:
    """Return the different labels, sorted."""
    if labels.dtype.kind == "f":
        finite(labels, "y")
    try:
        return np.unique(labels)
    except TypeError:
        raise ValueError("y has missing labels, or mixes text with numbers. Leave those rows out.") from None


def principal_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """Return the directions of the first `count` principal components, as rows.

    Where the points have fewer directions, the other rows are zero. Scaling would otherwise blow a component
    of pure rounding error up into an input.
    """
    _, strengths, axes = np.linalg.svd(centred, full_matrices=False)
    axes = axes[strengths > 1e-9 * strengths[0]][:count]
    return np.pad(axes, [(0, count - len(axes)), (0, 0)])
