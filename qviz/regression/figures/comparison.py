"""Figures of a comparison of regressors."""

from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from qviz.annealing import SAMPLERS
from qviz.plotting.palette import PALETTE, class_colour
from qviz.plotting.style import GREY, INK, Figure, axis, colour, dots, figure, guide, line, plain
from qviz.regression.experiment import Experiment
from qviz.regression.protocols import CONTROL
from qviz.regression.scores import Comparison, shown_r2
from qviz.svm.rules import RULES

LOWEST_R2 = -0.25
"""Axes stop here: least squares on 20 rows can score −100, which would flatten everything else."""
MEASURES = {"r2": "R² on test rows", "mse": "MSE on test rows"}
_WHISKERS = {"color": INK, "thickness": 1, "width": 2}
_POINTS = {"boxpoints": "all", "pointpos": 0, "jitter": 0.5, "hoveron": "points", "line": {"width": 1}}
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
    methods = result.experiment.methods
    everything = np.array([r2 for method in methods for r2 in result.values(method).values()])
    shown = everything[everything > LOWEST_R2] if (everything > LOWEST_R2).any() else everything
    low, high = (shown.min(), shown.max()) if len(shown) else (0, 1)
    margin, hidden = 0.05 * (high - low) + 0.005, len(everything) - len(shown)
    caption = "Each point is one split, and every method gets the same splits. " + _verdict(result)
    caption += f" Off the scale, under {LOWEST_R2}: {hidden} of the scores." if hidden else ""
    xaxis = axis(MEASURES["r2"], range=[low - margin, high + margin])
    return _boxes(result, methods, "r2", "R² over paired splits", caption, xaxis)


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
    caption = "Lower is better, and all bits off have energy 0. Unlike R², energy judges the sampler alone."
    caption += " Each sampler was tuned, so their QUBOs may differ." if experiment.searches else ""
    if (method := result.main) in experiment.samplers and result.values(CONTROL, "energy"):
        caption += (
            f" The best of {experiment.model.num_reads:,} reads averages {result.mean(method, 'energy'):.2f}"
            f" for {experiment.label(method)} and {result.mean(CONTROL, 'energy'):.2f} for random bits."
        )
    xaxis = axis("Energy of the best read")
    return _boxes(result, list(experiment.samplers), "energy", "Lowest energy found", caption, xaxis)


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
    traces = [guide(ends, ends, "Perfect", GREY, 1.5, dash="dot")]
    methods = [m for m in dict.fromkeys([result.main, *experiment.references]) if m in result.first]
    symbols = dict.fromkeys(experiment.baselines, "circle-open") | {CONTROL: "x-thin-open"}
    # The first method is drawn last, on top, but leads the legend.
    for rank, method in reversed(list(enumerate(methods))):
        look = plain(experiment.label(method)), method_colour(method), 6, symbols.get(method, "circle")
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
    if measure not in MEASURES:
        raise ValueError(f"There is no measure {measure!r}. Choose from {', '.join(MEASURES)}.")
    result = Comparison.of(results)
    experiment = result.experiment
    annealed = [run for run in result.runs if run.sampler in experiment.samplers]
    scored = {run.rule or experiment.model.combine for run in annealed}
    names = [rule for rule in RULES if rule in scored]
    labels = [RULES[rule] for rule in names]
    traces, ranges, table = [], [], []
    for method in experiment.samplers:
        if rows := _by_rule(result, method, names, measure):
            table += rows
            _, _, means, least, greatest = map(np.array, zip(*rows, strict=True))
            ranges.append(f"{experiment.label(method)} {means.min():.3g} to {means.max():.3g}")
            whiskers = {"array": greatest - means, "arrayminus": means - least} | _WHISKERS
            traces.append(_trace("bar", experiment, method, x=means, y=labels, error_x=whiskers))
    lowest = min((np.min(trace["x"]) for trace in traces), default=0)
    for method in list(experiment.baselines)[:1]:
        table += _by_rule(result, method, [""], measure)
        level = np.full(len(labels), result.mean(method, measure))
        traces.append(line(level, labels, plain(experiment.label(method)), method_colour(method), "dash"))
    caption = "Bars are means and whiskers the worst and best split; all rules combine the same reads."
    caption += f" Across the rules: {'; '.join(ranges)}."
    caption += f" The axis stops at {LOWEST_R2}." if lowest < LOWEST_R2 else ""
    if hasattr(experiment.model, "block_size"):
        caption += " An ensemble's members pick their own rules."
    columns = ["sampler", "rule", f"mean_{measure}", f"least_{measure}", f"greatest_{measure}"]
    span = {"range": [np.clip(1.1 * lowest, LOWEST_R2, 0), 1]} if measure == "r2" else {}
    return figure(
        traces,
        "Combination rule by sampler",
        caption,
        xaxis=axis(MEASURES[measure], **span),
        yaxis=axis("Rule for combining reads", type="category", range=[len(labels) - 0.5, -0.5]),
        table=lambda: pd.DataFrame(table, columns=columns),
    )


def _by_rule(result: Comparison, method: str, names: list[str], measure: str) -> list[tuple[Any, ...]]:
    """Return the method, the rule, and the mean, least and greatest score, for each rule that has scores."""
    found = {rule: list(result.values(method, measure, rule).values()) for rule in names}
    return [(method, rule, np.mean(each), min(each), max(each)) for rule, each in found.items() if each]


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


def _trace(kind: str, experiment: Experiment, method: str, **options: Any) -> dict[str, Any]:
    """Return a method's horizontal box or bars."""
    name, marker = plain(experiment.label(method)), {"color": method_colour(method)}
    return {"type": kind, "name": name, "orientation": "h", "marker": marker, **options}


def _boxes(
    result: Comparison, methods: list[str], measure: str, title: str, caption: str, xaxis: dict[str, Any]
) -> Figure:
    """Return a row for each method, with its value on every split as a point on a box."""
    traces, table = [], []
    for method in methods:
        values = result.values(method, measure)
        box = _trace("box", result.experiment, method, x=np.array([*values.values()]), **_POINTS)
        box["marker"]["size"] = 5 if len(values) < 50 else 3
        traces.append(box)
        table += [{"sampler": method, "split": split, measure: value} for split, value in values.items()]
    # Each method has its row from the start, so that nothing jumps.
    labels = [box["name"] for box in traces]
    yaxis = {"type": "category", "categoryarray": labels, "range": [len(labels) - 0.5, -0.5]}
    return figure(traces, title, caption, table=lambda: table, xaxis=xaxis, yaxis=yaxis, showlegend=False)
