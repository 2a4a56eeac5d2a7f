"""The toy's circuit in PennyLane, with each kernel value estimated from finite shots.

The circuit functions are reached through `qviz.alignment`, so that PennyLane loads only when one is called.
"""

from typing import NamedTuple

import numpy as np

from qviz import alignment, limits
from qviz.alignment.toy import period, toy_data, toy_kernel, toy_landscape
from qviz.kernels.measuring import fidelities

POINTS = 64


class ShotLandscape(NamedTuple):
    n: int
    shots: int
    gammas: np.ndarray
    exact: np.ndarray
    estimated: np.ndarray


class ShotKernel(NamedTuple):
    gamma: float
    shots: int
    exact: np.ndarray
    estimated: np.ndarray
    error: float
    """The largest difference between `exact`, which is the circuit's, and the closed form."""
    drawing: str


def shot_landscape(n: int, shots: int = 10, random_state: int = 0) -> ShotLandscape:
    """Return the toy's landscape over one period, exactly and from `shots` for each pair at each γ.

    Parameters
    ----------
    n : int
        The number of toy points, from 2 to 64.
    shots : int
        How often each pair's circuit is run.
    random_state : int, optional
        The seed of every random draw.

    Returns
    -------
    named tuple
        `gammas`, with the `exact` and the `estimated` T at each.

    Examples
    --------
    >>> from qviz import alignment
    >>> result = alignment.shot_landscape(4, shots=10_000)
    >>> bool(abs(result.estimated - result.exact).max() < 0.05)
    True
    """
    limits.check(n, POINTS, "points", "Each pair of points needs its own shots.")
    x, y = toy_data(n)
    rng = np.random.default_rng(random_state)
    gammas = np.linspace(0, period(n), 6 * max(n, 30) + 1)  # six to a lobe, with one on the peak
    # The map depends on γx alone, so every γ fits in one batch.
    states = alignment.circuit_states(alignment.separable_map, np.outer(gammas, x).reshape(-1, 1), 1.0, True)
    kernels = (fidelities(rows, rows) for rows in states.reshape(-1, n, 2))
    estimated = [alignment.target_alignment(alignment.with_shots(K, shots, rng), y) for K in kernels]
    return ShotLandscape(n, shots, gammas, toy_landscape(n, gammas), np.array(estimated))


def shot_kernel(n: int, gamma: float, shots: int = 10, random_state: int = 0) -> ShotKernel:
    """Return the toy's Gram matrix from the circuit, exactly and from `shots` for each pair.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.
    gamma : float
        The rotation angle γ.
    shots : int
        How often each pair's circuit is run.
    random_state : int, optional
        The seed of every random draw.

    Returns
    -------
    named tuple
        The `exact` and the `estimated` matrix, and a `drawing` of the circuit.

    Examples
    --------
    >>> from qviz import alignment
    >>> sorted(set(alignment.shot_kernel(6, 4.0, shots=1).estimated.ravel().tolist()))
    [0.0, 1.0]
    """
    x, _ = toy_data(n)
    exact = alignment.circuit_kernel(alignment.separable_map, x, gamma)
    error = float(np.abs(exact - toy_kernel(x, gamma)).max())
    drawing = alignment.draw_overlap(alignment.separable_map, x[1], x[0], gamma)
    return ShotKernel(gamma, shots, exact, alignment.with_shots(exact, shots, random_state), error, drawing)
