"""The toy model by experiment: who finds the peak, and what finite shots do to it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from qviz import limits
from qviz.alignment.toy import gaussian_peak, period, toy_data, toy_kernel, toy_landscape
from qviz.alignment.training import Ascent, Growth, ascend
from qviz.runtime import last, track

GROWTHS: tuple[Growth, ...] = (None, "adjacent", "random")
SHOT_POINTS = 64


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
    """Run gradient ascent on the toy from random γ. A seed gives every `grow` the same starts."""
    rng = np.random.default_rng(random_state)
    gammas = rng.uniform(0, period(n), starts)
    return Climb(n, grow, ascend(*toy_data(n), gammas, steps, grow=grow, random_state=rng))


def climbs(
    sizes: Sequence[int] = (4, 8, 16, 32, 64, 128, 256), **options: int
) -> Iterator[tuple[Climb, ...]]:
    """Yield, size by size, a `climb` with each way of growing the set."""
    done: tuple[Climb, ...] = ()
    for n in track(sizes, "Climbing"):
        done += tuple(climb(n, grow, **options) for grow in GROWTHS)
        yield done


def success_rates(sizes: Sequence[int], **options: int) -> dict[tuple[int, Growth], float]:
    """Return the share of starts that reach the peak, by size and way of growing."""
    return {(run.n, run.grow): float(run.reached.mean()) for run in last(climbs(sizes, **options))}


class Shots(NamedTuple):
    n: int
    gamma: float
    shots: int
    gammas: np.ndarray
    exact: np.ndarray
    estimated: np.ndarray
    kernel: np.ndarray
    """The estimated Gram matrix at `gamma`."""
    error: float
    """The largest difference there between the circuit's exact kernel and the closed form."""
    drawing: str


def measure(n: int, gamma: float, shots: int = 10, random_state: int = 0) -> Shots:
    """Run the toy's circuit in PennyLane over one period, and estimate each kernel value from `shots`."""
    from qviz.alignment import circuits

    limits.check(n, SHOT_POINTS, "points", "The number of circuits grows as N².")
    (x, y), rng = toy_data(n), np.random.default_rng(random_state)
    feature_map, points = circuits.separable_map, x[:, None]
    gammas = np.linspace(0, period(n), max(6 * n, 120) + 1)
    estimated = circuits.circuit_landscape(
        feature_map, points, y, gammas, shots=shots, random_state=rng, broadcast=True
    )
    kernel = circuits.circuit_kernel(feature_map, points, gamma)
    error = float(np.abs(kernel - toy_kernel(x, gamma)).max())
    drawing = circuits.draw_overlap(feature_map, x[1], x[0], gamma)
    noisy = circuits.with_shots(kernel, shots, rng)
    return Shots(n, gamma, shots, gammas, toy_landscape(n, gammas), estimated, noisy, error, drawing)
