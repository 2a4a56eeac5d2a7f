"""Our annealer and the QPU emulator as dimod samplers."""

from collections.abc import Callable
from typing import Any

import dimod
import numpy as np

from qviz import limits
from qviz.annealing.catalogue import SAMPLERS
from qviz.annealing.ising import Ising
from qviz.annealing.reads import RawReads
from qviz.annealing.samplers.chip import emulate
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

    `sample(bqm, ...)` returns a dimod sample set, and takes these keywords:

    - `num_reads` (1): the number of samples.
    - `seed` (None): a number makes them repeatable.
    - `num_sweeps` (1000): how often each spin is offered a flip.
    - `beta_range` (automatic): the inverse temperatures, hot then cold.

    Examples
    --------
    >>> import dimod, qviz
    >>> bqm = dimod.BQM.from_ising({"a": 1}, {("a", "b"): -1})
    >>> float(qviz.VectorAnnealingSampler().sample(bqm, num_reads=10, seed=0).first.energy)
    -2.0
    """

    settings = SAMPLERS["anneal"].settings
    run = staticmethod(anneal)


class QPUEmulator(ArraySampler):
    """A simulated Advantage chip, with chains, scaling, control error and temperature. It is classical.

    `sample(bqm, ...)` returns a dimod sample set, and takes these keywords:

    - `num_reads` (1): the number of samples.
    - `seed` (None): a number makes them repeatable.
    - `chain_strength` (automatic): the coupling within a chain, in Ocean's absolute units.
    - `anneal_time` (20): 0.5 to 2000 µs, at ten sweeps a microsecond. That rate is a convention.
    - `noise` (0.01): the control error's standard deviation, in the chip's units.
    - `temperature` (0.2): the final temperature, in the chip's units.
    - `chain_break` ("majority"): or "weighted" (a random qubit of the chain), "minimize-energy" or "discard".
    - `prune` (False): whether to drop couplers, so that more than 180 variables fit.
    - `num_sweeps`, `beta_range` (None): these take the place of `anneal_time` and `temperature`.

    Examples
    --------
    >>> import dimod, qviz
    >>> bqm = dimod.BQM.from_ising({"a": 1}, {("a", "b"): -1})
    >>> float(qviz.QPUEmulator().sample(bqm, num_reads=10, seed=0).first.energy)
    -2.0
    """

    settings = (*SAMPLERS["emulator"].settings, "num_sweeps", "beta_range")
    run = staticmethod(emulate)
