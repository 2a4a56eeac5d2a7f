"""How the mean alignment falls as data is added: the paper's Figures 2b and 2c."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from qviz.alignment.samples import Samples, equal_classes
from qviz.alignment.target import from_powers
from qviz.alignment.toy import period, toy_data, toy_mean
from qviz.runtime import checkpoint, last, track


class Decay(NamedTuple):
    name: str
    sizes: np.ndarray
    means: np.ndarray
    """Mean alignment, indexed [run, size]."""

    @property
    def power_law(self) -> tuple[float, float]:
        """The exponent and constant of the straight line through every run, in log-log."""
        exponent, intercept = np.polyfit(np.log(self.sizes), np.log(self.means).mean(axis=0), 1)
        return float(exponent), float(np.exp(intercept))


def mean_against_size(sizes: Iterable[int] = range(2, 101, 2)) -> Decay:
    """Return the toy's mean alignment over a period for each size (Figure 2b).

    Parameters
    ----------
    sizes : iterable of int
        The numbers of toy points.

    Returns
    -------
    named tuple
        `means[run, size]` holds the mean T for each of `sizes`, and `power_law` the exponent and constant of
        its straight line in log-log.

    Examples
    --------
    >>> from qviz import alignment
    >>> round(alignment.mean_against_size().power_law[0], 3)
    -0.986
    """
    counts = np.array(list(sizes))
    return Decay("Toy model", counts, np.array([[toy_mean(n) for n in track(counts, "Averaging")]]))


def gradual_runs(
    samples: Samples | None = None, pool: int = 1000, runs: int = 10, random_state: int = 0
) -> Iterator[Decay]:
    """Yield, run by run, the mean alignment as points are introduced a pair at a time (Figure 2c)."""
    rng = np.random.default_rng(random_state)
    means = []
    name = samples.title if samples else "Toy model"
    for _ in track(range(runs), "Introducing points"):
        x, y = toy_data(pool) if samples is None else one_qubit_sample(samples, pool, rng)
        order = equal_classes(y, 100, rng)
        if len(order) < 4:
            raise ValueError("A trend needs at least two points of each class. Use more points.")
        means.append(list(_running_means(x[order], y[order], period(pool), 8 * pool)))
        yield Decay(name, np.arange(2, len(order) + 1, 2), np.array(means))


def gradual(samples: Samples | None = None, pool: int = 1000, runs: int = 10, random_state: int = 0) -> Decay:
    """Return the mean alignment as up to 100 points are introduced, a pair at a time (Figure 2c).

    Parameters
    ----------
    samples : Samples, optional
        Real data, of which the first principal component is used. By default, the toy.
    pool : int
        How many points each run draws from. The mean is over γ from 0 to 2π(pool − 1).
    runs : int
        The number of random orders.
    random_state : int, optional
        The seed of every random draw.

    Returns
    -------
    named tuple
        `means[run, size]` holds the mean T for each of `sizes`, and `power_law` the exponent and constant of
        its straight line in log-log.

    Examples
    --------
    >>> from qviz import alignment
    >>> alignment.gradual(pool=20, runs=3).means.shape
    (3, 10)
    """
    return last(gradual_runs(samples, pool, runs, random_state))


def _running_means(x: np.ndarray, y: np.ndarray, window: float, count: int) -> Iterator[float]:
    """Yield the mean of T over `count` values of γ after each pair. A point adds one term to each sum."""
    sums = np.zeros((3, count), complex)
    for size, (point, label) in enumerate(zip(x, y, strict=True), 1):
        phases = np.full(count, np.exp(1j * point * window / count)).cumprod()
        sums[0] += label * phases
        sums[1] += phases
        sums[2] += phases * phases
        if size % 2 == 0:
            checkpoint()
            yield from_powers(size, 0, *np.abs(sums) ** 2).mean()


def one_qubit_sample(samples: Samples, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return a balanced sample's first principal component, scaled to [0, 1], and its labels."""
    pair = samples.pair()
    rows = equal_classes(pair.y, size, rng)
    return pair.fit_inputs(rows, 1)(pair.X[rows])[:, 0], pair.y[rows]
