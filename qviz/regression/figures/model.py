"""Figures of the inside of one fitted Q-SVR."""

import math
from typing import Any

import numpy as np

from qviz.annealing import Problem, describe
from qviz.plotting.style import (
    BLUE,
    GREY,
    INK,
    RED,
    Figure,
    axis,
    colour,
    dots,
    figure,
    line,
    plain,
    points,
    strands,
)
from qviz.regression.toy import ToyFit, wave
from qviz.svm.qsvr import QSVR

MOST_BITS_SHOWN = 360
MOST_LEVELS_SHOWN = 64
MOST_READS_SHOWN = 30
_NO_GRID = {"showgrid": False, "zeroline": False}


def qubo(problem: Problem) -> Figure:
    """Return the matrix Q of a QUBO as a heat map.

    Parameters
    ----------
    problem : qviz.annealing.Problem
        Such as a fitted model's `problem_`. Of more than 360 bits, an even selection is drawn.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot`.

    Examples
    --------
    >>> import qviz
    >>> model = qviz.QSVR(K=2).fit([[0], [1], [2]], [0, 1, 0])
    >>> qviz.regression.figures.qubo(model.problem_)["data"][0]["z"].shape
    (12, 12)
    """
    Q, count = problem.qubo, problem.num_variables
    couplers = np.abs(Q[np.triu_indices(count, 1)])
    reach = float(couplers.max()) or 1.0
    stride = math.ceil(count / MOST_BITS_SHOWN)
    thinned = f" One bit in {stride} is drawn." if stride > 1 else ""
    bits = np.arange(0, count, stride)
    rows, columns = np.meshgrid(bits, bits, indexing="ij")
    heat: dict[str, Any] = {"type": "heatmap", "x": bits, "y": bits, "z": np.float32(Q[rows, columns])}
    heat |= {"zmin": -reach, "zmax": reach, "colorbar": {"title": {"text": "Q"}, "thickness": 12}}
    heat["colorscale"] = [[0, BLUE], [0.5, "rgba(160,160,160,0)"], [1, RED]]
    return figure(
        [heat],
        "The QUBO of the table",
        f"The same recipe gives {count:,} bits. Blue rewards two bits for being on together, and orange "
        f"penalises them. These couplers run from {couplers.min():.2g} to {couplers.max():.2g} in size, "
        f"and a chip must resolve them all.{thinned}",
        table=lambda: {"row_bit": rows.ravel(), "column_bit": columns.ravel(), "Q": Q[rows, columns].ravel()},
        xaxis=axis("Bit: those of α, then those of α̂", **_NO_GRID),
        yaxis=axis("Bit", range=[count - 0.5, -0.5], **_NO_GRID),
    )


def levels(model: QSVR) -> Figure:
    """Return the values that the encoding holds, against the continuous α and the best read's.

    Parameters
    ----------
    model : qviz.QSVR
        A fitted model.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot`.

    Examples
    --------
    >>> import qviz
    >>> model = qviz.QSVR(K=2).fit([[0], [1], [2]], [0, 1, 0])
    >>> qviz.regression.figures.levels(model)["layout"]["meta"]["caption"]
    'K = 2 and B = 0.5 give 4 values ...'
    """
    steps, best = model.problem_.encoding.levels, model.reads_.lowest(1)
    alpha, bound = model.relaxed()
    order = np.argsort(alpha, kind="stable")
    place = np.arange(1, len(alpha) + 1)
    drawn = steps[:: math.ceil(len(steps) / MOST_LEVELS_SHOWN)]
    traces = [
        line(*strands(np.array([0, len(alpha) + 1]), np.c_[drawn, drawn]), "Can be encoded", GREY, width=1),
        dots(place, alpha[order], "Continuous solution", colour("classical"), 9, "circle-open"),
        dots(place, best.values[0, order], "Lowest-energy read", colour(model.sampler), 5),
    ]
    miss = np.abs(alpha[:, None] - steps).min(axis=1).max()
    placeless = {"name": "Can be encoded", "x": np.full(len(drawn), np.nan), "y": drawn}
    return figure(
        traces,
        "What K and B can encode",
        f"K = {len(model.problem_.encoding.weights)} and B = {model.B:g} give {len(steps)} values up to "
        f"C = {model.C_:.3g}, which miss the continuous α by up to {miss:.2g}. No read can go under an "
        f"energy of {bound:.3f}; {describe(model.sampler).label} reached {best.energies[0]:.3f}.",
        table=lambda: points([placeless, *traces[1:]], "series", "place", "value"),
        xaxis=axis("Each α and α̂, in order of the continuous value", **_NO_GRID),
        yaxis=axis("Value", **_NO_GRID),
    )


def toy(fit: ToyFit) -> Figure:
    """Return the fitted curve, its ε tube and the curve of each read that went into it."""
    model = fit.model
    x = np.linspace(0, 1, 120)
    curve, reads = model.predict(x[:, None]), model.predict_reads(x[:, None])
    tube = model.epsilon * model.target_scaling_.spread
    shade = colour(model.sampler)
    band = np.r_[x, x[::-1]], np.r_[curve + tube, curve[::-1] - tube]
    traces = [
        line(*strands(x, reads[:MOST_READS_SHOWN]), "Single reads", shade, width=0.7, opacity=0.25),
        line(*band, "ε tube", INK, width=1, fill="toself", fillcolor="rgba(230,159,0,0.4)"),
        line(x, wave(x), "True curve", GREY, "dot"),
        line(x, curve, plain(describe(model.sampler).label), shade, width=2),
        dots(fit.x, fit.y, "Training points", RED, 8),
    ]
    if fit.svr.regressor_.fit_status_ == 0:  # The SVR converged.
        traces.insert(3, line(x, fit.svr.predict(x[:, None]), "SVR, matching C", colour("classical"), "dash"))

    def table() -> dict[str, np.ndarray]:
        curves = {"Top of the ε tube": curve + tube, "Bottom of the ε tube": curve - tube}
        curves |= {f"Read {number}": read for number, read in enumerate(reads[:MOST_READS_SHOWN], 1)}
        apart = [{"name": name, "x": x, "y": y} for name, y in curves.items()]
        return points([*traces[2:], *apart], "series", "x", "y")

    outside = np.sum(np.abs(model.predict(fit.x[:, None]) - fit.y) > tube)
    return figure(
        traces,
        "From many reads to one curve",
        f"The thick curve combines {len(reads)} distinct reads (thin), which differ from each other by "
        f"{reads.std(axis=0).mean():.2g} on average. {outside} of {len(fit.x)} points lie outside the ε "
        "tube; errors inside it cost nothing.",
        table=table,
        xaxis=axis("x"),
        yaxis=axis("y"),
    )
