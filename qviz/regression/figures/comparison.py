"""Figures of a comparison of regressors."""

from itertools import product
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from qviz.annealing import SAMPLERS
from qviz.plotting.palette import PALETTE, class_colour
from qviz.plotting.style import GREY, INK, Figure, axis, colour, dots, figure, line, plain
from qviz.regression.experiment import CONTROL, Experiment
from qviz.regression.scores import Comparison, shown_r2
from qviz.svm.rules import RULES

LOWEST_R2 = -0.25
"""Axes stop here: least squares on 20 rows can score −100, which would flatten everything else."""
MEASURES = {"r2": "R² on test rows", "mse": "MSE on test rows"}
_WHISKERS = {"color": INK, "thickness": 1, "width": 2}
_CLASSICAL = {
    "tuned-svr": "#8F7EE7",
    "least-squares": "#A6761D",
    "rbf-svr": "#CC3377",
    "printed-svr": "#999933",
}


def method_colour(method: str) -> str:
    if method == "svr" or method in SAMPLERS:
        return colour("classical" if method == "svr" else method)
    # A user's own method keeps its colour wherever it stands.
    return _CLASSICAL.get(method) or class_colour(len(PALETTE) + crc32(method.encode()) % 30)


def scores(results: pd.DataFrame | Comparison) -> Figure:
    """Return each method's R² on every split, as points on a box.

    Parameters
    ----------
    results : DataFrame
        What `qviz.compare` returned or some of its rows, or the regression page's `result`.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot` or `plotly.graph_objects.Figure`.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import load_diabetes
    >>> results = qviz.compare(*load_diabetes(return_X_y=True), "anneal", splits=2)
    >>> qviz.regression.figures.scores(results)["layout"]["meta"]["title"]
    'R² over paired splits'
    """
    result = Comparison.of(results)
    experiment = result.experiment
    values = {method: np.fromiter(result.values(method).values(), float) for method in experiment.methods}
    everything = np.concatenate(list(values.values()))
    shown = everything[everything > LOWEST_R2] if (everything > LOWEST_R2).any() else everything
    low, high = (shown.min(), shown.max()) if len(shown) else (0, 1)
    margin, hidden = 0.05 * (high - low) + 0.005, len(everything) - len(shown)
    caption = "Each point is one split, and every method gets the same splits. " + _verdict(result)
    caption += f" Off the scale, under {LOWEST_R2}: {hidden} of the scores." if hidden else ""
    return figure(
        [_box(experiment, method, each) for method, each in values.items()],
        "R² over paired splits",
        caption,
        xaxis=axis(MEASURES["r2"], range=[low - margin, high + margin]),
        yaxis=_rows(experiment, experiment.methods),
        table=lambda: _by_split(result, experiment.methods, "r2"),
        showlegend=False,
    )


def energies(results: pd.DataFrame | Comparison) -> Figure:
    """Return each sampler's lowest energy on every split.

    Parameters
    ----------
    results : DataFrame
        What `qviz.compare` returned or some of its rows, or the regression page's `result`.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot` or `plotly.graph_objects.Figure`.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import load_diabetes
    >>> results = qviz.compare(*load_diabetes(return_X_y=True), "anneal", splits=2)
    >>> qviz.regression.figures.energies(results)["layout"]["meta"]["title"]
    'Lowest energy found'
    """
    result = Comparison.of(results)
    experiment = result.experiment
    values = {m: np.fromiter(result.values(m, "energy").values(), float) for m in experiment.samplers}
    caption = "Lower is better, and all bits off have energy 0. Unlike R², energy judges the sampler alone."
    caption += " Each sampler was tuned, so their QUBOs may differ." if experiment.searches else ""
    if (method := result.main) in values and len(values.get(CONTROL, ())):
        caption += (
            f" The best of {experiment.model.num_reads:,} reads averages {result.mean(method, 'energy'):.2f}"
            f" for {experiment.label(method)} and {result.mean(CONTROL, 'energy'):.2f} for random bits."
        )
    return figure(
        [_box(experiment, method, each) for method, each in values.items()],
        "Lowest energy found",
        caption,
        xaxis=axis("Energy of the best read"),
        yaxis=_rows(experiment, list(values)),
        table=lambda: _by_split(result, list(values), "energy"),
        showlegend=False,
    )


def predicted(results: pd.DataFrame | Comparison, target: str = "target") -> Figure:
    """Return the first split's predictions against the true values.

    Parameters
    ----------
    results : DataFrame
        What `qviz.compare` returned or some of its rows, or the regression page's `result`.
    target : str
        The target's name, for the axis.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot` or `plotly.graph_objects.Figure`.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import load_diabetes
    >>> results = qviz.compare(*load_diabetes(return_X_y=True), "anneal", splits=2)
    >>> qviz.regression.figures.predicted(results)["layout"]["meta"]["title"]
    'Predicted against true'
    """
    result = Comparison.of(results)
    experiment, splits = result.experiment, result.experiment.splits
    truth = splits.y[splits[0].test]
    ends = np.array([truth.min(), truth.max()])
    traces = [line(ends, ends, "Perfect", GREY, "dot", 1.5, showlegend=False)]
    methods = [m for m in dict.fromkeys([result.main, *experiment.references]) if m in result.first]
    for rank, method in reversed(list(enumerate(methods))):
        symbol = (
            "x-thin-open"
            if method == CONTROL
            else "circle-open"
            if method in experiment.baselines
            else "circle"
        )
        look = plain(experiment.label(method)), method_colour(method), 6, symbol
        traces.append(dots(truth, result.first[method].predicted, *look, legendrank=rank))
    found = "; ".join(f"{experiment.label(m)} {result.first[m].runs[0].r2:.3f}" for m in methods)
    name = plain(target) + (" (quantile)" if splits.protocol == "report" else "")
    return figure(
        traces,
        "Predicted against true",
        f"The {len(truth):,} test rows of the first split; perfect predictions lie on the line. R²: {found}.",
        xaxis=axis(f"True {name}"),
        yaxis=axis("Predicted"),
        table=lambda: {"true": truth} | {f"predicted_{m}": result.first[m].predicted for m in methods},
    )


def rules(results: pd.DataFrame | Comparison, measure: str = "r2") -> Figure:
    """Return the mean, least and greatest score of each sampler under each combination rule.

    Parameters
    ----------
    results : DataFrame
        What `qviz.compare` returned or some of its rows, or the regression page's `result`.
    measure : {"r2", "mse"}
        The score to show.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot` or `plotly.graph_objects.Figure`.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import load_diabetes
    >>> results = qviz.compare(*load_diabetes(return_X_y=True), "anneal", rules=["mean"], splits=2)
    >>> qviz.regression.figures.rules(results)["layout"]["meta"]["title"]
    'Combination rule by sampler'
    """
    result = Comparison.of(results)
    experiment = result.experiment
    ranges = []
    traces: list[dict[str, Any]] = []
    scored = {
        run.rule or experiment.model.combine for run in result.runs if run.sampler in experiment.samplers
    }
    names = [rule for rule in RULES if rule in scored]
    labels = [RULES[rule] for rule in names]
    for method in experiment.samplers:
        table = np.array([list(result.values(method, measure, rule).values()) for rule in names])
        if not table.size:
            continue
        means = table.mean(axis=1)
        ranges.append(f"{experiment.label(method)} {means.min():.3g} to {means.max():.3g}")
        whiskers = {"array": table.max(axis=1) - means, "arrayminus": means - table.min(axis=1)}
        traces.append(
            {"type": "bar", "name": plain(experiment.label(method)), "x": means, "y": labels}
            | {
                "orientation": "h",
                "marker": {"color": method_colour(method)},
                "error_x": whiskers | _WHISKERS,
            }
        )
    lowest = min((np.min(trace["x"]) for trace in traces), default=0)
    for method in list(experiment.baselines)[:1]:
        level = np.full(len(labels), result.mean(method, measure))
        traces.append(line(level, labels, experiment.label(method), method_colour(method), "dash"))
    caption = "Bars are means and whiskers the worst and best split; all rules combine the same reads."
    caption += f" Across the rules: {'; '.join(ranges)}."
    caption += f" The axis stops at {LOWEST_R2}." if lowest < LOWEST_R2 else ""
    caption += (
        " An ensemble's members pick their own rules." if hasattr(experiment.model, "block_size") else ""
    )
    span = {"range": [np.clip(1.1 * lowest, LOWEST_R2, 0), 1]} if measure == "r2" else {}
    return figure(
        traces,
        "Combination rule by sampler",
        caption,
        xaxis=axis(MEASURES[measure], **span),
        yaxis=axis("Rule for combining reads", type="category", range=[len(labels) - 0.5, -0.5]),
        table=lambda: [
            {"sampler": method, "rule": rule, f"mean_{measure}": np.mean(found)}
            | {f"least_{measure}": min(found), f"greatest_{measure}": max(found)}
            for method, rule in [
                *product(experiment.samplers, names),
                *product(list(experiment.baselines)[:1], [""]),
            ]
            if (found := list(result.values(method, measure, rule).values()))
        ],
    )


def _by_split(result: Comparison, methods: list[str], measure: str) -> list[dict[str, Any]]:
    return [
        {"sampler": method, "split": split, measure: value}
        for method in methods
        for split, value in result.values(method, measure).items()
    ]


def _verdict(result: Comparison) -> str:
    method, label = result.main, result.experiment.label
    if not result.values(method):
        return ""
    clauses = [f"{label(method)} averages R² {shown_r2(result.mean(method))}"]
    for other in result.experiment.references:
        gap = result.difference(method, other)
        if gap.low > 0 or gap.high < 0 or abs(gap.mean) > 1:
            size = "far" if abs(gap.mean) > 1 else f"{abs(gap.mean):.3f}"
            clauses.append(f"{size} {'above' if gap.mean > 0 else 'below'} {label(other)}")
        elif gap.splits > 1 and other != method:
            clauses.append(f"not clearly different from {label(other)}")
    if result.values(method, "members_r2"):
        clauses.append(f"its members alone average {result.mean(method, 'members_r2'):.3f}")
    return "; ".join(clauses) + "."


def _box(experiment: Experiment, method: str, values: np.ndarray) -> dict[str, Any]:
    return (
        {"type": "box", "name": plain(experiment.label(method)), "x": values, "orientation": "h"}
        | {"boxpoints": "all", "pointpos": 0, "jitter": 0.5, "hoveron": "points", "line": {"width": 1}}
        | {"marker": {"color": method_colour(method), "size": 5 if len(values) < 50 else 3}}
    )


def _rows(experiment: Experiment, methods: list[str]) -> dict[str, Any]:
    """Return an axis on which each method has its row from the start, so that nothing jumps."""
    labels = [plain(experiment.label(method)) for method in methods]
    return {"type": "category", "categoryarray": labels, "range": [len(labels) - 0.5, -0.5]}
