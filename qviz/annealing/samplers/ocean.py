"""Ocean's local samplers and any other dimod sampler, run in batches so that they can be cancelled."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from qviz import runtime
from qviz.annealing.chains import auto_chain_strength
from qviz.annealing.ising import columns
from qviz.annealing.problem import Problem
from qviz.annealing.reads import RawReads

if TYPE_CHECKING:
    from dimod import SampleSet

_BATCH_COUPLERS = 120_000
"""Couplers times reads in a batch: about a tenth of a second of dwave-neal."""


def random(problem: Problem, num_reads: int, seed: int | None = None) -> RawReads:
    return RawReads(
        np.random.default_rng(seed).integers(2, size=(num_reads, problem.num_variables), dtype=np.int8)
    )


def exact(problem: Problem, num_reads: int) -> RawReads:
    """Return the `num_reads` lowest states, or all of them if there are fewer."""
    from dimod import ExactSolver

    return collect(problem, [ExactSolver().sample(problem.bqm).truncate(num_reads)])


def neal(problem: Problem, num_reads: int, seed: int | None = None, **options: Any) -> RawReads:
    from neal import SimulatedAnnealingSampler

    # This is its own default, which it would work out again in Python for every batch.
    options.setdefault("beta_range", problem.ising.beta_range())
    return _in_batches(problem, SimulatedAnnealingSampler().sample, num_reads, seed, options)


def path_integral(problem: Problem, num_reads: int, seed: int | None = None, **options: Any) -> RawReads:
    from dwave.samplers import PathIntegralAnnealingSampler

    options.setdefault("beta_range", problem.ising.beta_range(resolution=1e-7))
    return _in_batches(problem, PathIntegralAnnealingSampler().sample, num_reads, seed, options)


def tabu(problem: Problem, num_reads: int, seed: int | None = None) -> RawReads:
    return _in_batches(problem, _tabu, num_reads, seed, {})


def _tabu(bqm: Any, **options: Any) -> "SampleSet":
    from dwave.samplers import TabuSampler

    # By default it restarts until a time-out, so the machine's speed would decide the reads. −1 is none.
    return TabuSampler().sample(bqm, timeout=-1, num_restarts=0, **options)


def hybrid(problem: Problem, num_reads: int, seed: int | None = None) -> RawReads:
    """Run Kerberos's three searches, without its QPU, and without the race that would defeat a seed."""
    import hybrid as flow
    from dimod import concatenate
    from neal import SimulatedAnnealingSampler

    anneal, beta_range = SimulatedAnnealingSampler().sample, problem.ising.beta_range(resolution=1e-7)

    def sample(bqm: Any, num_reads: int, seed: int) -> "SampleSet":
        rng = np.random.default_rng(seed)

        def search(_: Any, state: Any) -> Any:
            return state.updated(samples=_tabu(bqm, initial_states=state.samples, seed=_seed(rng)))

        def anneal_part(_: Any, state: Any) -> Any:
            return state.updated(subsamples=anneal(state.subproblem, beta_range=beta_range, seed=_seed(rng)))

        def read() -> "SampleSet":
            runtime.checkpoint()
            start = flow.State(problem=bqm, samples=anneal(bqm, beta_range=beta_range, seed=_seed(rng)))
            part = flow.EnergyImpactDecomposer(size=30) | flow.Lambda(anneal_part) | flow.SplatComposer()
            workflow = flow.Parallel(flow.Identity(), flow.Lambda(search), part) | flow.ArgMin()
            return workflow.run(start, executor=flow.immediate_executor).result().samples

        return concatenate([read() for _ in range(num_reads)])

    return _in_batches(problem, sample, num_reads, seed, {})


def run_sampler(problem: Problem, sampler: Any, **settings: Any) -> RawReads:
    """Run a caller's own dimod sampler, on one thread, since it may not be safe on two."""
    options = dimod_options(problem, sampler, settings)
    # Ours check for a cancel themselves, and the emulator's reads must share one programming.
    if "num_reads" not in options or type(sampler).__module__.startswith(__package__):
        return collect(problem, [sampler.sample(problem.bqm, **options)])

    def sample(bqm: Any, seed: int, **options: Any) -> "SampleSet":
        return sampler.sample(bqm, **options, **({"seed": seed} if "seed" in sampler.parameters else {}))

    num_reads, seed = options.pop("num_reads"), options.pop("seed", None)
    return _in_batches(problem, sample, num_reads, seed, options, parallel=False)


def dimod_options(problem: Problem, sampler: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """Return `settings` under the sampler's own names, with our chain strength if it has chains."""
    options = dict(settings)
    if "anneal_time" in options and "annealing_time" in sampler.parameters:
        options["annealing_time"] = options.pop("anneal_time")
    if "chain_strength" in sampler.parameters:
        options.setdefault("chain_strength", auto_chain_strength(problem))
    return options


def collect(problem: Problem, samplesets: list["SampleSet"]) -> RawReads:
    """Join sample sets, with their columns in the problem's order."""
    states = np.concatenate([columns(each, range(problem.num_variables)) for each in samplesets])
    counts = np.concatenate([each.record.num_occurrences for each in samplesets])
    chained = "chain_break_fraction" in samplesets[0].record.dtype.names
    breaks = np.concatenate([each.record.chain_break_fraction for each in samplesets]) if chained else None
    return RawReads(states, counts, breaks, samplesets[0].info if len(samplesets) == 1 else None)


def _in_batches(
    problem: Problem,
    sample: Callable[..., "SampleSet"],
    num_reads: int,
    seed: int | None,
    options: dict[str, Any],
    parallel: bool = True,
) -> RawReads:
    bqm, rng = problem.bqm, np.random.default_rng(seed)
    size = max(1, _BATCH_COUPLERS // (bqm.num_interactions + 10 * len(bqm)))
    batches = [(min(size, num_reads - first), _seed(rng)) for first in range(0, num_reads, size)]

    def run(batch: tuple[int, int]) -> "SampleSet":
        return sample(bqm, num_reads=batch[0], seed=batch[1], **options)

    if parallel:
        return collect(problem, runtime.run_blocks(run, batches, "Sampling"))
    return collect(problem, [run(batch) for batch in runtime.track(batches, "Sampling")])


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))
