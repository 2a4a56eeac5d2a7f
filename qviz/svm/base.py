"""What every annealed estimator shares: its common parameters, their checks, seeds and the anneal.

Estimators are dataclasses, so a subclass lists only its own parameters and scikit-learn still finds all of
them in the signature. Decorate each with `@dataclass(kw_only=True, eq=False, repr=False)`. Likewise it
documents only its own: `{inherited}` in its docstring becomes the Parameters section of its last base class.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from inspect import cleandoc
from math import isfinite
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from qviz import annealing, limits
from qviz.annealing.catalogue import suits_threads
from qviz.runtime import run_blocks, track
from qviz.svm.kernel import TakesKernel, check_kernel

MOST_BITS = 12


@dataclass(kw_only=True, eq=False, repr=False)
class AnnealedEstimator(TakesKernel, BaseEstimator):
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
    kernel : "rbf", qviz.QuantumKernel or callable
        A callable takes two sets of scaled rows and returns their Gram matrix. A quantum kernel with fewer
        qubits than features gets the training rows' principal components, and `kernel_note_` then says so.
        One that is already fitted or aligned gets the features unscaled. `kernel_` is the kernel in use.
    gamma : float or "scale"
        The width of "rbf", exp(−γ‖x − x′‖²), on the scaled features. "scale" is 1 / (features × variance).
        Other kernels have their own.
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
    kernel: Any = "rbf"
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
        """Refuse a parameter that is not a finite number from `low` (or `above` it) to `high`.

        None passes where it is the default.
        """
        value: Any = getattr(self, name)
        if value is None and getattr(type(self), name) is None:
            return
        number: bool = isinstance(value, Integral if whole else Real) and isfinite(value)
        if not number or not low <= value <= high or (above and value == low):
            kind = "a whole number" if whole else "a number"
            start = f"above {low:g}" if above else f"of at least {low:g}"
            end = f" and at most {high:g}" if high < np.inf else ""
            raise ValueError(f"{name} must be {kind} {start}{end}, not {value!r}.")

    def _check_shared(self) -> None:
        self._check_range("num_reads", 1, limits.READS, whole=True)
        check_kernel(self.kernel)

    def _check_bits(self) -> None:
        """Check the encoding of a subclass that has K bits, of which bit k is worth B^(k − P)."""
        self._check_range("K", 1, MOST_BITS, whole=True)
        self._check_range("B", 0.01, 100)
        self._check_range("P", -MOST_BITS, MOST_BITS)

    def _powers_of_B(self, bits: int) -> "annealing.Encoding":
        return annealing.Encoding(float(self.B) ** (np.arange(bits) - self.P))

    def _generator(self) -> np.random.Generator:
        """Return the source of all randomness in one fit."""
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31))

    def _anneal(
        self, problem: "annealing.Problem", rng: np.random.Generator, **options: Any
    ) -> "annealing.Reads":
        """Sample `problem`. `options` add to the estimator's own, or replace them."""
        own: dict[str, Any] = {
            "num_reads": self.num_reads,
            "seed": int(rng.integers(2**31)),
            "chain_strength": self.chain_strength,
            "anneal_time": self.anneal_time,
        }
        return annealing.solve(problem, self.sampler, **own | self._options() | options)

    def _train_members(self, train: Callable[[int], Any], count: int, what: str) -> list[Any]:
        """Return `train(index)` for each member of an ensemble, several at a time if the sampler allows."""
        if suits_threads(self.sampler):
            return run_blocks(train, range(count), what)
        return [train(index) for index in track(range(count), what)]

    def _options(self) -> dict[str, Any]:
        """Return `sampler_options`, checked."""
        options = self.sampler_options or {}
        if not isinstance(options, dict) or options.keys() & {"problem", "sampler"}:
            raise ValueError(
                f'sampler_options must be settings such as {{"num_sweeps": 100}}, not {options!r}.'
            )
        return options
