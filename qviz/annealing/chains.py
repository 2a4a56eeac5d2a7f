"""Chain strength."""

import numpy as np

from .problem import Problem


def auto_chain_strength(problem: Problem) -> float:
    model = problem.ising
    return float(model.totals(np.abs(model.J)).max(initial=0) / 2) or 1.0


def chain_markers(problem: Problem, chain_mult: float = 10) -> dict[str, float]:
    """Return other people's chain strengths for `problem`, by name."""
    model = problem.ising
    torque = 1.414 * np.sqrt(2 * (model.J**2).sum() / max(len(model.h), 1))
    return {
        "Ocean's default": float(torque) or 1.0,
        f"chain_mult {chain_mult:g}": chain_mult * float(np.ceil(np.abs(problem.qubo).max(initial=0))),
    }


def qubits_needed(num_variables: int) -> int:
    return num_variables * (-(-num_variables // 12) + 2)
