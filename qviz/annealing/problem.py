"""The one QUBO builder and decoder: a quadratic in real variables, each encoded in a few bits."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from qviz import limits, runtime
from qviz.annealing.ising import Ising, columns, strips

if TYPE_CHECKING:
    import dimod


class Encoding:
    """Real variable i is origin + Σ_k weights[k]·a[i·K + k], for K = len(weights) bits a.

    Parameters
    ----------
    weights : sequence of float
        What each bit is worth.
    origin : float
        The value with every bit off.

    Attributes
    ----------
    low, high : float
        The least and the greatest value.
    levels : ndarray
        The distinct values, sorted.

    Examples
    --------
    >>> from qviz.annealing import Encoding
    >>> Encoding([0.5, 1]).levels.tolist()
    [0.0, 0.5, 1.0, 1.5]
    """

    def __init__(self, weights: Sequence[float] | np.ndarray, origin: float = 0.0) -> None:
        self.weights = np.array(weights, dtype=float)
        self.origin = float(origin)
        if self.weights.ndim != 1 or not self.weights.size or not np.isfinite([*self.weights, origin]).all():
            raise ValueError("An encoding needs one or more finite weights and a finite origin.")
        self.low = self.origin + float(self.weights.clip(max=0).sum())
        self.high = self.origin + float(self.weights.clip(min=0).sum())

    def __repr__(self) -> str:
        return f"Encoding({self.weights.tolist()}, origin={self.origin})"

    def decode(self, bits: np.ndarray) -> np.ndarray:
        """Return the real variables that the last axis of `bits` encodes."""
        width = len(self.weights)
        return self.origin + bits.reshape(*bits.shape[:-1], bits.shape[-1] // width, width) @ self.weights

    @cached_property
    def patterns(self) -> np.ndarray:
        """The bits of each distinct level, in rising order of level."""
        width = len(self.weights)
        limits.check(width, 20, "bits a variable", "Their levels cannot be listed: use fewer bits.")
        bits = (np.arange(2**width)[:, None] >> np.arange(width) & 1).astype(np.int8)
        return bits[np.unique(bits @ self.weights, return_index=True)[1]]

    @property
    def levels(self) -> np.ndarray:
        """The distinct values that a variable can take, sorted."""
        return self.decode(self.patterns)[:, 0]


class Problem:
    """Minimise E(v) = vᵀHv + gᵀv + constant over the values of v that `encoding` can express.

    Parameters
    ----------
    H : array of shape (n, n)
        The quadratic terms. Only its symmetric part counts.
    g : array of shape (n,)
        The linear terms.
    encoding : Encoding
        How each of the n real variables is written in bits.
    constant : float
        What is added to every energy.

    Attributes
    ----------
    num_variables : int
        The number of bits.
    qubo, offset : ndarray, float
        The upper-triangular Q and the constant for which E = aᵀQa + offset.
    bqm : dimod.BinaryQuadraticModel
        The same for dimod, with bits labelled 0, 1, …

    Examples
    --------
    >>> from qviz.annealing import Encoding, Problem
    >>> problem = Problem(H=[[1, 0.5], [0.5, 1]], g=[-2, -2], encoding=Encoding([0.5, 1]))
    >>> problem.num_variables, float(problem.objective([1, 0.5]))
    (4, -1.25)
    """

    def __init__(self, H: ArrayLike, g: ArrayLike, encoding: Encoding, constant: float = 0.0) -> None:
        self.g = np.array(g, dtype=float)
        self.encoding = encoding
        self.constant = float(constant)
        self.num_variables = self.g.size * len(encoding.weights)
        limits.check(self.num_variables, limits.QUBO_VARIABLES, "QUBO variables", "Use fewer rows or bits.")
        H = np.asarray(H, dtype=float)
        if self.g.ndim != 1 or H.shape != self.g.shape * 2:
            raise ValueError(f"H must be n × n and g of length n, not {H.shape} and {self.g.shape}.")
        self.H = np.empty(H.shape)
        for rows in strips(*H.shape):
            self.H[rows] = (H[rows] + H[:, rows].T) / 2
        if not (np.isfinite(self.H).all() and np.isfinite(self.g).all() and np.isfinite(constant)):
            raise ValueError("The problem has a coefficient that is not finite. Check the data and settings.")

    def __getstate__(self) -> dict:
        # A copy or pickle leaves out the derived forms, which are many times larger and quick to rebuild.
        return {name: value for name, value in vars(self).items() if name not in ("ising", "bqm")}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(self.__getstate__())
        return twin

    def objective(self, v: ArrayLike) -> np.ndarray:
        """Return E for each row of `v`."""
        v = np.asarray(v, dtype=float)
        return ((v @ self.H + self.g) * v).sum(axis=-1) + self.constant

    def decode(self, sampleset: "dimod.SampleSet") -> np.ndarray:
        """Return v for each row of a sample set, whatever the order of its columns."""
        return self.encoding.decode(columns(sampleset, range(self.num_variables)) > 0)

    @property
    def offset(self) -> float:
        """The energy with every bit off."""
        return float(self.objective(np.full(len(self.g), self.encoding.origin)))

    @property
    def qubo(self) -> np.ndarray:
        """The upper-triangular Q for which E = aᵀQa + offset."""
        weights = self.encoding.weights
        products = np.kron(self.H, np.outer(weights, weights))
        slopes = self.g + 2 * self.encoding.origin * self.H.sum(axis=1)
        Q = 2 * np.triu(products, 1)
        np.fill_diagonal(Q, products.diagonal() + np.kron(slopes, weights))
        return Q

    @cached_property
    def ising(self) -> Ising:
        """The same energies for spins s = 2a − 1."""
        return Ising.from_qubo(self.qubo, self.offset)

    @cached_property
    def bqm(self) -> "dimod.BinaryQuadraticModel":
        """The QUBO as a dimod model, with bits labelled 0, 1, …"""
        import dimod

        return dimod.BinaryQuadraticModel(self.qubo, "BINARY", offset=self.offset)

    @cached_property
    def digest(self) -> str:
        """A name that equal problems share."""
        digest = sha256()
        for rows in strips(len(self.H), len(self.H)):
            digest.update(self.H[rows].data)
        rest = np.r_[self.g, self.encoding.weights, self.encoding.origin, self.constant, len(self.g)]
        digest.update(rest.data)
        return digest.hexdigest()

    def relaxed(self) -> tuple[np.ndarray, float]:
        """Return the best v between the encoding's ends, and an energy that no read can go under.

        An H that is not convex is made so by adding λ Σ(v − low)(v − high), which is never positive. The
        bound comes from the tangent plane at v, so it holds even where the optimiser stops short.
        """
        from scipy.optimize import Bounds, minimize

        low, high = self.encoding.low, self.encoding.high
        shift = -np.linalg.eigvalsh(self.H).min(initial=0)

        def convex(v: np.ndarray) -> tuple[float, np.ndarray]:
            runtime.checkpoint()
            energy = self.objective(v) + shift * (v - low) @ (v - high)
            return energy, 2 * self.H @ v + self.g + shift * (2 * v - low - high)

        v = np.zeros(len(self.g)).clip(low, high)
        if len(v):
            options = {"ftol": 0, "gtol": 1e-9, "maxiter": 2000}
            v = minimize(convex, v, jac=True, method="L-BFGS-B", bounds=Bounds(low, high), options=options).x
        energy, slope = convex(v)
        return v, float(energy + slope @ (np.where(slope > 0, low, high) - v))
