"""The QPU emulator as a dimod sampler."""

from qviz.annealing.catalogue import SAMPLERS
from qviz.annealing.samplers.chip import emulate
from qviz.annealing.samplers.vector import ArraySampler


class QPUEmulator(ArraySampler):
    """A simulated Advantage chip, with chains, scaling, control error and temperature. It is classical.

    `sample(bqm, num_reads=1, seed=None, chain_strength=None, anneal_time=20, noise=0.01, temperature=0.2,
    chain_break="majority", prune=False, num_sweeps=None, beta_range=None)`
    """

    settings = (*SAMPLERS["emulator"].settings, "num_sweeps", "beta_range")
    run = staticmethod(emulate)
