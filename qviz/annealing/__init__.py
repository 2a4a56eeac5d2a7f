"""Quadratic problems in encoded real variables, and the samplers that anneal them.

Importing this package loads only NumPy. Numba, dimod and Ocean load when a sampler first needs them.
"""

from .budget import Budget, NotSubmitted
from .cache import ReadCache
from .catalogue import SAMPLERS, SamplerInfo, TooLarge, check_size, describe, sampler_name
from .chains import auto_chain_strength, chain_markers, qubits_needed
from .problem import Encoding, Problem
from .reads import NoReads, Reads
from .solving import solve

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
