"""Two classes in a plane: a kernel's decision boundary, and what more qubits do to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from qviz.alignment.samples import Samples
from qviz.kernels.expansion import KernelExpansion
from qviz.kernels.inputs import principal_axes
from qviz.kernels.quantum import QuantumKernel
from qviz.kernels.rbf import RBF
from qviz.kernels.training import centred_alignment, climbing
from qviz.runtime import last, track
from qviz.svm.kernel import Scaling, rbf_width

SHAPES = ("moons", "circles", "xor", "spiral", "digits", "blank")
FINE = 48
COARSE = 14
"""Points along each side of a boundary's picture."""
VARIANTS = ("As set", "Smaller angle, γ/qubits", "Projected")


@dataclass(frozen=True, eq=False)
class Plane:
    """Training and test points of the classes 0 and 1, and the plane that they are drawn in."""

    X: np.ndarray
    y: np.ndarray
    test_X: np.ndarray
    test_y: np.ndarray
    axes: np.ndarray
    """The plane's two directions, as rows. With more than two features, the principal components."""
    classes: tuple[str, ...] = ("Blue", "Orange")
    names: tuple[str, ...] = ("x₁", "x₂")
    reach: float = 2.0
    """How far the picture goes from the origin."""
    note: str = ""
    added: int = 0
    """How many of the last training points the user added."""

    @property
    def has_both_classes(self) -> bool:
        return len(set(self.y)) == 2

    def with_points(self, points: Sequence[tuple[float, float, int]]) -> "Plane":
        """Return a copy with more training points, each given by its place in the picture and its class."""
        rows = np.reshape(points, (-1, 3))
        X, y = np.vstack([self.X, rows[:, :2] @ self.axes]), np.r_[self.y, rows[:, 2].astype(int)]
        return replace(self, X=X, y=y, added=self.added + len(rows))


def plane(
    data: str | Samples = "moons", size: int = 100, noise: float = 0.15, random_state: int = 0
) -> Plane:
    """Return training and test points for `boundary` and `concentration`.

    Parameters
    ----------
    data : {"moons", "circles", "xor", "spiral", "digits", "blank"} or Samples
        A shape, scikit-learn's handwritten 3s and 8s, or your own data. Of real data, the two largest
        classes are taken and standardised.
    size : int
        The number of training points, and of test points. Of your own data, at most half the rows.
    noise : float
        The standard deviation of the noise that is added to a shape.
    random_state : int
        The seed of the points.

    Returns
    -------
    Plane
        It has `X`, `y`, `test_X` and `test_y`, with the classes 0 and 1.

    Examples
    --------
    >>> from qviz import alignment
    >>> alignment.plane("spiral", size=60).X.shape
    (60, 2)
    """
    rng = np.random.default_rng(random_state)
    if data == "digits":
        X, digits = load_digits(return_X_y=True)
        classes, pixels = tuple("0123456789"), tuple(map(str, range(64)))
        credit = "Handwritten digits of 8 × 8 pixels (Alpaydin and Kaynak 1998)."
        data = Samples(X, digits, classes, pixels, np.arange(len(X)), "Digits", credit).pair("3", "8")
    if isinstance(data, Samples):
        return _own_plane(data, size, rng)
    if data not in SHAPES:
        raise ValueError(f"There is no data set {data!r:.60}. Choose from {', '.join(SHAPES)}.")
    size = 0 if data == "blank" else size
    y = np.arange(2 * size) % 2
    along, side = rng.random(len(y)), 1 - 2 * y
    # Points are complex numbers here, so that a product turns them.
    if data == "moons":
        points = side * (np.exp(1j * np.pi * along) - 0.5 - 0.25j)
    elif data == "circles":
        points = (1.4 - 0.8 * y) * np.exp(2j * np.pi * along)
    elif data == "spiral":
        points = side * (0.25 + 1.5 * along**0.7) * np.exp(2.2j * np.pi * along**0.7)
    else:
        points = (0.2 + 1.3 * along + side * 1j * rng.uniform(0.2, 1.5, len(y))) * rng.choice([-1, 1], len(y))
    X = np.c_[points.real, points.imag] + rng.normal(0, noise, (len(y), 2))
    return Plane(X[:size], y[:size], X[size:], y[size:], np.eye(2), reach=2 + noise)


def _own_plane(samples: Samples, size: int, rng: np.random.Generator) -> Plane:
    pair = samples.pair()
    # Equal rows count once, so that none is both trained and tested on. Each class is dealt to both sides.
    rows = rng.permutation(np.unique(pair.groups, return_index=True)[1])[: 2 * size]
    rows = rows[np.argsort(pair.codes[rows], kind="stable")]
    train, test = np.s_[::2], np.s_[1::2]
    X, y = Scaling.fit(pair.X[rows[train]]).apply(pair.X[rows]), pair.codes[rows]
    axes, names = np.eye(2, X.shape[1]), (*pair.bands, "No second feature")[:2]
    if X.shape[1] > 2:
        axes, names = principal_axes(X[train], 2), ("First component", "Second component")
    reach = 1.1 * float(np.abs(X @ axes.T).max())
    sizes = f"{len(y[train])} training and {len(y[test])} test rows"
    note = f"{pair.note} {sizes}, standardised: “{pair.classes[0]}” is blue and “{pair.classes[1]}” orange."
    return Plane(X[train], y[train], X[test], y[test], axes, pair.classes, names, reach, note)


class Boundary(NamedTuple):
    plane: Plane
    kernel: QuantumKernel | None
    """None stands for RBF."""
    gram: np.ndarray
    decision: np.ndarray
    """The SVM's output on a square grid over the picture, indexed [up, across]."""
    alignment: float
    training_accuracy: float
    test_accuracy: float
    climb: tuple[float, ...] = ()
    """The best alignment before the first step of training, and after each."""


def boundaries(
    points: Plane, kernel: QuantumKernel | Literal["rbf"], steps: int = 0, C: float = 10.0
) -> Iterator[Boundary]:
    """Yield a picture at each step of training, or a coarse one if the circuit is slow, then a fine one."""
    if not (isinstance(kernel, QuantumKernel) or kernel == "rbf"):
        raise ValueError(f'The kernel must be a QuantumKernel or "rbf", not {kernel!r:.60}.')
    quantum = kernel if isinstance(kernel, QuantumKernel) else None
    if not points.has_both_classes:
        yield Boundary(points, quantum, np.empty((0, 0)), np.zeros((2, 2)), np.nan, np.nan, np.nan)
        return
    climb: tuple[float, ...] = ()
    if quantum and steps:
        side = COARSE if _is_slow(quantum) else FINE // 2
        for trained, value in climbing(quantum.trainable(points.X), points.X, points.y, steps, numeric=False):
            climb += (value,)
            yield _fit(points, trained, C, side, climb)
        quantum = trained
    elif quantum:
        quantum = quantum.fitted(points.X, points.y, numeric=False)
        if _is_slow(quantum):
            yield _fit(points, quantum, C, COARSE)
    yield _fit(points, quantum, C, FINE, climb)


def _is_slow(kernel: QuantumKernel) -> bool:
    """Say whether a fine picture takes too long to follow a slider."""
    is_wide = kernel.feature_map != "angle" and kernel.layer_count * 2 ** (kernel.qubits or 2) > 512
    return is_wide or bool(kernel.shots) or callable(kernel.feature_map)


def boundary(
    points: Plane, kernel: QuantumKernel | Literal["rbf"], steps: int = 0, C: float = 10.0
) -> Boundary:
    """Fit a classical SVM with this kernel, and return its decision boundary and scores.

    Parameters
    ----------
    points : Plane
        What `plane` returned.
    kernel : QuantumKernel or "rbf"
        RBF has scikit-learn's default width.
    steps : int
        Steps of training the quantum kernel's angles first.
    C : float
        The SVM's penalty on errors.

    Returns
    -------
    named tuple
        It has the fitted `kernel`, its `gram` matrix and centred `alignment`, `training_accuracy`,
        `test_accuracy`, and the SVM's `decision` on a grid. Without points of both classes, scores are NaN.

    Examples
    --------
    >>> import qviz
    >>> points = qviz.alignment.plane("circles")
    >>> qviz.alignment.boundary(points, qviz.QuantumKernel("angle")).test_accuracy > 0.9
    True
    """
    return last(boundaries(points, kernel, steps, C))


def _fit(
    points: Plane, quantum: QuantumKernel | None, C: float, side: int, climb: tuple[float, ...] = ()
) -> Boundary:
    """Fit and score an SVM, with a picture of `side` × `side` points."""
    X, y = points.X, points.y
    kernel = quantum or RBF(rbf_width("scale", X))
    matrix = kernel(X, X)
    svm = SVC(kernel="precomputed", C=C).fit(matrix, y)
    expansion = KernelExpansion(X[svm.support_], svm.dual_coef_[0], kernel, svm.intercept_)
    ticks = np.linspace(-points.reach, points.reach, side)
    grid = np.dstack(np.meshgrid(ticks, ticks)).reshape(-1, 2) @ points.axes
    tested, picture = np.split(expansion.decision(np.vstack([points.test_X, grid])), [len(points.test_y)])
    accuracy = float(np.mean((tested > 0) == points.test_y)) if len(tested) else np.nan
    scores = centred_alignment(matrix, y, numeric=False), svm.score(matrix, y), accuracy
    return Boundary(points, quantum, matrix, picture.reshape(side, side), *scores, climb)


class Concentration(NamedTuple):
    shots: int | None
    qubits: np.ndarray
    typical: np.ndarray
    """The median exact kernel value of two different points, indexed [qubits, variant]."""
    accuracy: np.ndarray


def concentrations(
    points: Plane, kernel: QuantumKernel, most: int = 12, C: float = 10.0
) -> Iterator[Concentration]:
    """Yield the `concentration` up to each number of qubits in turn."""
    if not (points.has_both_classes and len(points.test_y)):
        raise ValueError("This needs test points, which a blank plane lacks. Choose other data.")
    is_own = callable(kernel.feature_map)
    # The user's map gets more inputs, which it may or may not put on more qubits.
    least = min(points.X.shape[1], most) if is_own else 1
    rows = []
    for qubits in track(range(least, most + 1), "Adding qubits"):
        plain = replace(kernel, qubits=qubits, projected=False).fitted(points.X, points.y, numeric=False)
        if is_own and qubits > least and not _grows(plain, points.X):
            raise ValueError("Your map does not use more qubits when x is longer. Choose a built-in map.")
        variants = plain, replace(plain, gamma=np.divide(plain.gamma, qubits)), replace(plain, projected=True)
        typical, accuracy = zip(*(_typical_and_accuracy(points, each, C) for each in variants), strict=True)
        rows.append((qubits, typical, accuracy))
        yield Concentration(kernel.shots, *map(np.array, zip(*rows, strict=True)))


def _typical_and_accuracy(points: Plane, kernel: QuantumKernel, C: float) -> tuple[float, float]:
    result = _fit(points, kernel, C, side=0)
    exact = replace(kernel, shots=None)(points.X) if kernel.shots else result.gram
    return np.median(exact[np.triu_indices(len(exact), 1)]), result.test_accuracy


def _grows(kernel: QuantumKernel, X: np.ndarray) -> bool:
    """Say whether the user's map puts each of its inputs on a qubit."""
    try:
        return len(kernel.circuits(kernel.inputs(X[:1]))[0].wires) == kernel.qubits
    except (ValueError, IndexError):
        return False


def concentration(points: Plane, kernel: QuantumKernel, most: int = 12, C: float = 10.0) -> Concentration:
    """Return how kernel values and test accuracy change with the number of qubits.

    There are three variants: the kernel as given, with its angle divided by the qubits, and projected.

    Parameters
    ----------
    points : Plane
        What `plane` returned.
    kernel : QuantumKernel
        Its map, layers, angle and shots are kept.
    most : int
        The largest number of qubits.
    C : float
        The SVM's penalty on errors.

    Returns
    -------
    named tuple
        For each of `qubits`, a row in `typical` holds each variant's median exact kernel value of two
        different points, and a row in `accuracy` their test accuracies.

    Examples
    --------
    >>> import qviz
    >>> result = qviz.alignment.concentration(qviz.alignment.plane(), qviz.QuantumKernel(gamma=2.0))
    >>> bool(result.typical[-1, 0] < result.typical[0, 0] / 1000)
    True
    """
    return last(concentrations(points, kernel, most, C))
