"""What every annealed estimator shares: its common parameters, feature scaling, seeds and the anneal.

Estimators are dataclasses, so a subclass lists only its own parameters and scikit-learn still finds all of
them in the signature. Decorate each with `@dataclass(kw_only=True, eq=False, repr=False)`. Likewise it
documents only its own: `{inherited}` in its docstring becomes the Parameters section of its last base class.
"""

from copy import copy
from dataclasses import dataclass
from inspect import cleandoc
from math import isfinite
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from qviz import annealing

MOST_BITS = 12


class Scaling(NamedTuple):
    """A shift and a divisor for each column."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, standardise: bool = True) -> Self:
        """Return the scaling to zero mean and unit variance, or else the one that changes nothing."""
        if not standardise:
            return cls(np.zeros(values.shape[1:]), np.ones(values.shape[1:]))
        mean, spread = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
        # A constant column's spread is rounding error, which must not be magnified.
        constant = spread <= len(values) * np.finfo(float).eps * np.abs(mean)
        return cls(mean, np.where(constant, 1.0, spread))

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (values - self.mean) / self.spread

    def undo(self, values: np.ndarray) -> np.ndarray:
        return values * self.spread + self.mean


def rbf_width(gamma: float | str, X: np.ndarray) -> float:
    """Return `gamma` as a number. "scale" is scikit-learn's 1 / (features × variance of X)."""
    if gamma == "scale":
        variance = float(X.var())
        return 1 / (X.shape[1] * variance) if variance > 0 else 1.0
    if not isinstance(gamma, Real) or not 0 < float(gamma) < np.inf:
        raise ValueError(f'gamma must be a positive number or "scale", not {gamma!r}.')
    return float(gamma)


@dataclass(kw_only=True, eq=False, repr=False)
class AnnealedEstimator(BaseEstimator):
    """A kernel model whose training problem goes to a sampler.

    Parameters
    ----------
    sampler : str or dimod.Sampler
        A name in `qviz.annealing.SAMPLERS`, or any dimod sampler.
    num_reads : int
        The number of samples to draw in each anneal.
    chain_strength : float or None
        In Ocean's absolute units, for samplers that embed. None is automatic.
    anneal_time : float or None
        In microseconds, for the QPU and its emulator.
    sampler_options : dict or None
        Further keywords for `qviz.annealing.solve`, such as `num_sweeps` or `prune`. They win over the
        three parameters above.
    gamma : float or "scale"
        The RBF width in exp(−γ‖x − x′‖²), on the scaled features. "scale" is 1 / (features × variance).
    scale : bool
        Whether to standardise on the training rows.
    random_state : int, RandomState or None
        A number makes the fit repeatable.
    """

    sampler: Any = "anneal"
    num_reads: int = 64
    chain_strength: float | None = None
    anneal_time: float | None = None
    sampler_options: dict[str, Any] | None = None
    gamma: float | str = "scale"
    scale: bool = True
    random_state: Any = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__ and "{inherited}" in cls.__doc__:
            section = cleandoc(cls.__bases__[-1].__doc__ or "").partition("Parameters\n----------\n")[2]
            cls.__doc__ = cleandoc(cls.__doc__).replace("{inherited}", section)

    def __sklearn_clone__(self) -> Self:
        # Clones share the sampler: one that holds a connection, as Leap's do, cannot be copied.
        twin = BaseEstimator.__sklearn_clone__(copy(self).set_params(sampler=None))
        return twin.set_params(sampler=self.sampler)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "expansion_")

    @property
    def bqm_(self) -> Any:
        """What was annealed, as a dimod model."""
        return self.problem_.bqm

    @property
    def sampleset_(self) -> Any:
        """The reads, as a dimod sample set."""
        return self.reads_.sampleset

    def _check_range(
        self, name: str, low: float, high: float = np.inf, *, whole: bool = False, above: bool = False
    ) -> None:
        """Refuse a parameter that is not a finite number from `low` (or `above` it) to `high`."""
        value: Any = getattr(self, name)
        number: bool = isinstance(value, Integral if whole else Real) and isfinite(value)
        if not number or not low <= value <= high or (above and value == low):
            kind = "a whole number" if whole else "a number"
            start = f"above {low:g}" if above else f"of at least {low:g}"
            end = f" and at most {high:g}" if high < np.inf else ""
            raise ValueError(f"{name} must be {kind} {start}{end}, not {value!r}.")

    def _power_encoding(self) -> "annealing.Encoding":
        """Return K bits, of which bit k is worth B^(k − P), for a subclass with those parameters."""
        self._check_range("K", 1, MOST_BITS, whole=True)
        self._check_range("B", 0.01, 100)
        self._check_range("P", -MOST_BITS, MOST_BITS)
        return annealing.Encoding(float(self.B) ** (np.arange(self.K) - self.P))

    def _generator(self) -> np.random.Generator:
        """Return the source of all randomness in one fit."""
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31))

    def _anneal(
        self, problem: "annealing.Problem", rng: np.random.Generator, **options: Any
    ) -> "annealing.Reads":
        """Sample `problem`. `options` add to the estimator's own, or replace them."""
        own = {
            "num_reads": self.num_reads,
            "seed": int(rng.integers(2**31)),
            "chain_strength": self.chain_strength,
            "anneal_time": self.anneal_time,
        }
        return annealing.solve(problem, self.sampler, **own | self._options() | options)

    def _options(self) -> dict[str, Any]:
        """Return `sampler_options`, checked."""
        options = self.sampler_options or {}
        if not isinstance(options, dict) or options.keys() & {"problem", "sampler"}:
            raise ValueError(
                f'sampler_options must be settings such as {{"num_sweeps": 100}}, not {options!r}.'
            )
        return options
