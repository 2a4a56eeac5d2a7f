"""The compiled Metropolis sweeps. Each advances `lanes.WIDTH` reads in lockstep, as [spin, read].

A flip of spin s in the field f = h + Σ J·s′ changes the energy by −2sf. It is accepted when that is under
−T·ln u, so the kernels compare −sf with a draw times `heat`, which is T/2.
"""

import numpy as np
from numba import njit

from qviz.annealing.samplers.lanes import (
    LARGEST_DRAW,
    NARROW,
    WIDTH,
    Lanes,
    any_less,
    exponential,
    if_less,
    load,
    splat,
    store,
)
from qviz.compiling import compiler

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A symmetric sparse matrix: where each row starts, its columns and its values."""

GROUP = 4
"""The spins whose patterns share a table of pulls."""

kernel = compiler()
inline = njit(inline="always")


@kernel
def fill_rows(rows: np.ndarray, cols: np.ndarray, J: np.ndarray, out: Rows, ends: np.ndarray) -> None:
    """Append each coupler to both of its rows, which so far reach to `ends`."""
    for k in range(len(J)):
        for i, j in ((rows[k], cols[k]), (cols[k], rows[k])):
            out[1][ends[i]] = j
            out[2][ends[i]] = J[k]
            ends[i] += 1


@kernel
def coupling_energies(rows: np.ndarray, cols: np.ndarray, J: np.ndarray, spins: np.ndarray) -> np.ndarray:
    total = np.zeros(spins.shape[1])
    for k in range(len(J)):
        first, second, coupling = spins[rows[k]], spins[cols[k]], J[k]
        for read in range(len(total)):
            total[read] += coupling * first[read] * second[read]
    return total


@inline
def _pull(couplers: Rows, spins: np.ndarray, i: int) -> Lanes:
    starts, cols, J = couplers
    # Four sums, because each multiply-add must wait for the one before it in its own. Narrow registers
    # cannot hold four, so there the products are added up before they join one.
    a = b = c = d = splat(0)
    k, end = np.uint64(starts[i]), np.uint64(starts[i + 1])
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    while k + four <= end:
        first = splat(J[k]) * load(spins, cols[k])
        second = splat(J[k + one]) * load(spins, cols[k + one])
        third = splat(J[k + two]) * load(spins, cols[k + two])
        fourth = splat(J[k + three]) * load(spins, cols[k + three])
        if NARROW:
            a = a + (first + second + third + fourth)
        else:
            a, b, c, d = a + first, b + second, c + third, d + fourth
        k += four
    while k < end:
        a = a + splat(J[k]) * load(spins, cols[k])
        k += one
    return a if NARROW else a + b + (c + d)


@kernel
def _look_up(table: np.ndarray, spins: np.ndarray, scratch: np.ndarray, fields: np.ndarray) -> None:
    """Fill `fields` with the pulls on a panel of spins, from its table of groups × patterns × spins.

    Here the lanes are the panel's spins, so one addition stands for `GROUP` multiply-adds.
    """
    sums, patterns = scratch[:WIDTH], scratch[WIDTH:]
    for group in range(len(table)):
        # The number whose bits are the group's spins, counted from the table's start.
        pattern = splat(group * 2**GROUP + (2**GROUP - 1) / 2)
        for k in range(GROUP):
            pattern = pattern + splat(2**k / 2) * load(spins, min(group * GROUP + k, len(spins) - 1))
        store(patterns, group, pattern)
    for read in range(WIDTH):
        total = splat(0)
        for group in range(len(table)):
            total = total + load(table, np.int64(patterns[group, read]))
        store(sums, read, total)
    for i in range(len(fields)):
        for read in range(WIDTH):
            fields[i, read] = sums[read, i]


@kernel
def sweep_spins(
    h: np.ndarray,
    couplers: Rows,
    tables: np.ndarray,
    near: Rows,
    own: np.ndarray,
    weights: np.ndarray,
    state: np.ndarray,
    keys: np.ndarray,
    heats: np.ndarray,
    step: int,
    age: int,
) -> int:
    """Sweep once at each heat. `state` holds the spins, then the variables, then the variables' fields.

    A variable is a sum of spins times `weights`, and `own` is its coupler to itself. Its spins share one
    field, which saves a factor of len(weights)² over the same moves on the expanded model.

    While many variables move, summing a field when it is needed is cheapest. Once few do, the fields are
    stored and a move updates its neighbours'. `age` counts the moves since they were last summed, which
    bounds rounding error, or is −1 while they are not stored; the new age is returned.

    `tables` and `near` are empty, or hold the couplers in the form of `metropolis.pull_tables`.
    """
    starts, cols, J = couplers
    n, width = len(h), len(weights)
    spins, values, fields = state, state[n * width : n * width + n], state[n * width + n :]
    zero = splat(0)
    dense = NARROW and len(tables) > 0
    scratch = np.empty((WIDTH + tables.shape[1], WIDTH), np.float32)
    frozen = np.float32(0)
    for heat in heats:
        first, step = step, step + n * width
        # A sweep in which no flip had any chance would be the same at every lower heat.
        if heat <= frozen:
            continue
        moves, thawed = 0, False
        for i in range(n):
            if dense and age < 0:
                if i % WIDTH == 0:
                    _look_up(tables[i // WIDTH], values, scratch, fields[i : i + WIDTH])
                field = splat(h[i]) + load(fields, i) + _pull(near, values, i)
            else:
                field = splat(h[i]) + _pull(couplers, values, i) if age < 0 else load(fields, i)
            value, moved = zero, False
            for k in range(width):
                row, weight = i * width + k, splat(weights[k])
                spin = load(spins, row)
                cost = splat(own[i] * weights[k] * weights[k]) - weight * spin * field
                if any_less(cost, splat(heat * np.float32(LARGEST_DRAW))):
                    thawed = True
                    allowed = splat(heat) * exponential(keys, 0, first + row)
                    change = if_less(cost, allowed, splat(-2) * spin, zero)
                    moved |= any_less(cost, allowed)
                    field = field + splat(own[i] * weights[k]) * change
                    spin = spin + change
                    store(spins, row, spin)
                value = value + weight * spin
            if moved:
                moves += 1
                change = value - load(values, i)
                store(values, i, value)
                if age >= 0:
                    for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                        store(fields, cols[k], load(fields, cols[k]) + splat(J[k]) * change)
        frozen = np.float32(0)
        if moves > n / (4 if dense else 2):
            age = -1
        elif 0 <= age < 16 * n:
            age += moves
            frozen = frozen if thawed else heat
        else:
            for i in range(n):
                store(fields, i, splat(h[i]) + _pull(couplers, values, i))
            age = 0
    return age


@kernel
def sweep_chains(
    h: np.ndarray,
    between: Rows,
    within: Rows,
    chains: np.ndarray,
    spins: np.ndarray,
    keys: np.ndarray,
    heats: np.ndarray,
    step: int,
) -> None:
    """Sweep once at each heat, offering a flip to each qubit and then to its whole chain.

    Chain c is qubits chains[c] to chains[c + 1]. The couplers `within` it cancel out of its own flip.
    """
    zero = splat(0)
    for heat in heats:
        for c in range(len(chains) - 1):
            chain_cost = zero
            for i in range(chains[c], chains[c + 1]):
                outside = splat(h[i]) + _pull(between, spins, i)
                spin = load(spins, i)
                cost = zero - spin * (outside + _pull(within, spins, i))
                spin = if_less(cost, splat(heat) * exponential(keys, 0, step), zero - spin, spin)
                store(spins, i, spin)
                chain_cost = chain_cost - spin * outside
                step += 1
            # A lone qubit has had its turn; a second would undo every free flip.
            if chains[c + 1] - chains[c] > 1:
                sign = if_less(chain_cost, splat(heat) * exponential(keys, 0, -step), splat(-1), splat(1))
                for i in range(chains[c], chains[c + 1]):
                    store(spins, i, sign * load(spins, i))
