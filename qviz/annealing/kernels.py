"""The compiled Metropolis sweeps. Each advances `lanes.WIDTH` reads in lockstep, as [spin, read].

A flip of spin s in the field f = h + Σ J·s′ changes the energy by −2sf. It is accepted when that is under
−T·ln u, so the kernels compare −sf with a draw times `heat`, which is T/2.
"""

import numpy as np
from numba import njit

from .lanes import LARGEST_DRAW, Lanes, any_less, exponential, if_less, load, splat, store

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A symmetric sparse matrix: where each row starts, its columns and its values."""

kernel = njit(nogil=True, cache=True, error_model="numpy")
inline = njit(inline="always")


@kernel
def fill_rows(rows: np.ndarray, cols: np.ndarray, J: np.ndarray, out: Rows, ends: np.ndarray) -> None:
    """Append each coupler to both of its rows, which so far reach to `ends`."""
    for k in range(len(J)):
        for i, j in ((rows[k], cols[k]), (cols[k], rows[k])):
            out[1][ends[i]] = j
            out[2][ends[i]] = J[k]
            ends[i] += 1


@inline
def _pull(starts: np.ndarray, cols: np.ndarray, J: np.ndarray, spins: np.ndarray, i: int) -> Lanes:
    # Four sums, because each multiply-add must wait for the one before it in its own.
    a = b = c = d = splat(0)
    k, end = np.uint64(starts[i]), np.uint64(starts[i + 1])
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    while k + four <= end:
        a = a + splat(J[k]) * load(spins, cols[k])
        b = b + splat(J[k + one]) * load(spins, cols[k + one])
        c = c + splat(J[k + two]) * load(spins, cols[k + two])
        d = d + splat(J[k + three]) * load(spins, cols[k + three])
        k += four
    while k < end:
        a = a + splat(J[k]) * load(spins, cols[k])
        k += one
    return a + b + (c + d)


@kernel
def sweep_spins(
    h: np.ndarray, couplers: Rows, state: np.ndarray, keys: np.ndarray, heats: np.ndarray, step: int, age: int
) -> int:
    """Sweep once at each heat. `state` holds the spins and their fields.

    While many spins move, summing a field when it is needed is cheapest. Once few do, the fields are
    stored and a flip updates its neighbours'. `age` counts the flips since they were last summed, which
    bounds rounding error, or is −1 while they are not stored; the new age is returned.
    """
    starts, cols, J = couplers
    spins, fields = state[0], state[1]
    n = len(h)
    zero = splat(0)
    for heat in heats:
        moves = 0
        for i in range(n):
            if age < 0:
                store(fields, i, splat(h[i]) + _pull(starts, cols, J, spins, i))
            spin = load(spins, i)
            cost = zero - spin * load(fields, i)
            if not any_less(cost, splat(heat * np.float32(LARGEST_DRAW))):
                continue
            allowed = splat(heat) * exponential(keys, 0, step + i)
            if not any_less(cost, allowed):
                continue
            change = if_less(cost, allowed, splat(-2) * spin, zero)
            store(spins, i, spin + change)
            moves += 1
            if age >= 0:
                for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                    store(fields, cols[k], load(fields, cols[k]) + splat(J[k]) * change)
        step += n
        if 2 * moves > n:
            age = -1
        elif 0 <= age < 16 * n:
            age += moves
        else:
            for i in range(n):
                store(fields, i, splat(h[i]) + _pull(starts, cols, J, spins, i))
            age = 0
    return age
