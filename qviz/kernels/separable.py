"""The angle map's closed form, K = Π cos²(γ_q Δx_q / 2), with one qubit and one angle for each feature.

Each factor is the dot product of two vectors (1, cos γx, sin γx)/√2, so K = ΦᵀΦ with 3^Q rows in Φ. That
makes the alignment, its gradient and an SVM's prediction linear in the number of points. Points are indexed
[..., point, qubit] and angles [..., qubit]; leading axes are independent runs.
"""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from qviz import limits

QUBITS = 6
_COSINES, _SINES = np.s_[..., 1, :, :], np.s_[..., 2, :, :]


def separable_features(X: np.ndarray, gammas: ArrayLike) -> np.ndarray:
    """Return a row for each point, such that the dot product of two rows is their kernel value."""
    limits.check(X.shape[-1], QUBITS, "qubits", "Keep the first few principal components.")
    angles = X * np.atleast_1d(gammas)[..., None, :]
    factors = (_one_qubit(angles[..., qubit]) for qubit in range(X.shape[-1]))
    return reduce(_tensor, factors).mT


def _one_qubit(angles: np.ndarray) -> np.ndarray:
    """Return the rows (1, cos, sin)/√2, with a column for each point."""
    rows = np.ones((*angles.shape[:-1], 3, angles.shape[-1]))
    np.cos(angles, out=rows[..., 1, :])
    np.sin(angles, out=rows[..., 2, :])
    rows *= 0.5**0.5
    return rows


def _tensor(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left[..., :, None, :] * right[..., None, :, :]).reshape(*left.shape[:-2], -1, left.shape[-1])


def angle_gram(turns: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return K for points that turn each qubit by these angles, three qubits to a matrix product."""
    groups = (slice(start, start + 3) for start in range(0, turns.shape[1], 3))
    factors = (separable_features(turns[:, q], 1.0) @ separable_features(others[:, q], 1.0).T for q in groups)
    return reduce(np.multiply, factors).clip(0, 1)


def bloch_vectors(turns: np.ndarray) -> np.ndarray:
    """Return ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of qubits that are turned by these angles, along a new last axis."""
    return np.stack([np.zeros_like(turns), -np.sin(turns), np.cos(turns)], axis=-1)


def alignment_gradient(X: np.ndarray, y: np.ndarray, gammas: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return T and its derivative by each angle, for labels ±1."""
    phi = separable_features(X, gammas).mT
    count = y.shape[-1]
    # With K = ΦᵀΦ, ⟨K, yyᵀ⟩ = ‖Φy‖² and ‖K‖ = ‖ΦΦᵀ‖.
    signed, moments = phi @ y[..., None], phi @ phi.mT
    norm = np.linalg.norm(moments, axis=(-2, -1), keepdims=True)
    value = signed.mT @ signed / (count * norm)
    by_phi = 2 / (count * norm) * signed * y[..., None, :]
    by_phi -= 2 * value / norm**2 * moments @ phi
    slopes = np.empty((*phi.shape[:-2], X.shape[-1]))
    for qubit in range(X.shape[-1]):
        # Turning one qubit sends its cosine rows to minus its sine rows, and its sine rows to the cosines.
        shape = (*phi.shape[:-2], 3**qubit, 3, -1, count)
        rows, by_rows = phi.reshape(shape), by_phi.reshape(shape)
        by_turn = by_rows[_SINES] * rows[_COSINES] - by_rows[_COSINES] * rows[_SINES]
        slopes[..., qubit] = np.vecdot(by_turn.sum(axis=(-3, -2)), X[..., qubit])
    return value[..., 0, 0], slopes
