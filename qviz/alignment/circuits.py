"""The alignment of any PennyLane circuit, exactly or from shots.

A feature map is a quantum function `feature_map(x, gamma)` that applies the gates for one point. PennyLane
takes seconds to import, so `qviz.alignment` loads this module on first use.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml
from numpy.typing import ArrayLike

from qviz import limits
from qviz.alignment.target import signs, target_alignment
from qviz.kernels import simulator
from qviz.kernels.inputs import finite
from qviz.kernels.maps import separable_map as separable_map
from qviz.kernels.measuring import fidelities
from qviz.kernels.measuring import with_shots as with_shots
from qviz.kernels.quantum import QuantumKernel
from qviz.kernels.recording import queue_lock
from qviz.runtime import track

FeatureMap = Callable[[Any, Any], Any]

POINTS = 5_000


def draw_overlap(feature_map: FeatureMap, x: ArrayLike, other: ArrayLike, gamma: ArrayLike) -> str:
    """Return PennyLane's drawing of the circuit whose chance of reading all zeros is the kernel value.

    Parameters
    ----------
    feature_map : callable
        A PennyLane quantum function of one point and γ.
    x : array_like
        The point whose state is prepared.
    other : array_like
        The point whose preparation is undone.
    gamma : float or array_like
        The angle, or a row of parameters, that the map gets.

    Returns
    -------
    str
        The circuit, as text.

    Examples
    --------
    >>> from qviz import alignment
    >>> print(alignment.draw_overlap(alignment.separable_map, 0.5, 0.25, 3.0))
    0: ──H──RZ(1.50)──H──H†──RZ(0.75)†──H†─┤  Probs
    """

    def overlap() -> Any:
        feature_map(x, gamma)
        qml.adjoint(feature_map)(other, gamma)
        return qml.probs()

    with queue_lock:
        return qml.draw(overlap)()


def circuit_states(feature_map: FeatureMap, x: ArrayLike, gamma: Any, broadcast: bool = False) -> np.ndarray:
    """Return each point's state vector, as rows.

    Parameters
    ----------
    feature_map : callable
        A PennyLane quantum function of one point and γ.
    x : array_like
        The points, one to a row.
    gamma : float or array_like
        The angle, or a row of parameters, that the map gets.
    broadcast : bool
        Call the map once with all points, which is quicker. It must then index `x[..., i]`.

    Returns
    -------
    ndarray
        2^qubits amplitudes for each point. Qubits are in the order of their first use.

    Examples
    --------
    >>> from qviz import alignment
    >>> abs(alignment.circuit_states(alignment.separable_map, [0, 1], 3.1416)).round(3)
    array([[1., 0.],
           [0., 1.]])
    """
    kernel = QuantumKernel(feature_map, gamma=gamma, broadcast=broadcast)
    return simulator.states(kernel.circuits(finite(x, "x")))


def circuit_kernel(feature_map: FeatureMap, x: ArrayLike, gamma: Any, broadcast: bool = False) -> np.ndarray:
    """Return the exact Gram matrix |⟨x|x′⟩|².

    Parameters
    ----------
    feature_map : callable
        A PennyLane quantum function of one point and γ.
    x : array_like
        The points, one to a row.
    gamma : float or array_like
        The angle, or a row of parameters, that the map gets.
    broadcast : bool
        Call the map once with all points, which is quicker. It must then index `x[..., i]`.

    Returns
    -------
    ndarray
        The kernel value of each pair of points.

    Examples
    --------
    >>> from qviz import alignment
    >>> float(alignment.circuit_kernel(alignment.separable_map, [0, 1], 2.0)[0, 1].round(3))
    0.292
    """
    limits.check(len(np.asarray(x)), POINTS, "points", "Take a sample.")
    states = circuit_states(feature_map, x, gamma, broadcast)
    return fidelities(states, states)


def circuit_landscape(
    feature_map: FeatureMap,
    x: ArrayLike,
    y: ArrayLike,
    gammas: ArrayLike,
    *,
    shots: int | None = None,
    random_state: Any = None,
    broadcast: bool = False,
) -> np.ndarray:
    """Return T for each of `gammas`, which are numbers or rows of parameters, exactly or from `shots`.

    Parameters
    ----------
    feature_map : callable
        A PennyLane quantum function of one point and γ.
    x : array_like
        The points, one to a row.
    y : array_like
        Each point's label, of two kinds.
    gammas : array_like
        The angles, or rows of parameters, to try.
    shots : int, optional
        How often each pair's circuit is run. By default the kernel is exact.
    random_state : int, optional
        The seed of every random draw.
    broadcast : bool
        Call the map once with all points, which is quicker. It must then index `x[..., i]`.

    Returns
    -------
    ndarray
        T for each of `gammas`.

    Examples
    --------
    >>> from qviz import alignment
    >>> alignment.circuit_landscape(alignment.separable_map, [0, 1], [1, -1], [3.1416]).round(3)
    array([0.707])
    """
    labels, rng = signs(y, len(np.asarray(x))), np.random.default_rng(random_state)
    values = []
    for gamma in track(np.atleast_1d(finite(gammas, "gammas")), "Running circuits"):
        kernel = circuit_kernel(feature_map, x, gamma, broadcast)
        values.append(target_alignment(kernel if shots is None else with_shots(kernel, shots, rng), labels))
    return np.array(values)
