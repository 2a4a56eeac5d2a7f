"""Simulated annealing on the decoded variables. It is classical, and sees the model rather than the QUBO.

Flipping one bit moves a variable by up to half its range and breaks the penalties, so these QUBOs are
glassy. Here a variable moves by whole levels, alone or with a partner whose move cancels its own.
"""

from math import ceil

import numpy as np

from qviz import runtime
from qviz.annealing.ising import strips
from qviz.annealing.problem import Problem
from qviz.annealing.reads import RawReads
from qviz.annealing.samplers.loops import kernel

_SWEEPS = 64
_PARTNERS = 8
_BLOCK = 16
_DRAWS = 2**12


def anneal_problem(problem: Problem, num_reads: int, seed: int | None = None) -> RawReads:
    H, levels, n = problem.H, problem.encoding.levels, len(problem.g)
    partners = np.concatenate([_partners(H, rows) for rows in strips(n, n)])
    span = levels[-1] - levels[0]
    step = span / max(len(levels) - 1, 1)
    stiffness = max(H.max(), -H.min()) or np.abs(problem.g).max() / (step or 1) or 1.0
    # How far a variable strays at each sweep's temperature: from a sixth of its range to well under a level.
    reach = np.geomspace(span / 6 or 1, step / 20 or 1, _SWEEPS)
    temperatures = stiffness * reach**2
    strides = np.ceil(reach / (step or 1)).astype(np.int64)
    draws = -np.log((np.arange(_DRAWS) + 0.5) / _DRAWS)
    sweeps_a_call = max(1, 20_000_000 // (_BLOCK * n * n))

    def run(rng: np.random.Generator) -> np.ndarray:
        state = rng.integers(len(levels), size=(_BLOCK, n))
        slopes = 2 * levels[state] @ H + problem.g
        for done in range(0, _SWEEPS, sweeps_a_call):
            runtime.checkpoint()
            part = slice(done, done + sweeps_a_call)
            dice = rng.bit_generator.random_raw((_BLOCK, len(strides[part]), n)).view(np.int64)
            _sweep(H, levels, partners, state, slopes, temperatures[part], strides[part], dice, draws)
        return state

    streams = np.random.default_rng(seed).spawn(ceil(num_reads / _BLOCK))
    state = np.concatenate(runtime.run_blocks(run, streams, "Annealing"))[:num_reads]
    return RawReads(problem.encoding.patterns[state].reshape(num_reads, -1))


def _partners(H: np.ndarray, rows: slice) -> np.ndarray:
    """Return, for some variables, the others whose cancelling move has the least curvature."""
    curvature = np.add.outer(H.diagonal()[rows], H.diagonal()) - 2 * np.abs(H[rows])
    np.fill_diagonal(curvature[:, rows], np.inf)
    return np.sort(np.argpartition(curvature, min(_PARTNERS, len(H)) - 1, axis=1)[:, :_PARTNERS])


@kernel
def _sweep(
    H: np.ndarray,
    levels: np.ndarray,
    partners: np.ndarray,
    states: np.ndarray,
    all_slopes: np.ndarray,
    temperatures: np.ndarray,
    strides: np.ndarray,
    dice: np.ndarray,
    draws: np.ndarray,
) -> None:
    """Offer each variable one move a sweep. Separate bits of one random number decide the whole offer."""
    n, top = len(H), len(levels) - 1
    for read in range(len(states)):
        state, slopes = states[read], all_slopes[read]
        for sweep in range(len(temperatures)):
            for i in range(n):
                die = dice[read, sweep, i]
                stride = 1 + ((die >> 16 & 0xFFF) * strides[sweep] >> 12)
                stride *= 1 - 2 * ((state[i] == top) | (die & 1 & (state[i] > 0)))
                pick = die >> 32 & 0xFFFF
                near, anyone = partners[i, pick * partners.shape[1] >> 16], pick * n >> 16
                j = near if die & 6 else anyone
                new_i = min(max(state[i] + stride, 0), top)
                new_j = min(max(state[j] + (-stride if H[i, j] > 0 else stride), 0), top)
                a = levels[new_i] - levels[state[i]]
                b = levels[new_j] - levels[state[j]]
                alone = a * (slopes[i] + a * H[i, i])
                paired = alone + b * (slopes[j] + b * H[j, j] + 2 * a * H[i, j]) if i != j else alone
                if min(alone, paired) < temperatures[sweep] * draws[die >> 48 & _DRAWS - 1]:
                    state[i] = new_i
                    if paired < alone:
                        state[j] = new_j
                    else:
                        b = 0.0
                    first, second = H[i], H[j]
                    for k in range(n):
                        slopes[k] += 2 * a * first[k] + 2 * b * second[k]
