"""An Ising model as plain arrays: the form that every sampler here works on."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from qviz.runtime import checkpoint

if TYPE_CHECKING:
    import dimod

_STRIP = 2**20


@dataclass(frozen=True, eq=False)
class Ising:
    """E(s) = Σ h_i s_i + Σ_k J_k s[rows_k] s[cols_k] + offset. Each coupler is listed once."""

    h: np.ndarray
    rows: np.ndarray
    cols: np.ndarray
    J: np.ndarray
    offset: float = 0.0

    @classmethod
    def from_qubo(cls, Q: np.ndarray, offset: float) -> Self:
        """Convert an upper-triangular QUBO matrix."""
        rows, cols = np.nonzero(np.triu(Q != 0, 1))
        h = (Q.sum(axis=0) + Q.sum(axis=1)) / 4
        return cls(h, rows, cols, Q[rows, cols] / 4, offset + (Q.sum() + Q.trace()) / 4)

    @classmethod
    def from_bqm(cls, bqm: "dimod.BinaryQuadraticModel") -> Self:
        """Convert a spin or binary model. Spin i is `bqm.variables[i]`."""
        h, (rows, cols, J), offset = bqm.to_numpy_vectors(sort_labels=False)[:3]
        model = cls(h.astype(float), rows, cols, np.asarray(J, float), float(offset))
        if bqm.vartype.name == "BINARY":
            h, J = model.h / 2, model.J / 4
            model = cls(h + model.totals(J), rows, cols, J, model.offset + h.sum() + J.sum())
        if not np.isfinite(model.h.sum() + model.J.sum()):
            raise ValueError("The model has a bias that is not finite.")
        return model if model.J.all() else model.keeping(model.J != 0)

    def to_bqm(self) -> "dimod.BinaryQuadraticModel":
        import dimod

        couplers = (self.rows, self.cols, self.J)
        return dimod.BinaryQuadraticModel.from_numpy_vectors(self.h, couplers, self.offset, dimod.SPIN)

    def dense(self) -> np.ndarray:
        """Return the couplers as a symmetric matrix."""
        J = np.zeros(self.h.shape * 2)
        J[self.rows, self.cols] = J[self.cols, self.rows] = self.J
        return J

    def keeping(self, couplers: np.ndarray | slice) -> Self:
        """Return the model with only the chosen couplers."""
        return replace(self, rows=self.rows[couplers], cols=self.cols[couplers], J=self.J[couplers])

    def parts(self) -> Iterator[Self]:
        """Yield the model with a strip of its couplers at a time, so that work on them can be cancelled."""
        return map(self.keeping, strips(len(self.J)))

    def beta_range(self, resolution: float = 1e-200, weights: ArrayLike = 1.0) -> tuple[float, float]:
        """Return dwave-neal's default: from even odds for any flip to 99 in 100 for the weakest bias.

        A bias under `resolution` times the strongest field counts as that large. With positive `weights`,
        the range is for the spins of variables that are such weighted sums.
        """
        fields, least = np.abs(self.h), np.min(weights)
        pulls = sum(part.totals(np.abs(part.J)) for part in self.parts())
        strongest = np.max(weights) * (fields + np.sum(weights) * pulls).max(initial=0)
        if not strongest:
            return 0.1, 1.0
        fields *= least
        weakest = min([*fields[fields > 0], *(np.abs(part.J).min() * least**2 for part in self.parts())])
        tied = sum(part.keeping(np.abs(part.J) * least**2 == weakest).totals() for part in self.parts())
        ties = np.count_nonzero((fields == weakest) + tied)
        return np.log(2) / (2 * strongest), np.log(100 * ties) / (2 * max(weakest, resolution * strongest))

    def totals(self, values: np.ndarray | None = None) -> np.ndarray:
        """Return, for each spin, the sum of `values` over its couplers, or else their number."""
        total = np.zeros(len(self.h))
        for strip in strips(len(self.J)):
            for ends in (self.rows, self.cols):
                total += np.bincount(ends[strip], None if values is None else values[strip], len(total))
        return total


def strips(rows: int, width: int = 1) -> Iterator[slice]:
    """Cut rows into slices of about a million numbers, with a checkpoint before each."""
    step = max(_STRIP // max(width, 1), 1)
    for start in range(0, rows, step):
        checkpoint()
        yield slice(start, start + step)


def columns(sampleset: "dimod.SampleSet", labels: Iterable[Hashable]) -> np.ndarray:
    """Return a sample set's rows with their columns in the order of `labels`."""
    return sampleset.record.sample[:, [sampleset.variables.index(label) for label in labels]]
