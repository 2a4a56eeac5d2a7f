"""Our annealer as a dimod sampler."""

from collections.abc import Callable
from typing import Any

import dimod
import numpy as np

from qviz import limits
from qviz.annealing.catalogue import SAMPLERS
from qviz.annealing.ising import Ising
from qviz.annealing.reads import RawReads
from qviz.annealing.samplers.metropolis import anneal, energies
from qviz.annealing.solving import check_settings


class ArraySampler(dimod.Sampler):
    """Gives dimod's interface to a function from an `Ising` model to a `RawReads`."""

    settings: tuple[str, ...]
    run: Callable[..., RawReads]

    @property
    def parameters(self) -> dict[str, list]:
        return {name: [] for name in self.settings}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def sample(self, bqm: dimod.BinaryQuadraticModel, **parameters: Any) -> dimod.SampleSet:
        """Return a row for each read. A parameter of None takes its default; an unknown one is an error."""
        if unknown := parameters.keys() - self.parameters:
            raise TypeError(f"Unknown parameter {min(unknown)!r}. Choose from: {', '.join(self.parameters)}.")
        given = {"num_reads": 1} | {name: value for name, value in parameters.items() if value is not None}
        check_settings(**given)
        bits = int(given["num_reads"]) * max(len(bqm.variables), 100)
        limits.check(bits, limits.READ_BITS, "bits of reads", "Ask for fewer reads.")
        model = Ising.from_bqm(bqm)
        raw = self.run(model, **given)
        spins = np.where(raw.states > 0, np.int8(1), np.int8(-1))
        samples = spins if bqm.vartype is dimod.SPIN else spins.clip(0)
        vectors = {} if raw.breaks is None else {"chain_break_fraction": raw.breaks}
        return dimod.SampleSet.from_samples(
            (samples, bqm.variables), bqm.vartype, energies(model, spins), info=raw.info, **vectors
        )


class VectorAnnealingSampler(ArraySampler):
    """dwave-neal's simulated annealing, run on 32 reads at once in vector registers and on every core.

    `sample(bqm, num_reads=1, num_sweeps=1000, beta_range=None, seed=None)`
    """

    settings = SAMPLERS["anneal"].settings
    run = staticmethod(anneal)
