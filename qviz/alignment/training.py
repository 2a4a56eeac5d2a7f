"""Training rotation angles by gradient ascent on the alignment."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qviz.alignment.separable import alignment_gradient
from qviz.alignment.target import finite, signs
from qviz.runtime import track

Growth = Literal["adjacent", "random"] | None


class Ascent(NamedTuple):
    gammas: np.ndarray
    """The angles before each step and after the last, indexed [step, start, qubit]."""
    values: np.ndarray
    """T at those angles on the points then in use, indexed [step, start]."""
    costs: np.ndarray
    """How many points' gradients each start has used by then."""


def ascend(
    X: ArrayLike,
    y: ArrayLike,
    starts: ArrayLike,
    steps: int = 60,
    *,
    momentum: float = 0.0,
    grow: Growth = None,
    random_state: Any = None,
) -> Ascent:
    """Climb T for the separable map from each of `starts`, which has a row of angles for each run.

    With `grow`, a run begins on two points and doubles them until it has all, for the cost of `steps` steps
    on all. "adjacent" takes them in order of the first feature; "random" draws the classes in turn, afresh
    for each run. The learning rate is ½/var(x), since the curvature at a peak is about T·var(x).
    """
    points = finite(X, "X").reshape(len(np.asarray(X)), -1)
    labels = signs(y, len(points))
    if np.size(starts) % points.shape[1]:
        raise ValueError(f"Each start needs {points.shape[1]} angles, one for each feature.")
    gammas = finite(starts, "starts").reshape(-1, points.shape[1])
    if grow not in ("adjacent", "random", None):
        raise ValueError(f"grow is {grow!r}. Choose 'adjacent', 'random' or None.")
    order, rng = np.argsort(points[:, 0], kind="stable")[None], np.random.default_rng(random_state)
    if grow == "random":
        order = np.array([alternate_classes(labels, rng) for _ in gammas])
    sizes = _schedule(len(points), steps, grow)
    history, velocity = [], np.zeros_like(gammas)
    for size in track([*sizes, len(points)], "Climbing"):
        subset = points[order[:, :size]]
        value, slope = alignment_gradient(subset, labels[order[:, :size]], gammas)
        history.append((gammas, value))
        varies = np.ptp(subset, axis=1) > 0
        push = np.divide(slope, 2 * subset.var(axis=1), out=np.zeros_like(slope), where=varies)
        velocity = momentum * velocity + push
        gammas = gammas + velocity
    path, values = map(np.array, zip(*history, strict=True))
    return Ascent(path, values, np.cumsum([0, *sizes]))


def _schedule(count: int, steps: int, grow: Growth) -> list[int]:
    """Return the number of points at each step. All stages get equally many steps; the last gets the rest."""
    stages = [2**power for power in range(1, (count - 1).bit_length())] if grow else []
    sizes = sorted(stages * (steps * count // (sum(stages) + count)))
    return sizes + [count] * (steps - -(-sum(sizes) // count))


def alternate_classes(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the points in a random order that takes the classes ±1 in turn, until one runs out."""
    order = rng.permutation(len(y))
    positive = y[order] > 0
    return order[np.argsort(np.where(positive, positive.cumsum(), (~positive).cumsum()), kind="stable")]


def balanced_sample(y: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Return up to `size` random points, taken from the classes ±1 in turn."""
    classes = np.flatnonzero(y < 0), np.flatnonzero(y > 0)
    each = min(size // 2, *map(len, classes))
    return np.column_stack([rng.choice(members, each, replace=False) for members in classes]).ravel()
