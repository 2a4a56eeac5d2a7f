"""The RAISE report's Figures 3 and 4, under its own protocol."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qviz.figures import style
from qviz.figures.search import METHODS, diagonal, label, points
from qviz.figures.style import Figure, axis

if TYPE_CHECKING:
    from qviz.studies.extrapolation import Extrapolation


def split_figure(result: Extrapolation, split: int = 0) -> Figure:
    """The report's Figure 3 under its own protocol: SVR and Q-SVR on one split's 20 test runs."""
    rows = result.frame[result.frame.split == split].set_index("method").loc[["svr", "qsvr"]]
    traces = [
        points(label(row.Index), row.true, row.predicted, METHODS[row.Index][1], symbol=symbol, size=9)
        for row, symbol in zip(rows.itertuples(), ("circle", "x"), strict=True)
    ]
    return style.figure(
        [diagonal(rows.true["svr"]), *traces],
        "One split's test runs",
        f"R² is {rows.r2['svr']:.2f} for SVR and {rows.r2['qsvr']:.2f} for Q-SVR. "
        "On its own curves, the report's Figure 3 has 0.83 and 0.80.",
        xaxis=axis("True final accuracy"),
        yaxis=axis("Predicted final accuracy"),
    )


def splits_figure(result: Extrapolation) -> Figure:
    """The report's Figure 4: R² over the splits, for each method."""
    groups = result.frame.groupby("method", sort=False)
    box = {"type": "box", "boxmean": True, "boxpoints": "all", "pointpos": 0, "showlegend": False}
    traces = [
        box | {"name": label(method), "x": r2.to_numpy(), "marker": {"color": METHODS[method][1], "size": 4}}
        for method, r2 in groups.r2
    ]
    mean, below = groups.r2.mean(), int((result.frame.r2 < -0.5).sum())
    caption = (
        f"Mean R² is {mean['qsvr']:.2f} for Q-SVR, {mean['svr']:.2f} for SVR "
        f"and {mean['random-bits']:.2f} for random bits. "
        "The built-in curves and classical samplers stand in for the report's ResNet18 curves and D-Wave."
    ) + f" Scores off the axis: {below}." * bool(below)
    low = max(min(result.frame.r2.min(), 0.5), -0.5) - 0.05
    title = f"R² over {result.frame.split.nunique()} splits"
    xaxis = axis("R² on 20 test runs (dashed: mean)", range=[low, 1.05])
    return style.figure(traces[::-1], title, caption, xaxis=xaxis, yaxis=axis("Predictor"))
