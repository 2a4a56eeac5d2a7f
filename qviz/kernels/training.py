"""Centred alignment (Cortes, Mohri and Rostamizadeh 2012), its exact gradient, and the climb along it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from qviz import limits
from qviz.kernels import simulator
from qviz.kernels.inputs import distinct, finite, label_row
from qviz.kernels.measuring import projected_gram
from qviz.runtime import track

if TYPE_CHECKING:
    from qviz.kernels.quantum import QuantumKernel

ROWS = 500
"""Training uses a random sample of at most this many rows, since a step costs their number squared."""


def centred_alignment(kernel: ArrayLike, y: ArrayLike, numeric: bool | None = None) -> float:
    """Return the cosine between a Gram matrix and the ideal one, after both are centred.

    Unlike the plain alignment, it gives a constant kernel 0 however unequal the classes are.

    Parameters
    ----------
    kernel : array_like
        The Gram matrix.
    y : array_like
        Each point's class, or a number to predict.
    numeric : bool, optional
        Whether y is a number to predict. By default it is if it has fractions, or over 50 different values,
        or more than one for every two points.

    Returns
    -------
    float
        From 0 for a kernel that says nothing about y, to 1.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz import alignment
    >>> y = [1] * 9 + [-1]
    >>> alignment.target_alignment(np.ones((10, 10)), y), alignment.centred_alignment(np.ones((10, 10)), y)
    (0.64, 0.0)
    """
    matrix = finite(kernel, "The kernel")
    return _alignment(matrix, ideal_kernel(target_columns(y, len(matrix), numeric)))[0]


def target_columns(y: ArrayLike, count: int, numeric: bool | None) -> np.ndarray:
    """Return a numeric target as one column, or classes as a column of 0 and 1 for each."""
    labels = label_row(y, count)
    values = distinct(labels)
    if numeric is None and labels.dtype.kind in "fiu":
        numeric = (values % 1).any() or len(values) > min(limits.CLASSES, count / 2)
    if numeric:
        return finite(labels, "y").reshape(-1, 1)
    limits.check(len(values), limits.CLASSES, "classes", "For a number to predict, pass numeric=True.")
    return (labels[:, None] == values).astype(float)


def ideal_kernel(targets: np.ndarray) -> np.ndarray:
    """Return the centred ideal kernel, with a norm of 1."""
    if not np.ptp(targets, axis=0).any():
        raise ValueError("y has only one value, so there is nothing to align the kernel with.")
    centred = targets - targets.mean(axis=0)
    return centred @ centred.T / np.linalg.norm(centred.T @ centred)


def _alignment(kernel: np.ndarray, ideal: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the centred alignment, and its slope by each kernel value."""
    centred = kernel - kernel.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    norm = np.linalg.norm(centred)
    if norm <= 1e-13 * np.linalg.norm(kernel):  # constant, but for rounding
        return 0.0, np.zeros_like(kernel)
    value = float(np.vdot(centred, ideal) / norm)
    return value, (ideal - value * centred / norm) / norm


def gradient(kernel: "QuantumKernel", X: np.ndarray, ideal: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the alignment and its slope by each of `kernel.parameters`. The kernel must be `trainable`."""
    inputs = kernel.inputs(X)
    if kernel.feature_map == "angle":
        matrix = kernel(X)
        value, by_kernel = _alignment(matrix, ideal)
        # A kernel value that is only rounding error would be magnified by the tangent in `_by_angle`.
        weights = by_kernel * np.where(matrix > 1e-14, matrix, 0)
        if kernel.projected:
            weights *= 2 / inputs.shape[1]
        qubits = zip(kernel.layer_count * (inputs - inputs.mean(axis=0)).T, kernel.parameters, strict=True)
        return value, np.array([_by_angle(weights, x, gamma, kernel.projected) for x, gamma in qubits])

    from qviz.kernels.recording import differentiable

    circuits, pull_back = differentiable(lambda at: kernel.circuits(inputs, at), kernel.parameters)
    states = simulator.states(circuits)
    value, adjoint = (_by_projections if kernel.projected else _by_overlaps)(states, ideal)
    return value, pull_back(simulator.slopes(circuits, states, adjoint))


def _by_angle(weights: np.ndarray, x: np.ndarray, gamma: float, projected: bool) -> float:
    """Return the angle map's slope by one qubit's γ: −Σ weights · Δ · tan(γΔ/2) over the pairs' distances Δ.

    The projected kernel has sin(γΔ) in place of the tangent. Sines and cosines of differences are expanded
    into products, which is quicker than taking them for each pair.
    """
    turns = gamma * x if projected else gamma * x / 2
    cos, sin = np.cos(turns), np.sin(turns)
    if not projected:
        cosines = np.c_[cos, sin] @ np.array([cos, sin])
        cosines += 1e-100  # Where one is exactly 0, so is its weight.
        weights = np.divide(weights, cosines, out=cosines)
    return -2 * x @ (sin * (weights @ cos) - cos * (weights @ sin))


def _by_overlaps(states: np.ndarray, ideal: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the alignment, and its slope by the states in the form that `simulator.slopes` takes."""
    overlaps = states @ states.conj().T
    value, by_kernel = _alignment(np.abs(overlaps) ** 2, ideal)
    return value, 2 * (by_kernel * overlaps) @ states


def _by_projections(states: np.ndarray, ideal: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the same for the projected kernel."""
    bloch = simulator.bloch_vectors(states)
    matrix = projected_gram(bloch, bloch)
    value, by_kernel = _alignment(matrix, ideal)
    weights = 4 * by_kernel * matrix / bloch.shape[1]
    by_bloch = np.tensordot(weights - np.diag(weights.sum(axis=1)), bloch, 1)
    observables = np.tensordot(by_bloch, simulator.PAULIS, 1).swapaxes(0, 1)
    parts = (simulator.apply(each, (qubit,), states) for qubit, each in enumerate(observables))
    return value, reduce(np.add, parts)


def climbing(
    kernel: "QuantumKernel", X: np.ndarray, y: ArrayLike, steps: int, numeric: bool | None = None
) -> Iterator[tuple[Any, float]]:
    """Yield the best kernel so far and its alignment, before the first step and after each.

    The steps are Rprop's: an angle's step grows while its slope keeps its sign, and halves when that turns.
    So there is no learning rate to choose. The kernel must be `trainable`. Shots are not simulated.
    """
    targets = target_columns(y, len(X), numeric)
    # Each class's first row is kept, so that the sample cannot lose a rare class altogether.
    order = np.r_[targets.argmax(axis=0), np.random.default_rng(kernel.random_state).permutation(len(X))]
    rows = np.unique(order[:ROWS]) if len(X) > ROWS else np.arange(len(X))
    ideal, exact = ideal_kernel(targets[rows]), replace(kernel, shots=None)
    parameters = kernel.parameters
    # The longest stride is half a radian for a weight, and half the angles' starting size for an angle.
    longest = np.ones_like(parameters) / 2
    longest[: np.size(kernel.gamma)] *= np.abs(kernel.gamma).mean() or 1
    stride, before = longest / 5, np.zeros_like(parameters)
    best = kernel, -np.inf
    for _ in track(range(steps + 1), "Training the kernel"):
        value, slope = gradient(exact.with_parameters(parameters), X[rows], ideal)
        if value > best[1]:
            best = kernel.with_parameters(parameters), value
        yield best
        # A slope of pure rounding error has a sign too, which must not move its angle.
        direction = np.where(np.abs(slope * longest) > 1e-12, np.sign(slope), 0)
        turned = direction * before < 0
        stride = np.where(turned, stride / 2, np.minimum(1.2 * stride, longest))
        before = np.where(turned, 0, direction)
        parameters = parameters + stride * before
