"""The toy model's training by experiment: how often gradient ascent finds the peak."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from qviz.alignment.toy import gaussian_peak, period, toy_data
from qviz.alignment.training import Ascent, Growth, ascend
from qviz.runtime import last, track

GROWTHS: tuple[Growth, ...] = (None, "adjacent", "random")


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
        done += tuple(climb(n, grow, **options) for grow in track(GROWTHS, "Climbing"))
        yield done


def success_rates(sizes: Sequence[int], **options: int) -> dict[tuple[int, Growth], float]:
    """Return the share of starts that reach the peak, by size and way of growing."""
    return {(run.n, run.grow): float(run.reached.mean()) for run in last(climbs(sizes, **options))}
