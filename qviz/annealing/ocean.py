"""Ocean's local samplers, and any other dimod sampler, run in batches so that they can be cancelled."""

from typing import Any

import numpy as np

from .ising import columns
from .problem import Problem
from .reads import Draw


def random(problem: Problem, num_reads: int, seed: int | None = None) -> Draw:
    return Draw(
        np.random.default_rng(seed).integers(2, size=(num_reads, problem.num_variables), dtype=np.int8)
    )


def neal(problem: Problem, num_reads: int, seed: int | None = None, **options: Any) -> Draw:
    import neal

    seed = int(np.random.default_rng(seed).integers(2**31))
    found = neal.SimulatedAnnealingSampler().sample(problem.bqm, num_reads=num_reads, seed=seed, **options)
    return Draw(columns(found, range(problem.num_variables)))
