"""Chain strength, and the other settings that the emulator shares with real hardware."""

import numpy as np

from qviz.annealing.catalogue import LARGEST_CLIQUE, TooLarge
from qviz.annealing.embedding import CHAIN_BREAK_RULES, cliques, pegasus
from qviz.annealing.ising import Ising
from qviz.annealing.problem import Problem

ANNEAL_TIME_RANGE = (0.5, 2000.0)


def auto_chain_strength(problem: Problem) -> float:
    """Return the default chain strength, in Ocean's absolute units.

    Parameters
    ----------
    problem : Problem
        What is to be embedded.

    Returns
    -------
    float
        max(½ Σⱼ |Jᵢⱼ| + ¼ |hᵢ|) + 0.6 max |J|, on the problem's Ising form.

    Examples
    --------
    >>> from qviz.annealing import Encoding, Problem, auto_chain_strength
    >>> problem = Problem(H=[[1, 0.5], [0.5, 1]], g=[-2, -2], encoding=Encoding([0.5, 1]))
    >>> round(auto_chain_strength(problem), 2)
    0.49
    """
    return strength_for(problem.ising)


def strength_for(model: Ising) -> float:
    """Return half the most that one variable's couplers can pull, and a margin for uneven pulls.

    A chain breaks when its two halves are pulled apart, so half is enough where the couplers are spread
    along it. These QUBOs' penalties make couplers pull together, which Ocean's root-mean-square misses.
    """
    couplers = np.abs(model.J)
    pulls = model.totals(couplers) / 2 + np.abs(model.h) / 4
    return float(pulls.max(initial=0) + 0.6 * couplers.max(initial=0)) or 1.0


def chain_markers(problem: Problem) -> dict[str, float]:
    """Return Ocean's uniform torque compensation and the report's strength, by name.

    Parameters
    ----------
    problem : Problem
        What is to be embedded.

    Returns
    -------
    dict of str to float
        Two strengths to hold against the automatic one, in Ocean's absolute units.

    Examples
    --------
    >>> from qviz.annealing import Encoding, Problem, chain_markers
    >>> problem = Problem(H=[[1, 0.5], [0.5, 1]], g=[-2, -2], encoding=Encoding([0.5, 1]))
    >>> list(chain_markers(problem))
    ["Ocean's default", "The report's"]
    """
    model = problem.ising
    torque = 1.414 * np.sqrt(2 * (model.J**2).sum() / max(len(model.h), 1))
    return {"Ocean's default": float(torque) or 1.0, "The report's": 10 * chain_mult_unit(problem)}


def chain_mult_unit(problem: Problem) -> float:
    """Return ⌈max|Q|⌉, of which the report's `chain_mult` is a multiple."""
    return float(np.ceil(np.abs(problem.qubo).max(initial=0))) or 1.0


def qubits_needed(num_variables: int) -> int:
    """Return how many of the emulator's qubits a fully connected problem takes.

    Parameters
    ----------
    num_variables : int
        The problem's bits, at most 180.

    Returns
    -------
    int
        The qubits in all of its chains.

    Examples
    --------
    >>> from qviz.annealing import qubits_needed
    >>> qubits_needed(120)
    1402
    """
    embedding = cliques(pegasus(), num_variables, num_variables)
    if embedding is None:
        raise TooLarge.for_chip(num_variables, LARGEST_CLIQUE)
    return len(embedding.qubits)


def check_chip_settings(chain_strength: float | None, anneal_time: float, chain_break: str) -> None:
    low, high = ANNEAL_TIME_RANGE
    if chain_strength is not None and not 0 < chain_strength < np.inf:
        raise ValueError(f"chain_strength must be above 0, or None for automatic, not {chain_strength}.")
    if not low <= anneal_time <= high:
        raise ValueError(f"anneal_time must be from {low:g} to {high:g} µs, not {anneal_time}.")
    if chain_break not in CHAIN_BREAK_RULES:
        raise ValueError(f"chain_break must be one of {', '.join(CHAIN_BREAK_RULES)}, not {chain_break!r}.")
