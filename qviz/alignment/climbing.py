"""The toy model's training by experiment: how often gradient ascent finds the peak."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from qviz.alignment.toy import gaussian_peak, period, toy_data
from qviz.alignment.training import Ascent, Growth, ascend
from qviz.runtime import track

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
    """Run gradient ascent on the toy from one random γ in each of `starts` equal parts of the period.

    Independent starts would scatter a success rate of 2% from 0 to 5. Every `grow` gets the same starts.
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
