"""A classical model of a QPU: embedding, scaling, control error and temperature, but no quantum dynamics."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from qviz.annealing.chains import check_chip_settings, strength_for
from qviz.annealing.embedding import Embedding, embed, pegasus
from qviz.annealing.ising import Ising
from qviz.annealing.problem import Problem
from qviz.annealing.reads import RawReads
from qviz.annealing.samplers import loops
from qviz.annealing.samplers.metropolis import run_reads, schedule, sparse_rows

SWEEPS_PER_MICROSECOND = 10
"""A convention that gives `anneal_time` an effect. It is not a measured equivalence."""
_HOT = 4.0
"""The starting temperature, at which even the strongest coupler (−2) barely binds."""


def anneal_problem(problem: Problem, **settings: Any) -> RawReads:
    return emulate(problem.ising, **settings)


def emulate(
    model: Ising,
    num_reads: int,
    seed: int | None = None,
    chain_strength: float | None = None,
    anneal_time: float = 20.0,
    noise: float = 0.01,
    temperature: float = 0.2,
    chain_break: str = "majority",
    prune: bool = False,
    num_sweeps: int | None = None,
    beta_range: Sequence[float] | None = None,
    embedding: Embedding | None = None,
) -> RawReads:
    """Embed, scale, perturb, anneal and unembed. `noise`, `temperature` and β are in the chip's units.

    `num_sweeps` and `beta_range` take the place of `anneal_time` and `temperature`. Given an `embedding` to
    use, it also reports the qubits before the vote, as `info["spins"]`.
    """
    check_chip_settings(chain_strength, anneal_time, chain_break)
    if not (0 <= noise <= 1e6 and 0 < temperature < np.inf):
        raise ValueError(f"noise must be 0 or more and temperature above 0, not {noise} and {temperature}.")
    heats = schedule(
        (1 / max(_HOT, temperature), 1 / temperature) if beta_range is None else beta_range,
        round(SWEEPS_PER_MICROSECOND * anneal_time) if num_sweeps is None else num_sweeps,
    )
    shows_qubits = embedding is not None
    embedding = embedding or embed(model, pegasus(), prune)
    strength = chain_strength or strength_for(model)
    ideal = embedding.program(model, strength)
    scale = auto_scale(ideal)
    # As on hardware, one programming has one set of errors, which all of its reads share.
    errors, sweeps, ties = np.random.default_rng(seed).spawn(3)
    h = errors.normal(ideal.h / scale, noise).astype(np.float32)
    actual = replace(ideal, J=errors.normal(ideal.J / scale, noise))
    inside = embedding.owners[actual.rows] == embedding.owners[actual.cols]
    between, within = sparse_rows(actual.keeping(~inside)), sparse_rows(actual.keeping(inside))

    def sweep(spins: np.ndarray, keys: np.ndarray, parts: Iterator[tuple[np.ndarray, int]]) -> np.ndarray:
        for part, step in parts:
            loops.sweep_chains(h, between, within, embedding.starts, spins, keys, part, step)
        return spins

    spins = run_reads(sweep, len(h), len(actual.J), heats, num_reads, sweeps)
    info = {"chain_strength": strength, "scale": scale} | ({"spins": spins} if shows_qubits else {})
    return embedding.read(model, RawReads(spins, info=info), chain_break, ties)


def auto_scale(model: Ising) -> float:
    """Return the divisor that just fits an Advantage chip: |h| ≤ 4, −2 ≤ J ≤ 1, −18 ≤ a qubit's ΣJ ≤ 15."""
    sums = model.totals(model.J)
    return float(np.r_[np.abs(model.h) / 4, model.J, -model.J / 2, sums / 15, -sums / 18, 0].max()) or 1.0
