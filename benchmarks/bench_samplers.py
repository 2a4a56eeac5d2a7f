"""The annealers beside dwave-neal and OpenJij, on the same reads, sweeps and schedule.

A peer's reads are independent and cost the same each, so a slow peer runs a stated share of them.
"""

import os
import pickle
import platform
import subprocess
import sys
import tracemalloc
from pathlib import Path

import dimod
import neal
import numpy as np
import openjij

from benchmarks.harness import Row, best_time
from qviz import QMSVM, QSVR, QPUEmulator, VectorAnnealingSampler
from qviz.annealing import Problem, auto_chain_strength, solve
from qviz.annealing.embedding import embed, pegasus
from qviz.annealing.ising import Ising
from qviz.annealing.samplers.chip import auto_scale
from qviz.data.datasets import load_table
from qviz.kernels.rbf import gram
from qviz.regression.protocols import SECTION_3

UNTUNED = [
    # variables, neighbours (None is all), reads, sweeps, the peer's reads
    (30, None, 16, 1000, 16),
    (30, 4, 5000, 1000, 1000),
    (300, None, 16, 1000, 16),
    (500, 6, 1000, 1000, 100),
    (1000, None, 16, 1000, 16),
    (2000, 100, 64, 1000, 8),
    (5000, 3, 16, 1000, 16),
    (5000, 20, 200, 1000, 8),
    (5000, None, 16, 50, 16),
]
NARROWER = [
    # what, Numba's processor and its features, the target
    ("AVX2", "haswell", "+avx2,+fma", 35),
    ("128-bit vectors", "nehalem", "+sse4.2", 18),
]


def regression_problem():
    table = load_table("curves")
    rows = table.frame.rank(pct=True, numeric_only=True).sample(20, random_state=0)
    return QSVR(**SECTION_3).formulate(rows[table.features], rows[table.target])


def multiclass_problem():
    rng, labels = np.random.default_rng(0), np.arange(60) % 3
    X = rng.normal(size=(3, 5))[labels] + rng.normal(size=(60, 5))
    X /= X.std(axis=0)
    return QMSVM().formulate(gram(X, X, 0.4), labels, 3)


def random_model(n, neighbours):
    rng = np.random.default_rng(n)
    if neighbours is None:
        rows, cols = np.triu_indices(n, 1)
    else:
        rows, step = rng.integers([[0], [1]], n, size=(2, n * neighbours // 2))
        cols = (rows + step) % n
    return Ising(rng.normal(size=n), rows, cols, rng.normal(size=len(rows))).to_bqm()


def energies_note(ours, theirs, reads):
    error = np.sqrt(ours.var() / len(ours) + theirs.var() / len(theirs))
    share = f"; peer timed on {len(theirs):,} reads" * (len(theirs) < reads)
    return f"mean energy {ours.mean():.5g} against {theirs.mean():.5g} (standard error {error:.2g}){share}"


def dwave_neal(bqm, num_reads, num_sweeps, beta_range):
    sampler = neal.SimulatedAnnealingSampler()
    return sampler.sample(bqm, num_reads=num_reads, num_sweeps=num_sweeps, beta_range=beta_range, seed=1)


def open_jij(bqm, num_reads, num_sweeps, beta_range):
    # Given a seed, OpenJij repeats one read.
    hot, cold = beta_range
    return openjij.SASampler().sample(
        bqm, num_reads=num_reads, num_sweeps=num_sweeps, beta_min=hot, beta_max=cold
    )


def race(what, bqm, reads, sweeps, peer_reads, target, peer=dwave_neal):
    schedule = {"num_sweeps": sweeps, "beta_range": Ising.from_bqm(bqm).beta_range()}
    repeats = 3 if bqm.num_interactions < 50_000 else 1
    ours, found = best_time(
        lambda: VectorAnnealingSampler().sample(bqm, num_reads=reads, seed=1, **schedule), repeats
    )
    theirs, other = best_time(lambda: peer(bqm, peer_reads, **schedule), 1)
    note = energies_note(found.record.energy, other.record.energy, reads)
    name = "dwave-neal" if peer is dwave_neal else "OpenJij"
    return Row(f"{what}, {reads:,} reads", ours, name, theirs * reads / peer_reads, target, note=note)


def narrower_row(what, processor, features, target):
    """Race in a process where Numba compiles for another x86 processor. dwave-neal's build is unchanged."""
    script = (
        "from benchmarks.bench_samplers import *\n"
        f"row = race('Q-SVR QUBO, built for {what}', regression_problem().bqm, 1000, 1000, 1000, {target})\n"
        "pickle.dump(row, sys.stdout.buffer)"
    )
    settings = os.environ | {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": features}
    root = Path(__file__).parents[1]
    return pickle.loads(subprocess.check_output([sys.executable, "-c", script], env=settings, cwd=root))


def emulator_row(problem):
    ours, found = best_time(lambda: QPUEmulator().sample(problem.bqm, num_reads=1000, seed=1))
    embedding = embed(problem.ising, pegasus())
    qubits = embedding.program(problem.ising, auto_chain_strength(problem))
    scale = auto_scale(qubits)
    bqm = qubits.to_bqm()
    theirs, other = best_time(lambda: dwave_neal(bqm, 1000, 200, (0.25 / scale, 5 / scale)), 1)
    note = (
        energies_note(found.record.energy, other.record.energy, 1000) + "; the peer has no whole-chain flips"
    )
    return Row(f"Emulator, {len(bqm):,} qubits, 1,000 reads", ours, "dwave-neal", theirs, 10, note=note)


def structured_row(what, problem):
    fresh = [Problem(problem.H, problem.g, problem.encoding) for _ in range(5)]
    ours, found = best_time(lambda: solve(fresh.pop(), "structured", seed=1), 5)
    theirs, other = best_time(lambda: dwave_neal(problem.bqm, 1000, 1000, None), 1)
    lowest, peer = found.energies.min(), other.first.energy
    note = f"lowest energy {lowest:.5g} against {peer:.5g}" + " **missed**" * bool(lowest >= peer)
    return Row(f"Structured, {what}, 64 reads", ours, "dwave-neal, 1,000 reads", theirs, 300, note=note)


def memory_row():
    bqm = random_model(5000, 6)
    tracemalloc.start()
    VectorAnnealingSampler().sample(bqm, num_reads=64, num_sweeps=10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Row(
        "Annealer's memory, 5,000 sparse variables",
        peak / 2**20,
        "A dense float32 matrix",
        4 * 5000**2 / 2**20,
        None,
        "MiB",
    )


def run():
    VectorAnnealingSampler().sample(dimod.generators.ran_r(1, 4))
    regression, multiclass = regression_problem(), multiclass_problem()
    yield race("Q-SVR QUBO, 120 variables", regression.bqm, 1000, 1000, 1000, 30)
    if platform.machine() in ("x86_64", "AMD64"):
        yield from (narrower_row(*build) for build in NARROWER)
    yield race("Q-SVR QUBO, 120 variables", regression.bqm, 1000, 1000, 500, 15, open_jij)
    yield race("QMSVM QUBO, 360 variables", multiclass.bqm, 1000, 1000, 1000, 10)
    yield emulator_row(regression)
    yield structured_row("Q-SVR", regression)
    yield structured_row("QMSVM", multiclass)
    for n, neighbours, reads, sweeps, peer_reads in UNTUNED:
        shape = "dense" if neighbours is None else f"{neighbours} neighbours"
        what = f"Random, {n:,} variables, {shape}" + f", {sweeps} sweeps" * (sweeps != 1000)
        yield race(what, random_model(n, neighbours), reads, sweeps, peer_reads, 2)
    yield memory_row()
