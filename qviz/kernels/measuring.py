"""Kernel values from the points' states, exactly or from a finite number of shots."""

import zlib
from typing import Any

import numpy as np

from qviz.kernels.rbf import gram


def fidelities(states: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return |⟨state|other⟩|² for each pair of rows."""
    if states is not others:
        overlaps = states @ others.conj().T
        return overlaps.real**2 + overlaps.imag**2
    # The real part is symmetric and the imaginary part antisymmetric, which halves the work.
    parts, mixed = states.view(float), np.ascontiguousarray(states.real) @ np.ascontiguousarray(states.imag).T
    return (parts @ parts.T) ** 2 + (mixed - mixed.T) ** 2


def projected_gram(bloch: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return exp(−mean over the qubits of ‖r − r′‖²), for Bloch vectors indexed [point, qubit, Pauli]."""
    return gram(bloch.reshape(len(bloch), -1), others.reshape(len(others), -1), 1 / bloch.shape[1])


def with_shots(kernel: np.ndarray, shots: int, random_state: Any = None) -> np.ndarray:
    """Return the estimate of `kernel` from `shots` runs of each pair's overlap circuit.

    The count of all-zero readings is binomial, so it is drawn at once rather than shot by shot.

    Parameters
    ----------
    kernel : ndarray
        The exact Gram matrix.
    shots : int
        How often each pair's circuit is run.
    random_state : int, optional
        The seed of every random draw.

    Returns
    -------
    ndarray
        A symmetric matrix with ones on its diagonal. It need not be positive semi-definite.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz import alignment
    >>> alignment.with_shots(np.array([[1, 0.5], [0.5, 1]]), shots=10, random_state=0)
    array([[1. , 0.6],
           [0.6, 1. ]])
    """
    if shots < 1 or shots != int(shots):
        raise ValueError(f"The number of shots must be a whole number, at least 1, not {shots}.")
    pairs = np.triu_indices(len(kernel), 1)
    estimate = np.eye(len(kernel))
    counts = np.random.default_rng(random_state).binomial(int(shots), kernel[pairs].clip(0, 1))
    estimate[pairs] = estimate.T[pairs] = counts / shots
    return estimate


def measured(chances: np.ndarray, points: np.ndarray, shots: int, seed: int) -> np.ndarray:
    """Return the share of `shots` that succeed. A point seeds its own row, so its batch does not matter."""
    counts = [
        np.random.default_rng(int(seed) << 32 | zlib.crc32(point.tobytes())).binomial(shots, row)
        for point, row in zip(points, chances.clip(0, 1), strict=True)
    ]
    return np.array(counts) / shots


def nearest_semidefinite(kernel: np.ndarray) -> np.ndarray:
    """Return the nearest positive semi-definite matrix: the same, less its negative eigenvalues."""
    values, vectors = np.linalg.eigh(kernel)
    root = vectors * np.sqrt(values.clip(0))
    return root @ root.T
