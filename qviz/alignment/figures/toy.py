"""The toy model's linked views. Each figure takes about a millisecond at any N."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qviz.alignment.toy import gaussian_peak, peak_fits, period, toy_curve, toy_landscape
from qviz.plotting.style import BLUE, GREEN, ORANGE, PALETTE, RED, Figure, axis, dots, figure, line, points

PEAK_REACH = 15.0
"""How far to each side of the peak its close-up goes: two lobes and a bit."""
GAMMA_TITLE = "Rotation angle γ"
ALIGNMENT_AXIS = axis("Alignment T", range=[-0.04, 0.8], fixedrange=True)
_FILL: dict[str, Any] = {"fill": "tozeroy", "fillcolor": "rgba(0,114,178,0.12)", "showlegend": False}
CLICK_ANYWHERE: dict[str, Any] = {"hovermode": "x", "hoverdistance": -1}


def gamma_marker(n: int, gamma: float, origin: float = 0.0) -> dict[str, Any]:
    value = float(toy_landscape(n, gamma))
    return dots([gamma - origin], [value], "γ", RED, 12, showlegend=False, hoverinfo="skip", meta="handle")


def _peak_share(n: int) -> str:
    return f"{100 * gaussian_peak(n).sigma / period(n):.2g}%"


def landscape_figure(n: int, gamma: float, window: tuple[float, float] | None = None) -> Figure:
    """Draw T over one period, or over the part of it in `window`, with a marker at γ.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.
    gamma : float
        The rotation angle γ.
    window : (float, float), optional
        The range of the horizontal axis. By default, all of it.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.landscape_figure(10, 26.0)
    >>> figure["layout"]["meta"]["title"]
    'The landscape over one period'
    """
    low, high = window or (0.0, period(n))
    marker = gamma_marker(n, gamma)
    zoom = "Double-click to zoom out." if window else "Drag elsewhere to zoom in."
    traces = [line(*toy_curve(n, low, high), "T(γ)", BLUE, **_FILL), marker]
    return figure(
        traces,
        "The landscape over one period",
        f"T = {marker['y'][0]:.3f} at γ = {gamma:,.2f}. The peak's width σ is {_peak_share(n)} of the "
        f"period. Drag the dot or click to set γ. {zoom}",
        table=lambda: points(traces, "series", "gamma", "alignment"),
        xaxis=axis(GAMMA_TITLE, range=[low, high]),
        yaxis=ALIGNMENT_AXIS,
        **CLICK_ANYWHERE,
    )


def peak_figure(n: int, gamma: float, window: tuple[float, float] | None = None) -> Figure:
    """Draw the peak beside the paper's Gaussian and the least-squares one. `window` is in γ − μ.

    Parameters
    ----------
    n : int
        The number of toy points, at least 2.
    gamma : float
        The rotation angle γ.
    window : (float, float), optional
        The range of the horizontal axis. By default, all of it.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.peak_figure(10, 26.0)
    >>> figure["layout"]["meta"]["title"]
    'The peak, close up'
    """
    paper, fitted = peak_fits(n)
    mu = paper.mu
    reach = min(PEAK_REACH, mu)
    low, high = window or (-reach, reach)
    gammas, values = toy_curve(n, mu + low, mu + high)
    offsets = np.linspace(max(low, -reach), min(high, reach), 121)
    caption = (
        f"The peak is at μ = {mu:,.2f}. The paper's formula gives it a width σ of {paper.sigma:.3f}, and a "
        f"least-squares fit {fitted.sigma:.3f}. They miss it by {paper.residual:.3f} and "
        f"{fitted.residual:.3f} (root mean square)."
    )
    if n % 2:
        caption += (
            " An odd N unbalances the classes, so the paper's formula does not apply: the peak is "
            f"{toy_landscape(n, mu) - paper.height:.2g} above 1/√2, and the true σ is "
            f"{gaussian_peak(n).sigma - paper.sigma:.2g} wider."
        )
    traces = [
        line(gammas - mu, values, "T(γ)", BLUE, **_FILL),
        line(offsets, paper.at(mu + offsets), "Paper's Gaussian", ORANGE, "dash", hoverinfo="skip"),
        line(offsets, fitted.at(mu + offsets), "Least squares", GREEN, "dot", hoverinfo="skip"),
        gamma_marker(n, gamma, mu),
    ]
    return figure(
        traces,
        "The peak, close up",
        caption,
        table=lambda: points(traces, "series", "gamma_minus_mu", "alignment"),
        xaxis=axis("Distance from the peak, γ − μ", range=[low, high]),
        yaxis=ALIGNMENT_AXIS,
        **CLICK_ANYWHERE,
    )


def overlay_figure(sizes: Sequence[int], window: tuple[float, float] | None = None) -> Figure:
    """Draw one period for each N in `sizes` (the paper's Figure 2a). `window` is in periods.

    Parameters
    ----------
    sizes : sequence of int
        The numbers of toy points.
    window : (float, float), optional
        The range of the horizontal axis. By default, all of it.

    Returns
    -------
    Figure
        A Plotly figure as a dictionary, which `qviz.Plot` shows.

    Examples
    --------
    >>> from qviz import alignment
    >>> figure = alignment.figures.overlay_figure([4, 10, 50])
    >>> figure["layout"]["meta"]["title"]
    'More data, a narrower peak (Figure 2a)'
    """
    low, high = window or (0.0, 1.0)
    traces = []
    for index, n in enumerate(sizes):
        gammas, values = toy_curve(n, low * period(n), high * period(n))
        traces.append(line(gammas / period(n), values, f"N = {n:,}", PALETTE[index % len(PALETTE)]))
    shares = ", ".join(f"{_peak_share(n)} at N = {n:,}" for n in sizes)
    return figure(
        traces,
        "More data, a narrower peak (Figure 2a)",
        f"The peak's width σ, as a share of the period: {shares}." if sizes else "Tick an N to draw.",
        table=lambda: points(traces, "series", "fraction_of_period", "alignment"),
        xaxis=axis("γ as a fraction of the period 2π(N − 1)", range=[low, high]),
        yaxis=ALIGNMENT_AXIS,
    )
