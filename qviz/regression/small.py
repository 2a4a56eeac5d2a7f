"""Problems small enough to follow by eye, run on the builder, annealer and emulator that the models use."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qviz.annealing import Encoding, Problem, Reads, auto_chain_strength, solve
from qviz.annealing.embedding import Embedding
from qviz.kernels.rbf import gram
from qviz.regression.toy import noisy_wave
from qviz.svm.dual import Dual
from qviz.svm.qsvr import QSVR

FILM_ROWS = 8
FILM_READS = 32
FILM_SWEEPS = 90
QUENCH_SWEEPS = 15
TRIANGLE_READS = 200

TRIANGLE = Problem([[0, 0.5, 0.5], [0.5, 0, 0.3], [0.5, 0.3, 0]], [0, 0, 0.3], Encoding([2], origin=-1))
"""Three spins A, B and C, each −1 or +1. Every pair would rather differ, and C leans to −1."""
SQUARE = Embedding(np.arange(4), np.array([0, 1, 2, 4]), np.arange(3), np.array([[0, 1, 0, 2], [1, 2, 3, 3]]))
"""Four qubits in a ring, which holds no triangle. A and B take one each, and C is a chain of the others."""


class SmallFit:
    """A Q-SVR on a few points of one feature, evaluated at any bits. Methods take one state or a stack."""

    def __init__(self, x: ArrayLike, y: ArrayLike, **parameters: Any) -> None:
        self.x, self.y = np.asarray(x, float), np.asarray(y, float)
        self.model = QSVR(scale=False, **parameters)
        self.problem = self.model.formulate(self.x[:, None], self.y)
        self._rows = self.model.problem_.rows

    def bumps(self, at: np.ndarray) -> np.ndarray:
        """Return each point's kernel bump of height 1, as a row of values."""
        return gram(self.x[:, None], at[:, None], self.model.gamma_)

    def heights(self, bits: ArrayLike) -> np.ndarray:
        """Return d = α − α̂, the height of each point's bump."""
        return Dual.coefficients(self.problem.encoding.decode(np.asarray(bits)))

    def bias(self, bits: ArrayLike) -> np.ndarray:
        return self._rows.bias(self.heights(bits))

    def energy(self, bits: ArrayLike) -> np.ndarray:
        """Return the sum of the cells of Q whose row's bit and column's bit are both on."""
        return (np.asarray(bits) @ self.problem.qubo * bits).sum(axis=-1)

    def energy_parts(self, bits: ArrayLike) -> dict[str, np.ndarray]:
        """Return the terms of the objective, whose sum is the energy while β is 0."""
        d = self.heights(bits)
        return {
            "fit": (d @ self._rows.gram * d).sum(axis=-1) / 2 - d @ self.y,
            "tube": self.model.epsilon * self.problem.encoding.decode(np.asarray(bits)).sum(axis=-1),
            "penalty": self.model.xi * d.sum(axis=-1) ** 2,
        }


class Film(NamedTuple):
    fit: SmallFit
    temperatures: np.ndarray
    bits: np.ndarray


class TriangleReads(NamedTuple):
    reads: Reads
    spins: np.ndarray
    couplers: np.ndarray
    best: np.ndarray


def three_points(K: int = 2, B: float = 2.0, xi: float = 0.1) -> SmallFit:
    """Return a Q-SVR on three points, whose 6K bits can be set by hand.

    Parameters
    ----------
    K : int
        The bits of each α.
    B : float
        Those bits are worth 1, B, B², …
    xi : float
        The penalty on (Σd)².

    Returns
    -------
    SmallFit
        `problem` is the QUBO, with the bits of α₁, α₂ and α₃ before those of α̂. `energy(bits)`,
        `energy_parts(bits)`, `heights(bits)` and `bias(bits)` evaluate one state, or a stack of them.

    Examples
    --------
    >>> from qviz.regression import three_points
    >>> parts = three_points().energy_parts([1] + [0] * 11)
    >>> {name: round(float(part), 2) for name, part in parts.items()}
    {'fit': -0.7, 'tube': 0.2, 'penalty': 0.1}
    """
    return SmallFit([1, 2, 3], [1.2, -2.0, 0.2], K=K, B=B, P=0, xi=xi, epsilon=0.2, gamma=1.0)


def two_points(xi: float) -> SmallFit:
    """Return a Q-SVR of eight bits, which is as many as an exact quantum anneal takes."""
    return SmallFit([1, 2], [1.5, -1.5], K=2, B=2, P=0, xi=xi, epsilon=0.2, gamma=1.0)


def film_anneal(quench: bool = False, random_state: int = 0, **parameters: Any) -> Film:
    """Return every sweep of 32 runs of simulated annealing, on eight noisy points of a sine.

    Parameters
    ----------
    quench : bool
        Drop to the final temperature at once, instead of cooling over 90 sweeps.
    random_state : int
        Seeds the points and the runs.
    **parameters
        Those of `qviz.QSVR` that shape the QUBO, such as `K`, `B` and `xi`.

    Returns
    -------
    Film
        `bits` is frames × runs × bits. The first frame is random, and the last holds the reads.
        `temperatures` has one for each frame, and `fit` evaluates bits as that of `three_points` does.

    Examples
    --------
    >>> from qviz.regression import film_anneal
    >>> film = film_anneal(K=2)
    >>> film.bits.shape
    (91, 32, 32)
    >>> first, *_, last = film.fit.energy(film.bits).mean(axis=1)
    >>> bool(last < first)
    True
    """
    x, y = ((values - values.mean()) / values.std() for values in noisy_wave(FILM_ROWS, random_state))
    fit = SmallFit(x, y, **parameters)

    def run(sweeps: int, beta_range: tuple[float, float] | None) -> Reads:
        return solve(
            fit.problem, num_reads=FILM_READS, seed=random_state, num_sweeps=sweeps, beta_range=beta_range
        )

    start = run(0, None)
    hot, cold = start.info["beta_range"]
    betas = np.full(QUENCH_SWEEPS, cold) if quench else np.geomspace(hot, cold, FILM_SWEEPS)
    # A run's random numbers depend on the seed alone, so a shorter run is the beginning of a longer one.
    frames = [run(sweeps, (betas[0], beta)).bits for sweeps, beta in enumerate(betas, 1)]
    return Film(fit, 1 / np.r_[hot, betas], np.array([start.bits, *frames]))


def triangle_reads(
    chain_strength: float | None = None, random_state: int = 0, **settings: Any
) -> TriangleReads:
    """Return 200 reads of the emulator for a triangle of spins on four qubits, two of which form a chain.

    Parameters
    ----------
    chain_strength : float, optional
        In Ocean's units, in which the triangle's couplers are 1, 1 and 0.6. The default is automatic.
    random_state : int
        Seeds the control error and the reads.
    **settings
        The emulator's `noise`, `temperature` and `anneal_time`.

    Returns
    -------
    TriangleReads
        `spins` holds the qubits A, B, C₁ and C₂ of each read, and `reads` the three bits after the vote.
        `couplers` are A–B, B–C₁, A–C₂ and the chain, scaled to the chip's range. `best` says which reads
        have the lowest energy possible.

    Examples
    --------
    >>> from qviz.regression import triangle_reads
    >>> triangle_reads(20).couplers.tolist()
    [0.1, 0.06, 0.1, -2.0]
    """
    from qviz.annealing.samplers.chip import emulate

    strength = auto_chain_strength(TRIANGLE) if chain_strength is None else chain_strength
    draw = emulate(TRIANGLE.ising, TRIANGLE_READS, random_state, strength, embedding=SQUARE, **settings)
    info = draw.info or {}
    bits, counts = (draw.states > 0).astype(np.int8), np.ones(TRIANGLE_READS, int)
    reads = Reads(TRIANGLE, bits, counts, seconds=0.0, breaks=draw.breaks, info=info)
    best = np.isclose(reads.energies, solve(TRIANGLE, "exact").energies.min())
    couplers = SQUARE.program(TRIANGLE.ising, strength).J / info["scale"]
    return TriangleReads(reads, info["spins"], couplers, best)
