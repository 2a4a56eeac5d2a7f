"""The quantum kernel that users and estimators call. PennyLane is imported only to simulate a circuit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from qviz import limits
from qviz.kernels import measuring, separable, simulator, training
from qviz.kernels.inputs import finite, point_rows, principal_axes
from qviz.runtime import last, track

MAPS = {"angle": "Angle (no entanglement)", "zz": "ZZ (entangled)", "reupload": "Re-uploading (entangled)"}
ENOUGH_QUBITS = 8
"""With fewer, the angle kernel has too low a rank to match RBF, and wraps round unless γ is kept small."""
LAYERS = 100
VALUES = 2**29
"""The most kernel values of one call."""
_BLOCK = 2**21
"""Amplitudes or kernel values held at a time."""


class Fit(NamedTuple):
    """What the training rows fixed."""

    columns: int
    mean: tuple[float, ...] = ()
    axes: tuple[tuple[float, ...], ...] = ()
    """The principal components, if there are more columns than qubits."""


@dataclass(frozen=True, repr=False)
class QuantumKernel:
    """The overlap |⟨ψ(x)|ψ(x′)⟩|² of the states that a simulated circuit makes from two points.

    Call it on one set of points or two for their Gram matrix. Every qviz estimator takes it as `kernel`, and
    so do scikit-learn's SVC and SVR. It never changes: `fitted` and `aligned` return copies.

    Parameters
    ----------
    feature_map : {"angle", "zz", "reupload"} or callable
        The circuit: the paper's, which entangles nothing; Qiskit's ZZ map with linear entanglement; data
        re-uploading with trainable rotations; or your own PennyLane function of `(x, gamma)`.
    layers : int, optional
        How often the map is applied. By default twice for "zz" and "reupload", and otherwise once.
    qubits : int, optional
        By default one for each column. With more, the columns are repeated. With fewer, `fitted` takes
        principal components. "angle" takes any number, and the other maps up to 20. Given neither qubits
        nor gamma, `fitted` repeats the columns of an untrained "angle" kernel to fill at least 8.
    gamma : float or array_like, optional
        The angle by which a feature of 1 turns its qubit, or one for each qubit. The default suits
        standardised columns: for "angle" it is 1.4/√qubits, or 1.8/√qubits from 8 qubits on. Your own map
        gets it in any shape, and by default 1.
    weights : array_like, optional
        The trainable rotations of "reupload", indexed [layer, qubit]. By default all are 1.
    shots : int, optional
        Estimate each value from this many runs of the circuit. By default values are exact.
    projected : bool
        Compare only each qubit's Bloch vector r: the kernel is exp(−mean of ‖r − r′‖² over the qubits).
    align : bool
        Have `fitted`, and so every estimator, train the angles on its training rows.
    broadcast : bool
        Call your own map once with all points, which is quicker. It must then index `x[..., i]`.
    random_state : int
        The seed of the shots, and of the rows that are sampled for training.
    fit : tuple, optional
        What `fitted` took from the training rows. Leave it out.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import make_circles
    >>> from sklearn.svm import SVC
    >>> X, y = make_circles(60, noise=0.1, factor=0.4, random_state=0)
    >>> kernel = qviz.QuantumKernel("angle", gamma=1.0)
    >>> kernel(X[:2], X).shape
    (2, 60)
    >>> SVC(kernel=kernel.aligned(X, y), C=10).fit(X, y).score(X, y) > 0.9
    True
    """

    feature_map: str | Callable[[Any, Any], Any] = "angle"
    _: KW_ONLY
    layers: int | None = None
    qubits: int | None = None
    gamma: Any = None
    weights: Any = None
    shots: int | None = None
    projected: bool = False
    align: bool = False
    broadcast: bool = False
    random_state: int = 0
    fit: Fit | None = None

    def __post_init__(self) -> None:
        if not callable(self.feature_map) and self.feature_map not in MAPS:
            raise ValueError(
                f"There is no map {self.feature_map!r:.60}. Choose {', '.join(MAPS)}, or give a PennyLane "
                "function of (x, gamma)."
            )
        for name, least in {"layers": 1, "qubits": 1, "shots": 1, "random_state": 0}.items():
            value = getattr(self, name)
            is_default = value is None and name != "random_state"
            if not (is_default or (isinstance(value, int | np.integer) and value >= least)):
                raise ValueError(f"{name} must be a whole number, at least {least}, not {value!r:.60}.")
        limits.check(self.layer_count, LAYERS, "layers")
        limits.check(self.qubits or 0, limits.TABLE_COLUMNS if self._is_angle else simulator.QUBITS, "qubits")
        if self.weights is not None and self.feature_map != "reupload":
            raise ValueError('Only the "reupload" map has weights.')
        for name in ("gamma", "weights"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _hashable(finite(getattr(self, name), name)))

    def __repr__(self) -> str:
        arguments = [getattr(self.feature_map, "__name__", repr(self.feature_map))]
        for field in fields(self):
            if field.name not in ("feature_map", "fit") and getattr(self, field.name) != field.default:
                arguments.append(f"{field.name}={getattr(self, field.name)}")
        return f"QuantumKernel({', '.join(arguments)})"

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
        """Return the kernel value of each row of X with each row of Y, or of X."""
        if Y is not None and not np.array_equal(X, Y):
            return self.against(Y)(X)
        inputs = self.inputs(X)
        limits.check(len(inputs) ** 2, VALUES, "kernel values", "Take a sample.")
        embedded, _ = self._embed(inputs)
        matrix = self._compare(embedded, embedded)
        if self.shots and not self.projected:
            estimate = measuring.with_shots(matrix, self.shots, self.random_state)
            return measuring.nearest_semidefinite(estimate)
        return matrix

    def against(self, Y: ArrayLike) -> Callable[[ArrayLike], np.ndarray]:
        """Return the function X → kernel(X, Y), which simulates Y only once."""
        others, wires = self._embed(self.inputs(Y))
        columns = point_rows(Y).shape[1]
        step = max(_BLOCK // max(len(others), others[0].size, 2 ** len(wires)), 1)

        def cross(X: ArrayLike) -> np.ndarray:
            inputs = self.inputs(point_rows(X, columns))
            limits.check(len(inputs) * len(others), VALUES, "kernel values", "Take the points in parts.")
            matrix = np.empty((len(inputs), len(others)))
            for start in track(range(0, len(inputs), step), "Comparing states"):
                rows = slice(start, start + step)
                matrix[rows] = self._compare(self._embed(inputs[rows], wires)[0], others)
            if self.shots and not self.projected:
                return measuring.measured(matrix, inputs, self.shots, self.random_state)
            return matrix

        return cross

    def fitted(self, X: ArrayLike, y: ArrayLike | None = None, numeric: bool | None = None) -> Self:
        """Return a copy with its principal components and default angle fixed on training rows.

        With `align`, its angles are trained too. A kernel that is fitted already stays as it is.
        """
        if self.fit:
            return self
        if self.align:
            return self.aligned(X, y, numeric=numeric)
        if self._is_angle and self.qubits is None and self.gamma is None and not self.projected:
            columns = point_rows(X).shape[1]
            return replace(self, qubits=columns * math.ceil(ENOUGH_QUBITS / columns))._fixed_on(X)
        return self._fixed_on(X)

    def _fixed_on(self, X: ArrayLike) -> Self:
        points = point_rows(X)
        fit = Fit(points.shape[1])
        if self.qubits and self.qubits < fit.columns:
            mean = points.mean(axis=0)
            fit = Fit(fit.columns, _hashable(mean), _hashable(principal_axes(points - mean, self.qubits)))
        kernel = replace(self, fit=fit)
        return replace(kernel, gamma=self._angles(kernel.inputs(points).var(axis=0))[0])

    def aligned(self, X: ArrayLike, y: Any, steps: int = 40, numeric: bool | None = None) -> Self:
        """Return a fitted copy whose angles are trained by centred alignment with classes or a number y.

        `numeric` says which y is, as in `qviz.alignment.centred_alignment`.
        """
        return last(training.climbing(self.trainable(X), point_rows(X), y, steps, numeric))[0]

    def trainable(self, X: ArrayLike) -> Self:
        """Return a fitted copy with an angle of its own for each qubit."""
        kernel = self if self.fit else replace(self, align=False)._fixed_on(X)
        qubits = kernel.inputs(X).shape[1]
        gamma, weights = kernel._angles(np.ones(qubits))
        return replace(kernel, gamma=gamma if self._is_own else gamma * np.ones(qubits), weights=weights)

    @property
    def parameters(self) -> np.ndarray:
        """A trainable kernel's angles and weights, in one row."""
        return np.r_[np.ravel(self.gamma), np.ravel(self.weights or ())]

    def with_parameters(self, parameters: np.ndarray) -> Self:
        """Return a trainable kernel's copy with other `parameters`."""
        gamma, weights = self._unpacked(parameters)
        return replace(self, gamma=gamma, weights=weights)

    @property
    def is_fitted(self) -> bool:
        return self.fit is not None

    @property
    def layer_count(self) -> int:
        return self.layers or (2 if self.feature_map in ("zz", "reupload") else 1)

    @property
    def note(self) -> str:
        """What a page or command should say about the features."""
        if not (self.fit and self.fit.axes):
            return ""
        components = "1 principal component" if self.qubits == 1 else f"{self.qubits} principal components"
        return f"{self.fit.columns} features were reduced to {components}, one a qubit, on the training rows."

    def inputs(self, X: ArrayLike) -> np.ndarray:
        """Return the points as the map gets them, with a column for each qubit."""
        points = point_rows(X, self.fit.columns if self.fit else None)
        if self.fit and self.fit.axes:
            return (points - self.fit.mean) @ np.transpose(self.fit.axes)
        columns = points.shape[1]
        if columns > (self.qubits or columns):
            raise ValueError(
                f"{columns} columns do not fit {self.qubits} qubits. Use kernel.fitted(X), which takes the "
                "principal components of the training rows X."
            )
        return points[:, np.arange(self.qubits) % columns] if self.qubits else points

    def turns(self, X: ArrayLike) -> np.ndarray | None:
        """Return z such that K = Π cos²((z − z′)/2) for the exact angle kernel, and None for any other."""
        return self._turns(self.inputs(X)) if self._is_angle and not (self.shots or self.projected) else None

    def circuits(
        self, inputs: np.ndarray, parameters: Any = None, wires: Sequence[Any] = ()
    ) -> list[simulator.Circuit]:
        """Return the gates for these `inputs`, as the simulator takes them."""
        from qviz.kernels import maps, recording

        angles = self._angles(np.ones(inputs[0].size)) if parameters is None else self._unpacked(parameters)

        def apply(x: np.ndarray) -> None:
            maps.apply_layers(self.feature_map, self.layer_count, x, *angles)

        if self._is_own and self.broadcast and parameters is None:
            recording.check_broadcast(apply, inputs)
        return recording.record(apply, inputs, self.broadcast or not self._is_own, wires)

    @property
    def _is_own(self) -> bool:
        return callable(self.feature_map)

    @property
    def _is_angle(self) -> bool:
        return self.feature_map == "angle"

    def _angles(self, variances: np.ndarray) -> tuple[Any, Any]:
        """Return γ and the weights, with the defaults for inputs of these variances."""
        qubits, layers = len(variances), self.layer_count
        if self._is_own:
            return np.array(1.0 if self.gamma is None else self.gamma)[()], None
        # A map's states move `speed` times as fast as γx. Dividing by it makes the kernels equally wide.
        speed = {"angle": layers, "zz": 8 * layers**0.5, "reupload": layers**0.5}[str(self.feature_map)]
        spread = np.sqrt(4 * variances.mean() if self.projected else variances.sum()) or 1.0
        width = 1.8 if qubits >= ENOUGH_QUBITS else 1.4
        gamma = np.array(width / (speed * spread) if self.gamma is None else self.gamma)
        if gamma.shape not in ((), (qubits,)):
            raise ValueError(f"gamma has shape {gamma.shape}. Give one angle, or {qubits}: one a qubit.")
        weights = np.ones((layers, qubits)) if self.weights is None else np.array(self.weights)
        if weights.shape != (layers, qubits):
            raise ValueError(f"weights has shape {weights.shape}. Give {layers} layers of {qubits} qubits.")
        return gamma, weights if self.feature_map == "reupload" else None

    def _unpacked(self, parameters: Any) -> tuple[Any, Any]:
        """Return a row of `parameters` as γ and the weights, each in its shape."""
        count, shape = np.size(self.gamma), np.shape(self.gamma)
        gamma = parameters[:count].reshape(shape) if shape else parameters[0]
        return gamma, parameters[count:].reshape(np.shape(self.weights)) if self.weights else None

    def _turns(self, inputs: np.ndarray) -> np.ndarray:
        return inputs * (self.layer_count * self._angles(np.ones(inputs.shape[1]))[0])

    def _embed(self, inputs: np.ndarray, wires: Sequence[Any] = ()) -> tuple[np.ndarray, Sequence[Any]]:
        """Return what `_compare` needs of each point, and the simulated wires."""
        if self._is_angle:
            embedded = self._turns(inputs)
        else:
            circuits = self.circuits(inputs, wires=wires)
            embedded, wires = simulator.states(circuits), circuits[0].wires
        if self.projected:
            embedded = (separable if self._is_angle else simulator).bloch_vectors(embedded)
            if self.shots:
                chances = (1 + embedded) / 2
                embedded = 2 * measuring.measured(chances, inputs, self.shots, self.random_state) - 1
        return embedded, wires

    def _compare(self, embedded: np.ndarray, others: np.ndarray) -> np.ndarray:
        if self.projected:
            return measuring.projected_gram(embedded, others)
        return (separable.angle_gram if self._is_angle else measuring.fidelities)(embedded, others)


def _hashable(array: np.ndarray) -> Any:
    return tuple(map(_hashable, array)) if array.ndim else float(array)
