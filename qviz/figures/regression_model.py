"""Figures of the inside of one fitted Q-SVR."""

from typing import Any

import numpy as np

from qviz.annealing import Problem, describe
from qviz.figures.style import BLUE, GREY, RED, Figure, axis, colour, figure, plain
from qviz.studies.regression_toy import ToyFit, wave
from qviz.svm.qsvr import QSVR

MOST_BITS_SHOWN = 360
MOST_LEVELS_SHOWN = 64
MOST_READS_SHOWN = 30


def qubo(problem: Problem) -> Figure:
    """Return the QUBO's matrix as a heat map."""
    Q, count = problem.qubo, problem.num_variables
    couplers = np.abs(Q[np.triu_indices(count, 1)])
    reach, stride = float(couplers.max()) or 1.0, -(-count // MOST_BITS_SHOWN)
    bits = np.arange(0, count, stride)
    heat: dict[str, Any] = {"type": "heatmap", "x": bits, "y": bits, "z": np.float32(Q[::stride, ::stride])}
    heat |= {"zmin": -reach, "zmax": reach, "colorbar": {"title": {"text": "Q"}, "thickness": 12}}
    heat["colorscale"] = [[0, BLUE], [0.5, "rgba(160,160,160,0)"], [1, RED]]
    return figure(
        [heat],
        "The QUBO",
        f"Blue rewards two bits for being on together, and red penalises them. Couplers run from "
        f"{couplers.min():.2g} to {couplers.max():.2g} in size, and a chip must resolve them all."
        + f" One bit in {stride} is drawn."
        * (stride > 1),
        xaxis=axis("Bit: those of α, then those of α̂", showgrid=False, zeroline=False),
        yaxis=axis("Bit", autorange="reversed", showgrid=False, zeroline=False),
    )


def levels(model: QSVR) -> Figure:
    """Return the values that the encoding holds, against the continuous α and the best read's."""
    steps, best = model.problem_.encoding.levels, model.reads_.lowest(1)
    alpha, bound = model.problem_.relaxed()
    order = np.argsort(alpha, kind="stable")
    place, drawn = np.arange(1, len(alpha) + 1), steps[:: -(-len(steps) // MOST_LEVELS_SHOWN)]
    traces = [
        _lines("Can be encoded", np.array([0, len(alpha) + 1]), np.c_[drawn, drawn], GREY, width=1),
        _points(
            "Continuous solution", place, alpha[order], colour("classical"), symbol="circle-open", size=9
        ),
        _points("Lowest-energy read", place, best.values[0, order], colour(model.sampler), size=5),
    ]
    miss = np.abs(alpha[:, None] - steps).min(axis=1).max()
    return figure(
        traces,
        "What K and B can encode",
        f"K = {model.K} and B = {model.B:g} give {len(steps)} values up to C = {model.C_:.3g}, which miss "
        f"the continuous α by up to {miss:.2g}. No read can go under an energy of {bound:.3f}; "
        f"{describe(model.sampler).label} reached {best.energies[0]:.3f}.",
        xaxis=axis("Each α and α̂, in order of the continuous value", showgrid=False, zeroline=False),
        yaxis=axis("Value", showgrid=False, zeroline=False),
    )


def toy(fit: ToyFit) -> Figure:
    """Return the fitted curve, its ε tube and the curve of each read that went into it."""
    model, x = fit.model, np.linspace(0, 1, 120)
    curve, reads = model.predict(x[:, None]), model.predict_reads(x[:, None])
    tube, shade = model.epsilon * model.target_scaling_.spread, colour(model.sampler)
    band = _lines("ε tube", np.r_[x, x[::-1]], np.r_[curve + tube, curve[::-1] - tube], shade, width=0)
    traces = [
        band | {"fill": "toself", "fillcolor": shade, "opacity": 0.2},
        _lines("Single reads", x, reads[:MOST_READS_SHOWN], shade, width=0.7) | {"opacity": 0.5},
        _lines("True curve", x, wave(x), GREY, dash="dot"),
        _lines("SVR, matching C", x, fit.svr.predict(x[:, None]), colour("classical"), dash="dash"),
        _lines(plain(describe(model.sampler).label), x, curve, shade, width=3),
        _points("Training points", fit.x, fit.y, RED, size=8),
    ]
    outside = np.sum(np.abs(model.predict(fit.x[:, None]) - fit.y) > tube)
    return figure(
        traces,
        "One dimension, where all of the model shows",
        f"The thick curve combines {len(reads)} distinct reads (thin), which differ from each other by "
        f"{reads.std(axis=0).mean():.2g} on average. {outside} of {len(fit.x)} points lie outside the ε "
        "tube; errors inside it cost nothing.",
        xaxis=axis("x"),
        yaxis=axis("y"),
    )


def _lines(name: str, x: np.ndarray, curves: np.ndarray, shade: str, **line: Any) -> dict[str, Any]:
    """Return one trace for a curve, or for a stack of them with gaps between."""
    curves = np.atleast_2d(curves)
    y = np.c_[curves, np.full(len(curves), np.nan)].ravel()[:-1]
    x = np.tile(np.r_[x, np.nan], len(curves))[:-1]
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x,
        "y": y,
        "line": {"color": shade, **line},
    }


def _points(name: str, x: np.ndarray, y: np.ndarray, shade: str, **marker: Any) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": x,
        "y": y,
        "marker": {"color": shade, **marker},
    }
