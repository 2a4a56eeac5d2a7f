"""The toy model of Miroszewski et al.: N evenly spaced points of alternating class, on one qubit."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qviz.alignment.target import from_powers
from qviz.kernels.inputs import finite

COLUMNS = 400
"""Pixel columns that a landscape is thinned to."""


class GaussianPeak(NamedTuple):
    mu: float
    sigma: float


class PeakFit(NamedTuple):
    height: float
    mu: float
    sigma: float
    residual: float
    """The root-mean-square difference from the landscape over the central lobe."""

    def at(self, gammas: np.ndarray) -> np.ndarray:
        return self.height * np.exp(-0.5 * ((gammas - self.mu) / self.sigma) ** 2)


def _whole(n: int) -> int:
    """Return n as Python's integer, whose powers cannot overflow as NumPy's do."""
    if n < 2 or n != int(n):
        raise ValueError(f"The toy model needs a whole number of points, at least 2, not {n}.")
    return int(n)


def toy_data(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return n evenly spaced x from 0 to 1, and labels that alternate from +1.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.

    Returns
    -------
    x, y : ndarray
        The points and their labels, ±1.

    Examples
    --------
    >>> from qviz import alignment
    >>> alignment.toy_data(3)
    (array([0. , 0.5, 1. ]), array([ 1, -1,  1]))
    """
    index = np.arange(_whole(n))
    return index / (n - 1), 1 - 2 * (index % 2)


def period(n: int) -> float:
    """Return the landscape's period in γ. The peak is in the middle.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.

    Returns
    -------
    float
        2π(n − 1).

    Examples
    --------
    >>> from qviz import alignment
    >>> round(alignment.period(2), 3)
    6.283
    """
    return 2 * np.pi * (_whole(n) - 1)


def toy_kernel(x: np.ndarray, gamma: float) -> np.ndarray:
    """Return the Gram matrix cos²(γ(x − x′)/2) of the map H · RZ(γx) · H."""
    return np.cos(gamma * np.subtract.outer(x, x) / 2) ** 2


def toy_landscape(n: int, gammas: ArrayLike) -> np.ndarray:
    """Return `landscape(*toy_data(n), gammas)` in O(1) for each γ: the sums are Dirichlet kernels.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.
    gammas : array_like
        The rotation angles γ.

    Returns
    -------
    ndarray
        The alignment T at each γ.

    Examples
    --------
    >>> from qviz import alignment
    >>> alignment.toy_landscape(10, [0, alignment.period(10) / 2]).round(3)
    array([0.   , 0.707])
    """

    def power(turns: np.ndarray) -> np.ndarray:
        turns = turns - np.rint(turns)
        return (n * np.sinc(n * turns) / np.sinc(turns)) ** 2

    turns = finite(gammas, "gammas") / period(n)
    return from_powers(_whole(n), n % 2, power(turns - 0.5), power(turns), power(2 * turns))


def toy_mean(n: int) -> float:
    """Return the mean of T over a period: what a random γ is worth.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.

    Returns
    -------
    float
        The mean, which tends to 0.7685/n.

    Examples
    --------
    >>> from qviz import alignment
    >>> round(alignment.toy_mean(10), 4)
    0.0764
    """
    return float(toy_landscape(n, np.linspace(0, period(n), max(8 * n, 256), endpoint=False)).mean())


@lru_cache(32)
def toy_curve(n: int, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the landscape from `low` to `high` for drawing, free of aliasing, at a cost independent of n.

    A period has n lobes, whose heights change monotonically between multiples of half a period. So a pixel
    column has its extremes in its first lobe, in its last, or round such a multiple.
    """
    if not 0 < high - low <= 100 * period(n):
        raise ValueError(f"γ from {low:g} to {high:g} cannot be drawn. Choose a range of up to 100 periods.")
    half, lobe = period(n) / 2, period(n) / n
    # A lattice that holds every lobe's foot and top, with at least two points to a column.
    step = lobe / 2 ** max(3, np.ceil(np.log2(2 * COLUMNS * lobe / (high - low))))
    edges = np.rint(np.linspace(low, high, COLUMNS + 1) / step)
    centres = half * np.arange(np.floor(low / half), np.ceil(high / half) + 1)
    near_edges = np.add.outer(edges, np.arange(-8, 9)) * step
    near_centres = np.add.outer(centres, np.arange(-96, 97) * lobe / 32)
    gammas = np.unique(np.concatenate([near_edges, near_centres], axis=None).clip(low, high))
    values = toy_landscape(n, gammas)
    # Keep the ends, and each column's lowest and highest point.
    starts = np.unique(np.searchsorted(gammas, np.linspace(low, high, COLUMNS, endpoint=False)))
    keep = np.zeros(len(values), bool)
    keep[[0, -1]] = True
    for extreme in (np.minimum, np.maximum):
        extremes = extreme.reduceat(values, starts).repeat(np.diff(starts, append=len(values)))
        hits = np.flatnonzero(values == extremes)
        keep[hits[np.searchsorted(hits, starts)]] = True
    return gammas[keep], values[keep]


def paper_width(n: int) -> float:
    """Return the paper's σ = 2√3 (n − 1)/√(n² + 2), which assumes balanced classes and so an even n."""
    return (n - 1) * (12 / (_whole(n) ** 2 + 2)) ** 0.5


def gaussian_peak(n: int) -> GaussianPeak:
    """Return the Gaussian that matches the toy landscape's curvature at its maximum.

    The width tends to 2√3 while the period grows as 2π(n − 1), which is why the optimum gets harder to find
    as data is added. For an odd n the width is not the paper's, since one class has a point more.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.

    Returns
    -------
    mu, sigma : float
        The peak's place and width, as a named tuple.

    Examples
    --------
    >>> from qviz import alignment
    >>> round(alignment.gaussian_peak(50).sigma, 3)
    3.393
    """
    n, mu = _whole(n), period(n) / 2
    if n % 2 == 0:
        return GaussianPeak(mu, paper_width(n))
    return GaussianPeak(mu, (n - 1) * (12 * (n**2 + 1) / ((n**2 - 1) * (n**2 - 3))) ** 0.5)


@lru_cache(32)
def peak_fits(n: int) -> tuple[PeakFit, PeakFit]:
    """Return the paper's Gaussian and the least-squares one, over the central lobe.

    The lobe is symmetric about the peak, so the least-squares μ is the paper's.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.

    Returns
    -------
    paper, fitted : named tuple
        Each has `height`, `mu`, `sigma`, and `residual`, its root-mean-square error on that lobe.

    Examples
    --------
    >>> from qviz import alignment
    >>> paper, fitted = alignment.peak_fits(50)
    >>> fitted.residual < paper.residual
    True
    """
    mu, sigma = gaussian_peak(n)
    offsets = np.linspace(-1, 1, 101) * period(n) / n
    values = toy_landscape(n, mu + offsets)

    def bell(width: float) -> np.ndarray:
        return np.exp(-0.5 * (offsets / width) ** 2)

    def scored(height: float, width: float) -> PeakFit:
        residual = np.mean((values - height * bell(width)) ** 2) ** 0.5
        return PeakFit(float(height), mu, float(width), float(residual))

    # Gauss-Newton steps, because importing SciPy would delay the first plot.
    height = values.max()
    for _ in range(8):
        shape = bell(sigma)
        slopes = np.stack([shape, height * shape * offsets**2 / sigma**3])
        change = np.linalg.solve(slopes @ slopes.T, slopes @ (values - height * shape))
        height, sigma = height + change[0], sigma + change[1]
    return scored(0.5**0.5, paper_width(n)), scored(height, sigma)
