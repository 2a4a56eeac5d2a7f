"""Simulated annealing on an Ising model, in blocks of reads on the shared thread pool."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np

from qviz import runtime
from qviz.annealing.ising import Ising, strips
from qviz.annealing.problem import Problem
from qviz.annealing.reads import RawReads
from qviz.annealing.samplers import loops
from qviz.annealing.samplers.lanes import NARROW, WIDTH

_ONE_SPIN = np.ones(1)
_MOST_TABULATED = 200
"""Spins. Their tables take 16 bytes for each pair, and larger ones would not stay in a cache."""
_CALL_WORK = 10_000_000
"""Couplers visited in one call of a kernel: some tens of milliseconds between checks for a cancel."""


def anneal_problem(problem: Problem, **settings: Any) -> RawReads:
    """Anneal the problem's bits without expanding H into a QUBO."""
    H, encoding = problem.H, problem.encoding
    slopes = problem.g + (encoding.low + encoding.high) * H.sum(axis=1)
    count = (np.count_nonzero(H) + np.count_nonzero(H.diagonal())) // 2
    model = Ising(slopes, np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count))
    here = slice(0, 0)
    for strip in strips(len(H), len(H)):
        rows, cols = np.nonzero(np.triu(H[strip] != 0, strip.start))
        rows += strip.start
        here = slice(here.stop, here.stop + len(rows))
        model.rows[here], model.cols[here] = rows, cols
        model.J[here] = H[rows, cols] * np.where(rows == cols, 1, 2)
    return anneal(model, weights=encoding.weights / 2, **settings)


def anneal(
    model: Ising,
    num_reads: int,
    seed: int | None = None,
    num_sweeps: int = 1000,
    beta_range: Sequence[float] | None = None,
    weights: np.ndarray = _ONE_SPIN,
) -> RawReads:
    """Run `num_sweeps` Metropolis sweeps from random spins, with β rising geometrically over `beta_range`.

    With `weights`, each of the model's variables is that weighted sum of spins, and may couple to itself.
    """
    sizes = np.abs(weights[weights != 0]) if weights.any() else _ONE_SPIN
    most = sizes.max()
    if beta_range is None:
        # Float32 cannot feel a weaker bias, and an RBF kernel's 1e-100 would leave nearly every sweep frozen.
        beta_range = model.beta_range(resolution=1e-7, weights=sizes)
    # In these units any model is within float32's range.
    strongest = max(model.J.max(initial=0), -model.J.min(initial=0))
    unit = max(np.abs(model.h).max(initial=0) * most, strongest * most**2) or 1.0
    heats = schedule(beta_range, num_sweeps, unit)
    n, couplers = len(model.h), sparse_rows(model, unit / most**2)
    tables = pull_tables(couplers, are_spins=len(weights) == 1 and weights[0] != 0)
    own = model.keeping(model.rows == model.cols)
    h, own_J, shares = (
        part.astype(np.float32)
        for part in (model.h * most / unit, own.totals(own.J) * most**2 / unit, weights / most)
    )

    def sweep(spins: np.ndarray, keys: np.ndarray, parts: Iterator[tuple[np.ndarray, int]]) -> np.ndarray:
        values = np.einsum("k,ikr->ir", shares, spins.reshape(n, len(shares), WIDTH))
        state = _aligned(np.concatenate([spins, values, values]))
        age = -1
        for part, step in parts:
            age = loops.sweep_spins(h, couplers, *tables, own_J, shares, state, keys, part, step, age)
        return state[: len(spins)]

    spins = run_reads(sweep, n * len(weights), len(model.J), heats, num_reads, seed)
    return RawReads(spins, info={"beta_range": [float(beta) for beta in beta_range]})


def schedule(beta_range: Sequence[float], num_sweeps: int, unit: float = 1.0) -> np.ndarray:
    """Return half the temperature of each sweep, in multiples of `unit`."""
    # Built from the cold end, so that a single sweep is a cold one.
    betas = np.geomspace(beta_range[1], beta_range[0], num_sweeps)[::-1]
    return (0.5 / betas / unit).clip(1e-30, 1e30).astype(np.float32)


def sparse_rows(model: Ising, unit: float = 1.0) -> loops.Rows:
    """Return the couplers, divided by `unit`, listed under both of their spins."""
    starts = np.r_[0, np.cumsum(model.totals())].astype(np.int64)
    out = starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
    # The first couplers touch every row, and mapping all that memory at once would hold up a cancel.
    for strip in strips(starts[-1]):
        out[1][strip] = out[2][strip] = 0
    ends = starts.copy()
    for part in model.parts():
        J = part.J / unit
        # Subnormal floats are a hundred times slower on some processors.
        J[np.abs(J) < 1e-30] = 0
        loops.fill_rows(part.rows.astype(np.int32), part.cols.astype(np.int32), J, out, ends)
    return out


def pull_tables(couplers: loops.Rows, are_spins: bool) -> tuple[np.ndarray, loops.Rows]:
    """Return each group of spins' pull on each panel of `WIDTH` spins, for every pattern of the group.

    A sweep looks a panel up as it enters it. So the tables leave out the couplers to a panel's earlier spins,
    which are returned as sparse rows. Both are empty unless registers are narrow and the model is dense.
    """
    starts, cols, J = couplers
    n, size = len(starts) - 1, loops.GROUP
    if not (NARROW and are_spins and n <= _MOST_TABULATED and len(J) > n * (n / size + WIDTH)):
        return np.empty((0, 0, 2**size, WIDTH), np.float32), (starts[:0], cols[:0], J[:0])
    rows = np.repeat(np.arange(n), np.diff(starts))
    near = (cols < rows) & (cols // WIDTH == rows // WIDTH)
    far = np.zeros((ceil(n / WIDTH), ceil(n / size) * size, WIDTH))
    np.add.at(far, (rows // WIDTH, cols, rows % WIDTH), np.where(near, 0.0, J))
    patterns = 2.0 * (np.arange(2**size)[:, None] >> np.arange(size) & 1) - 1
    tables = _aligned(patterns @ far.reshape(len(far), -1, size, WIDTH))
    return tables, (np.searchsorted(rows[near], np.arange(n + 1)), cols[near], J[near])


def run_reads(
    sweep: Callable[..., np.ndarray], n: int, couplers: int, heats: np.ndarray, num_reads: int, seed: Any
) -> np.ndarray:
    """Return `n` spins for each read. A read's random numbers depend only on `seed` and its index.

    `sweep` takes a block's random spins, its keys, and short parts of `heats`, each with its first step.
    """
    sweeps_a_call = max(1, _CALL_WORK // (2 * couplers + 16 * n + 1))

    def parts() -> Iterator[tuple[np.ndarray, int]]:
        for done in range(0, len(heats), sweeps_a_call):
            runtime.checkpoint()
            yield heats[done : done + sweeps_a_call], done * n

    def run(rng: np.random.Generator) -> np.ndarray:
        keys = rng.integers(2**32, size=WIDTH, dtype=np.uint32)
        spins = _aligned(2 * rng.integers(2, size=(n, WIDTH), dtype=np.int8) - 1)
        return sweep(spins, keys, parts()).T.astype(np.int8)

    streams = np.random.default_rng(seed).spawn(ceil(num_reads / WIDTH))
    return np.concatenate(runtime.run_blocks(run, streams, "Annealing"))[:num_reads]


def energies(model: Ising, spins: np.ndarray) -> np.ndarray:
    """Return each read's energy in float64, several times faster than dimod does."""
    rows, cols = model.rows.astype(np.int32, copy=False), model.cols.astype(np.int32, copy=False)
    blocks = np.array_split(spins, len(spins) // 64 + 1)

    def run(block: np.ndarray) -> np.ndarray:
        columns = np.ascontiguousarray(block.T, float)
        return model.offset + model.h @ columns + loops.coupling_energies(rows, cols, model.J, columns)

    return np.concatenate(runtime.run_blocks(run, blocks, "Scoring reads"))


def _aligned(values: np.ndarray) -> np.ndarray:
    """Return a float32 copy that starts on a cache line; a vector that straddles two loads at half speed."""
    buffer = np.empty(values.size + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    copy = buffer[start : start + values.size].reshape(values.shape)
    copy[:] = values
    return copy
