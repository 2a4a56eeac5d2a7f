"""Quadratic problems in encoded real variables, and the samplers that anneal them.

Importing this package loads only NumPy. Numba, dimod and Ocean load when a sampler first needs them.
"""

from qviz.annealing.budget import Budget, NotSubmitted
from qviz.annealing.cache import ReadCache
from qviz.annealing.catalogue import SAMPLERS, SamplerInfo, TooLarge, check_size, describe, sampler_name
from qviz.annealing.chains import auto_chain_strength, chain_markers, qubits_needed
from qviz.annealing.problem import Encoding, Problem
from qviz.annealing.reads import NoReads, Reads
from qviz.annealing.solving import solve

__all__ = [
    "SAMPLERS",
    "Budget",
    "Encoding",
    "NoReads",
    "NotSubmitted",
    "Problem",
    "ReadCache",
    "Reads",
    "SamplerInfo",
    "TooLarge",
    "auto_chain_strength",
    "chain_markers",
    "check_size",
    "describe",
    "qubits_needed",
    "sampler_name",
    "solve",
]
