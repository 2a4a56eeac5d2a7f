"""Feature maps as PennyLane circuits, run on its state-vector simulator.

A feature map is a quantum function `feature_map(x, gamma)` that applies the gates for one point. The kernel
of N points comes from their N state vectors, not from a circuit for each pair. PennyLane takes seconds to
import, so `qviz.alignment` loads this module on first use.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml
from numpy.typing import ArrayLike
from pennylane.tape import QuantumScript, make_qscript

from qviz import limits
from qviz.alignment.target import finite, signs, target_alignment
from qviz.runtime import track

FeatureMap = Callable[[Any, Any], Any]

POINTS = 5_000
AMPLITUDES = 2**25


def separable_map(x: ArrayLike, gamma: ArrayLike) -> None:
    """Apply H · RZ(γx) · H to a qubit for each feature. With one feature this is the paper's map.

    Parameters
    ----------
    x : array_like
        One point, or a row for each of several.
    gamma : float or array_like
        One angle, or one for each feature.

    Examples
    --------
    >>> from qviz import alignment
    >>> alignment.circuit_kernel(alignment.separable_map, [0, 1], 2.0).round(3)
    array([[1.   , 0.292],
           [0.292, 1.   ]])
    """
    angles = np.atleast_1d(np.multiply(gamma, x))
    for wire in range(angles.shape[-1]):
        qml.Hadamard(wire)
        qml.RZ(angles[..., wire], wire)
        qml.Hadamard(wire)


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
    points = finite(x, "x")
    record = make_qscript(feature_map.func if isinstance(feature_map, qml.QNode) else feature_map)
    circuits = [record(part, gamma).operations for part in ([points] if broadcast else points)]
    wires = list(dict.fromkeys(wire for gates in circuits for gate in gates for wire in gate.wires))
    if not wires:
        raise ValueError("The feature map applied no gate. Give a quantum function of (x, gamma).")
    limits.check(len(points) * 2 ** len(wires), AMPLITUDES, "amplitudes", "Use fewer points or qubits.")
    tapes = [QuantumScript(gates, [qml.state()]) for gates in _merged(circuits)]
    states = np.vstack(qml.execute(tapes, qml.device("default.qubit", wires=wires), diff_method=None))
    if broadcast:
        alone = circuit_states(feature_map, points[-1:], gamma)
        if states.shape != (len(points), alone.size) or not np.allclose(states[-1], alone):
            raise ValueError(
                "The feature map gives other states for a batch than for one point. Index x as x[..., i], "
                "or leave `broadcast` off."
            )
    # Equal points merge into a circuit without a batch.
    return np.broadcast_to(states, (len(points), states.shape[1]))


def _merged(circuits: list[list[Any]]) -> list[list[Any]]:
    """Return one circuit with batched parameters, or all of them if their gates differ or cannot batch."""
    if len({len(gates) for gates in circuits}) > 1:
        return circuits
    merged = []
    for gates in zip(*circuits, strict=True):
        leaves, structures = zip(*map(qml.pytrees.flatten, gates), strict=True)
        if any(structure != structures[0] for structure in structures):
            return circuits
        parameters = [np.array(values) for values in zip(*leaves, strict=True)]
        if all((values == values[0]).all() for values in parameters):
            merged.append(gates[0])
        elif gates[0] in qml.ops.qubit.attributes.supports_broadcasting:
            merged.append(qml.pytrees.unflatten(parameters, structures[0]))
        else:
            return circuits
    return [merged]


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
    return np.abs(states.conj() @ states.T) ** 2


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
    >>> from qviz import alignment
    >>> import numpy as np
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
