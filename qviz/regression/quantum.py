"""A quantum anneal of a few bits, solved from Schrödinger's equation.

    H(s) = −(1 − s) Σ X_q + s·E,        s = t / T

E is the diagonal of the QUBO's energies, scaled so that its largest Ising coefficient is 1. This is a closed
system with a linear schedule, and no model of a real chip.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigvalsh, hadamard
from scipy.optimize import minimize_scalar

from qviz import limits
from qviz.annealing import Problem
from qviz.runtime import checkpoint, serial_blas, track

MOST_BITS = 8
LONGEST_TIME = 10_000
TIMES = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500)
_LONGEST_STEP = 0.05


class QuantumAnneal(NamedTuple):
    progress: np.ndarray
    levels: np.ndarray
    best_states: int
    states: int
    gap: float
    gap_at: float
    times: np.ndarray
    chances: np.ndarray


def quantum_anneal(problem: Problem, times: Sequence[float] = TIMES) -> QuantumAnneal:
    """Solve an ideal quantum anneal of up to eight bits: its levels, its gap and its chance of success.

    Parameters
    ----------
    problem : qviz.annealing.Problem
        Its energies are scaled so that the largest Ising coefficient is 1.
    times : sequence of float
        Anneal times up to 10,000, in units of ħ over that coefficient.

    Returns
    -------
    QuantumAnneal
        `levels` has a row of the lowest energies for each s in `progress`. `best_states` of all the `states`
        share the problem's lowest energy. `gap` is the least distance from the lowest level to the first
        that does not end in one of them, at s = `gap_at`. `chances` holds the probability of ending in one of
        them for each of the `times`.

    Examples
    --------
    >>> from qviz.annealing import Encoding, Problem
    >>> from qviz.regression import quantum_anneal
    >>> anneal = quantum_anneal(Problem([[1]], [-2.4], Encoding([1, 2])), times=[0, 200])
    >>> anneal.chances.round(2).tolist()
    [0.25, 1.0]
    """
    count = problem.num_variables
    limits.check(count, MOST_BITS, "bits of an exact quantum anneal", "Use fewer rows or bits.")
    if not all(0 <= time <= LONGEST_TIME for time in times):
        raise ValueError(f"Anneal times must be from 0 to {LONGEST_TIME:,}, not {times!r:.60}.")
    bits = np.arange(2**count)[:, None] >> np.arange(count) & 1
    largest = np.abs(np.r_[problem.ising.h, problem.ising.J]).max(initial=0)
    if not largest:
        raise ValueError("Every state of this problem has the same energy, so there is nothing to anneal.")
    energies = (problem.objective(problem.encoding.decode(bits)) - problem.ising.offset) / largest
    best = energies < energies.min() + 1e-9
    best_states = int(best.sum())
    # X_q links the states that differ in bit q alone.
    flips = (bits[:, None] != bits).sum(axis=-1) == 1

    def levels(s: float) -> np.ndarray:
        checkpoint()
        return eigvalsh(np.diag(s * energies) - (1 - s) * flips)[: best_states + 7]

    def gap(s: float) -> float:
        lowest = levels(s)
        return lowest[best_states] - lowest[0]

    progress = np.linspace(0, 1, 41)
    # On matrices this small, BLAS's threads cost several times what they save.
    with serial_blas:
        spectrum = np.array([levels(s) for s in progress])
        near = progress[np.argmin(spectrum[:, best_states] - spectrum[:, 0])]
        least = minimize_scalar(gap, bounds=np.clip([near - progress[1], near + progress[1]], 0, 1))
        chances = [_final_chances(energies, bits, time)[best].sum() for time in track(times, "Solving")]
    return QuantumAnneal(
        progress, spectrum, best_states, len(bits), least.fun, least.x, np.array(times), np.array(chances)
    )


def _final_chances(energies: np.ndarray, bits: np.ndarray, time: float) -> np.ndarray:
    """Return each state's probability after an anneal, by turns of the two halves of H (Strang splitting).

    Each half only turns phases: E on the bits, and ΣX after a Hadamard transform. With the amplitudes laid
    out as a matrix, that transform is one small product on either side.
    """
    count = bits.shape[1]
    shape = (2 ** (count // 2), 2 ** (count - count // 2))
    left, right = (hadamard(size, complex) / math.sqrt(size) for size in shape)
    cost = energies.reshape(shape)
    driver = (2 * bits.sum(axis=1) - count).reshape(shape)
    steps = max(math.ceil(time / _LONGEST_STEP), 20)
    step = time / steps
    # Each step is half a turn by E, a turn by ΣX and another half by E. Neighbouring halves are merged, so
    # only the first stands alone; the last is left too long, which changes phases but no probability.
    state = np.exp(-0.25j * step / steps * cost) / math.sqrt(len(bits))
    # Both angles are linear in s, so a product gives each step's phases from the last one's.
    cost_turn = cost_change = np.exp(-1j * step / steps * cost)
    driver_turn = np.exp(-1j * step * (1 - 0.5 / steps) * driver)
    driver_change = np.exp(1j * step / steps * driver)
    for _ in range(steps):
        state = cost_turn * (left @ (driver_turn * (left @ state @ right)) @ right)
        cost_turn, driver_turn = cost_turn * cost_change, driver_turn * driver_change
    return np.abs(state.ravel()) ** 2
