"""What a sampler returned, decoded."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from qviz.annealing.problem import Problem

if TYPE_CHECKING:
    import dimod


class NoReads(ValueError):
    """A sampler returned nothing, as when every read has a broken chain and is discarded.

    Examples
    --------
    >>> import dimod
    >>> from qviz.annealing import Encoding, NoReads, Problem, solve
    >>> try:
    ...     solve(Problem([[1]], [-2], Encoding([1])), dimod.NullSampler())
    ... except NoReads as error:
    ...     print(error)
    No read is left...
    """


class RawReads(NamedTuple):
    """A sampler's raw answer. `states` is reads × variables, positive where a bit is on."""

    states: np.ndarray
    counts: np.ndarray | None = None
    breaks: np.ndarray | None = None
    info: dict[str, Any] | None = None
    seconds: float | None = None
    """How long a paid job took when it ran, which is not how long its reads take to load."""


@dataclass(frozen=True, eq=False)
class Reads:
    """A problem's reads, in the order that the sampler gave them.

    Attributes
    ----------
    problem : Problem
        What was sampled.
    bits : ndarray
        Reads × binary variables, each 0 or 1.
    values : ndarray
        The decoded v, reads × real variables.
    energies, mean_energy : ndarray, float
        The whole problem's objective at each read, even if the sampler saw a pruned or noisy one.
    counts : ndarray
        How often each row occurred. A QPU merges equal reads; simulated annealing does not.
    seconds : float
        The sampler's time.
    breaks, chain_break_fraction : ndarray, float
        The fraction of chains broken in each row, and its mean. None for a sampler without chains.
    info : dict
        What else the sampler reported.
    sampleset : dimod.SampleSet
        The same reads for dimod.

    Examples
    --------
    >>> from qviz.annealing import Encoding, Problem, solve
    >>> best = solve(Problem([[1]], [-2], Encoding([0.5, 1])), seed=0).lowest(1)
    >>> best.values.tolist(), best.energies.tolist()
    ([[1.0]], [-1.0])
    """

    problem: Problem
    bits: np.ndarray
    counts: np.ndarray
    seconds: float
    breaks: np.ndarray | None = None
    info: dict[str, Any] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        # These are several times the size of the bits, from which they are quick to rebuild.
        return {name: value for name, value in vars(self).items() if name not in ("values", "sampleset")}

    def __len__(self) -> int:
        return len(self.bits)

    @cached_property
    def values(self) -> np.ndarray:
        return self.problem.encoding.decode(self.bits)

    @cached_property
    def energies(self) -> np.ndarray:
        return self.problem.objective(self.values)

    @property
    def mean_energy(self) -> float:
        return float(np.average(self.energies, weights=self.counts))

    @property
    def chain_break_fraction(self) -> float | None:
        return None if self.breaks is None else float(np.average(self.breaks, weights=self.counts))

    @cached_property
    def sampleset(self) -> "dimod.SampleSet":
        import dimod

        vectors = {} if self.breaks is None else {"chain_break_fraction": self.breaks}
        return dimod.SampleSet.from_samples(
            self.bits, "BINARY", self.energies, info=self.info, num_occurrences=self.counts, **vectors
        )

    def lowest(self, k: int) -> Self:
        """Return the `k` distinct reads of lowest energy, best first, with equal reads' counts added up."""
        # The padding bit gives a problem without variables a key too.
        packed = np.packbits(np.c_[self.bits, np.ones(len(self), np.int8)], axis=1)
        keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        best = np.argsort(self.energies[first], kind="stable")[:k]
        counts = np.bincount(group, self.counts)[best].astype(int)
        breaks = None if self.breaks is None else np.bincount(group, self.counts * self.breaks)[best] / counts
        return replace(self, bits=self.bits[first[best]], counts=counts, breaks=breaks)
