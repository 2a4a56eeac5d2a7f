"""Training rotation angles by gradient ascent on the alignment, and how often that finds the toy's peak."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qviz.alignment.target import signs
from qviz.alignment.toy import gaussian_peak, period, toy_data
from qviz.data.sampling import balanced_draw
from qviz.kernels.inputs import finite, point_rows
from qviz.kernels.separable import alignment_gradient
from qviz.runtime import track

Growth = Literal["adjacent", "random"] | None
GROWTHS: tuple[Growth, ...] = (None, "adjacent", "random")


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
    """Climb the alignment T by gradient ascent, for the map with a qubit and an angle for each feature.

    The learning rate is ½/var(x), since the curvature at a peak is about T·var(x).

    Parameters
    ----------
    X : array_like
        The points, with up to six features.
    y : array_like
        Each point's label, of two kinds.
    starts : array_like
        A row of starting angles for each run.
    steps : int
        The number of steps on all points.
    momentum : float
        The share of each step that carries over to the next.
    grow : {None, "adjacent", "random"}
        Begin on two points and double them until all are in use, for the same budget of gradient evaluations.
        "adjacent" takes them in order of the first feature; "random" takes the classes in turn.
    random_state : int, optional
        The seed of every random draw.

    Returns
    -------
    named tuple
        `gammas[step, start, qubit]` holds the angles before each step and after the last, `values[step,
        start]` their T, and `costs[step]` the single-point gradients used by then.

    Examples
    --------
    >>> from qviz import alignment
    >>> x, y = alignment.toy_data(10)
    >>> alignment.ascend(x, y, starts=[26.0]).gammas[-1].round(2)
    array([[28.27]])
    """
    points = point_rows(X)
    labels = signs(y, len(points))
    if np.size(starts) % points.shape[1]:
        raise ValueError(f"Each start needs {points.shape[1]} angles, one for each feature.")
    gammas = finite(starts, "starts").reshape(-1, points.shape[1])
    if grow not in GROWTHS:
        raise ValueError(f"grow is {grow!r}. Choose 'adjacent', 'random' or None.")
    order = np.argsort(points[:, 0], kind="stable")[None]
    if grow == "random":
        rng = np.random.default_rng(random_state)
        order = np.array([balanced_draw(labels, len(labels), rng) for _ in gammas])
    sizes = _schedule(len(points), steps, grow)
    stages = {size: _stage(points, labels, order[:, :size]) for size in {*sizes, len(points)}}
    history, velocity = [], np.zeros_like(gammas)
    for size in track([*sizes, len(points)], "Climbing"):
        subset, classes, rate = stages[size]
        value, slope = alignment_gradient(subset, classes, gammas)
        history.append((gammas, value))
        velocity = momentum * velocity + rate * slope
        gammas = gammas + velocity
    path, values = map(np.array, zip(*history, strict=True))
    return Ascent(path, values, np.cumsum([0, *sizes]))


def _stage(points: np.ndarray, labels: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return these rows' points and labels, and each feature's learning rate: 0 for a constant one."""
    subset = points[rows]
    return subset, labels[rows], 0.5 / np.where(np.ptp(subset, axis=1) > 0, subset.var(axis=1), np.inf)


def _schedule(count: int, steps: int, grow: Growth) -> list[int]:
    """Return the number of points at each step, for a budget of `steps` steps on all `count` points.

    The stages of 2, 4, 8, … points get equally many steps, and the whole set gets the rest of the budget.
    """
    stages = [2**power for power in range(1, math.ceil(math.log2(count)))] if grow else []
    steps_each = steps * count // (sum(stages) + count)
    early = [size for size in stages for _ in range(steps_each)]
    return early + [count] * (steps - math.ceil(sum(early) / count))


class Climb(NamedTuple):
    n: int
    grow: Growth
    ascent: Ascent

    @property
    def reached(self) -> np.ndarray:
        """Whether each start ended within σ of the peak, in any period."""
        mu, sigma = gaussian_peak(self.n)
        return np.abs(self.ascent.gammas[-1, :, 0] % period(self.n) - mu) < sigma


def climb(n: int, grow: Growth = None, starts: int = 100, steps: int = 60, random_state: int = 0) -> Climb:
    """Run gradient ascent on the toy from one random γ in each of `starts` equal parts of the period.

    Independent starts would scatter a success rate of 2% from 0 to 5. Every `grow` gets the same starts.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.
    grow : {None, "adjacent", "random"}
        How the training set grows, as in `ascend`.
    starts : int
        The number of runs.
    steps : int
        Each run's budget, in steps on all points.
    random_state : int, optional
        The seed of every random draw.

    Returns
    -------
    named tuple
        `reached` says which starts ended within σ of the peak, and `ascent` is what `ascend` returned.

    Examples
    --------
    >>> from qviz import alignment
    >>> float(alignment.climb(20).reached.mean())
    0.1
    """
    rng = np.random.default_rng(random_state)
    gammas = (np.arange(starts) + rng.random(starts)) * period(n) / starts
    return Climb(n, grow, ascend(*toy_data(n), gammas, steps, grow=grow, random_state=rng))


def climbs(sizes: Sequence[int], **options: int) -> Iterator[tuple[Climb, ...]]:
    """Yield, size by size, a `climb` with each way of growing the set."""
    done: tuple[Climb, ...] = ()
    for n in track(sizes, "Climbing"):
        done += tuple(climb(n, grow, **options) for grow in track(GROWTHS, "Climbing"))
        yield done
