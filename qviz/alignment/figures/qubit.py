"""The toy model as a circuit: its states, its kernel matrix, and their estimate from shots."""

import numpy as np

from qviz.alignment.figures.toy import ALIGNMENT_AXIS, CLICK_ANYWHERE, GAMMA_TITLE, gamma_marker
from qviz.alignment.shots import ShotKernel, ShotLandscape
from qviz.alignment.toy import period, toy_data, toy_kernel
from qviz.kernels.separable import bloch_vectors
from qviz.plotting.style import BLUE, GREY, INK, ORANGE, Figure, axis, dots, figure, guide, line, side_by_side

SHOWN = 64
_SHADE = "rgba(138,143,152,0.1)"


def _shown(n: int) -> tuple[np.ndarray, np.ndarray, str]:
    """Return at most `SHOWN` points, and a note if some are left out.

    They are neighbouring pairs spread over the whole set. Evenly spaced points could all be of one class.
    """
    x, y = toy_data(n)
    if n <= SHOWN:
        return x, y, ""
    rows = (2 * np.linspace(0, n // 2 - 1, SHOWN // 2, dtype=int)[:, None] + [0, 1]).ravel()
    return x[rows], y[rows], f" Showing {SHOWN} of {n:,} points."


def bloch_figure(n: int, gamma: float) -> Figure:
    """Draw the circuit and each point's state (the paper's Figure 1), seen along the axis of rotation.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.
    gamma : float
        The rotation angle γ.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.bloch_figure(4, 7.0)
    >>> figure["layout"]["meta"]["title"]
    'The Bloch sphere (Figure 1)'
    """
    x, y, note = _shown(n)
    _, across, up = bloch_vectors(gamma * x).T
    turn = np.linspace(0, 2 * np.pi, 73)
    gate = {"bgcolor": "#555A63", "font": {"color": "white"}, "borderpad": 4}
    words: list = [(0, 1.2, "|0⟩", {}), (0, -1.2, "|1⟩", {}), (-1.4, -1.6, "|0⟩", {})]
    words += [(-0.8, -1.6, "H", gate), (0, -1.6, "RZ(γx)", gate), (0.8, -1.6, "H", gate)]
    return figure(
        [
            guide(np.cos(turn), np.sin(turn), "Sphere", GREY, fill="toself", fillcolor=_SHADE),
            guide(np.cos(turn), 0.25 * np.sin(turn), "Equator", GREY, dash="dot"),
            dots(across[y > 0], up[y > 0], "Class +1", BLUE, 14),
            dots(across[y < 0], up[y < 0], "Class −1", ORANGE, 9, "diamond"),
        ],
        "The Bloch sphere (Figure 1)",
        f"Neighbours are {360 * gamma / period(n):.1f}° apart. At 180° each class has a pole.{note}",
        table=lambda: {"x": x, "class": y, "bloch_y": across, "bloch_z": up},
        xaxis=axis("⟨Y⟩", range=[-1.5, 1.5], visible=False, fixedrange=True),
        yaxis=axis("⟨Z⟩", range=[-1.85, 1.35], visible=False, fixedrange=True, scaleanchor="x"),
        margin={"l": 0, "r": 0, "b": 0},
        annotations=[{"x": a, "y": b, "text": text, "showarrow": False, **box} for a, b, text, box in words],
        shapes=[{"type": "line", "x0": -1.2, "x1": 1.2, "y0": -1.6, "y1": -1.6, "line": {"color": GREY}}],
    )


def kernel_figure(n: int, gamma: float) -> Figure:
    """Draw the Gram matrix beside the ideal one.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.
    gamma : float
        The rotation angle γ.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.kernel_figure(4, 7.0)
    >>> figure["layout"]["meta"]["title"]
    'The kernel and its target'
    """
    x, y, note = _shown(n)
    kernel, same = toy_kernel(x, gamma), np.equal.outer(y, y)
    caption = f"K averages {kernel[same].mean():.2f} within a class and {kernel[~same].mean():.2f} between."
    matrices = {"Kernel K": kernel, "Ideal yyᵀ": np.outer(y, y)}
    return _matrices(matrices, y, "The kernel and its target", caption + note)


def _matrices(matrices: dict[str, np.ndarray], y: np.ndarray, title: str, caption: str) -> Figure:
    order = np.argsort(-y, kind="stable")
    by_class = np.ix_(order, order)
    traces = [
        {"type": "heatmap", "z": z[by_class], "name": name, "coloraxis": "coloraxis", "xaxis": side}
        for (name, z), side in zip(matrices.items(), ("x", "x2"), strict=True)
    ]
    layout = side_by_side(list(matrices), fixedrange=True)
    layout["yaxis"] |= axis("Points, by class")
    scale = {"cmin": -1, "cmax": 1, "colorscale": [[0, ORANGE], [0.5, "#F4F4F4"], [1, BLUE]]}
    bar = {"thickness": 10, "outlinewidth": 0}

    def table() -> dict[str, np.ndarray]:
        first, second = np.indices((len(y), len(y))).reshape(2, -1)
        pairs = {"point": first + 1, "class": y[first], "other_point": second + 1, "other_class": y[second]}
        return pairs | {name: z.ravel() for name, z in matrices.items()}

    return figure(traces, title, caption, table=table, coloraxis={**scale, "colorbar": bar}, **layout)


def shots_figure(result: ShotLandscape, gamma: float) -> Figure:
    """Draw the landscape that finite shots give, over the exact one, with a marker at γ.

    Parameters
    ----------
    result : named tuple
        What `shot_landscape` returned.
    gamma : float
        The rotation angle γ.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.shots_figure(alignment.shot_landscape(4), 7.0)
    >>> figure["layout"]["meta"]["title"]
    'Finite shots blur the landscape'
    """
    blur = np.sqrt(np.mean((result.estimated - result.exact) ** 2))
    name = f"From {result.shots:,} shots a pair (simulated)"
    return figure(
        [
            line(result.gammas, result.exact, "Exact", BLUE),
            dots(result.gammas, result.estimated, name, INK, 4),
            gamma_marker(result.n, gamma),
        ],
        "Finite shots blur the landscape",
        f"At N = {result.n}, shot noise moves T by {blur:.2g} (root mean square). "
        "The peak stays sharp: there, every shot agrees.",
        table=lambda: {"gamma": result.gammas, "exact": result.exact, "from_shots": result.estimated},
        xaxis=axis(GAMMA_TITLE, range=[0, period(result.n)]),
        yaxis={**ALIGNMENT_AXIS, "range": [-0.15, 0.8]},
        **CLICK_ANYWHERE,
    )


def shot_kernel_figure(result: ShotKernel) -> Figure:
    """Draw the Gram matrix that finite shots give, beside the exact one.

    Parameters
    ----------
    result : named tuple
        What `shot_kernel` returned.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.shot_kernel_figure(alignment.shot_kernel(4, 7.0))
    >>> figure["layout"]["meta"]["title"]
    'The kernel at γ = 7.00'
    """
    return _matrices(
        {"Exact": result.exact, "From shots": result.estimated},
        toy_data(len(result.exact))[1],
        f"The kernel at γ = {result.gamma:.2f}",
        f"PennyLane's state vectors give cos²(γΔx/2) to {result.error:.0e}. With {result.shots:,} "
        f"shots a pair, the worst entry is off by {np.abs(result.estimated - result.exact).max():.2g}.",
    )
