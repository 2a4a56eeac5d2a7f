"""Figures of a comparison of regressors, and of a sweep."""

from typing import Any

import numpy as np

from qviz.figures.style import GREY, Figure, axis, colour, figure, plain
from qviz.studies.comparison import Comparison
from qviz.studies.experiment import CONTROL, Experiment
from qviz.studies.protocols import BASELINES
from qviz.studies.sweeps import Sweep
from qviz.svm.rules import RULES

LOWEST_R2 = -0.25
"""Axes stop here: least squares on 20 rows can score −100, which would flatten everything else."""
MEASURES = {"r2": "R² on test rows", "mse": "Mean squared error on test rows"}


def method_colour(method: str) -> str:
    return colour("classical" if method in BASELINES else method)


def scores(result: Comparison) -> Figure:
    """Return each method's R² on every split, as points on a box."""
    experiment = result.experiment
    values = {method: np.fromiter(result.values(method).values(), float) for method in experiment.methods}
    everything = np.concatenate(list(values.values()))
    shown = everything[everything > LOWEST_R2] if (everything > LOWEST_R2).any() else everything
    low, high = (shown.min(), shown.max()) if len(shown) else (0, 1)
    margin, hidden = 0.05 * (high - low) + 0.005, len(everything) - len(shown)
    caption = "Each point is one split, and every method gets the same splits. " + _verdict(result)
    if hidden:
        caption += f" Off the scale, under {LOWEST_R2}: {hidden} of the scores."
    return figure(
        [_box(experiment, method, each) for method, each in values.items()],
        "R² over paired splits",
        caption,
        xaxis=axis(MEASURES["r2"], range=[low - margin, high + margin]),
        yaxis=_rows(experiment, experiment.methods),
        showlegend=False,
    )


def energies(result: Comparison) -> Figure:
    """Return each sampler's lowest energy on every split."""
    experiment = result.experiment
    values = {m: np.fromiter(result.values(m, "energy").values(), float) for m in experiment.samplers}
    caption = "Lower is better. Energy judges the sampler itself, which R² hardly does."
    if (method := _main(result)) and len(values[CONTROL]):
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
        showlegend=False,
    )


def differences(result: Comparison) -> Figure:
    """Return each sampler's paired difference in R² from each reference, with its 95% interval."""
    experiment, traces = result.experiment, []
    samplers = list(experiment.samplers)
    for other in result.references:
        gaps = {method: result.difference(method, other) for method in samplers if method != other}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": f"vs {experiment.label(other).partition(',')[0]}",
                "x": np.array([gap.mean for gap in gaps.values()]),
                "y": [plain(experiment.label(method)) for method in gaps],
                "error_x": {"array": np.array([gap.high - gap.mean for gap in gaps.values()])},
                "marker": {"color": method_colour(other), "size": 9},
            }
        )
    return figure(
        traces,
        "Differences in R², with 95% intervals",
        "An interval that crosses the dotted line is no evidence of a difference. Each is Student's t over "
        "the splits that both sides have finished, and speaks for this table only.",
        xaxis=axis("Difference in R²"),
        yaxis=_rows(experiment, samplers),
        shapes=[{"type": "line", "x0": 0, "x1": 0, "y0": 0, "y1": 1, "yref": "paper", "line": _DOTTED}],
    )


def predicted(result: Comparison, target: str = "target") -> Figure:
    """Return the first split's predictions against the true values."""
    experiment, splits = result.experiment, result.experiment.splits
    truth = splits.y[splits[0].test]
    ends = np.array([truth.min(), truth.max()])
    traces: list[dict[str, Any]] = [
        {"type": "scatter", "mode": "lines", "name": "Perfect", "x": ends, "y": ends, "line": _DOTTED}
        | {"showlegend": False}
    ]
    methods = [m for m in dict.fromkeys([_main(result), *result.references]) if m in result.first]
    for method in reversed(methods):
        symbol = "x-thin-open" if method == CONTROL else "circle-open" if method in BASELINES else "circle"
        traces.append(
            {"type": "scatter", "mode": "markers", "name": plain(experiment.label(method)), "x": truth}
            | {"y": result.first[method].predicted, "legendrank": methods.index(method)}
            | {"marker": {"color": method_colour(method), "size": 6, "symbol": symbol}}
        )
    found = "; ".join(f"{experiment.label(m)} {result.first[m].runs[0].r2:.3f}" for m in methods)
    name = plain(target) + " (quantile)" * (splits.protocol == "report")
    return figure(
        traces,
        "Predicted against true",
        f"The {len(truth):,} test rows of the first split; perfect predictions lie on the line. R²: {found}.",
        xaxis=axis(f"True {name}"),
        yaxis=axis("Predicted"),
    )


def rules(result: Comparison, measure: str = "r2") -> Figure:
    """Return the mean, least and greatest score of each sampler under each combination rule."""
    experiment, ranges = result.experiment, []
    traces: list[dict[str, Any]] = []
    names = [rule for rule in RULES if rule in (*experiment.rules, experiment.model.combine)]
    labels = [RULES[rule].replace(" · ", "<br>").replace(" of ", "<br>") for rule in names]
    for method in experiment.samplers:
        if not result.values(method, measure):
            continue
        table = np.array([list(result.values(method, measure, rule).values()) for rule in names])
        means = table.mean(axis=1)
        ranges.append(f"{experiment.label(method)} {means.min():.3g} to {means.max():.3g}")
        whiskers = {"array": table.max(axis=1) - means, "arrayminus": means - table.min(axis=1)}
        traces.append(
            {"type": "bar", "name": plain(experiment.label(method)), "x": labels, "y": means}
            | {"marker": {"color": colour(method)}, "error_y": whiskers | {"color": GREY, "thickness": 1}}
        )
    for method in experiment.baselines[:1]:
        traces.append(
            {"type": "scatter", "mode": "lines", "name": experiment.label(method), "x": labels}
            | {"y": np.full(len(labels), result.mean(method, measure))}
            | {"line": {"color": method_colour(method), "dash": "dash"}}
        )
    lowest = min((np.min(trace["y"]) for trace in traces), default=0)
    limits = {"range": [min(0, 1.1 * lowest), 1]} if measure == "r2" else {}
    return figure(
        traces,
        "Combination rule by sampler",
        "Bars are means and whiskers the worst and best split; all rules combine the same reads. "
        f"Across the rules: {'; '.join(ranges)}."
        + " An ensemble's members pick their own rules."
        * hasattr(experiment.model, "block_size"),
        xaxis=axis("Rule for combining reads"),
        yaxis=axis(MEASURES[measure], **limits),
    )


def swept(result: Sweep, labels: dict[str, str] | None = None) -> Figure:
    """Return a curve for each method over one setting, or the first sampler's heat map over two."""
    experiment, (across, *up) = result.experiment, result.grid
    if len(up) > 1:
        raise ValueError("A figure shows one or two settings. Group the sweep's frame to see more.")
    axes = {
        name: axis((labels or {}).get(name, name), tickvals=np.arange(len(values)), zeroline=False)
        | {"ticktext": [f"{value:.3g}" if isinstance(value, float) else plain(value) for value in values]}
        for name, values in result.grid.items()
    }
    main, measure = experiment.methods[0], "Mean R² on validation rows"
    caption = f"{measure}, over {len(experiment.splits)} splits. No split tests on these rows."
    if best := result.best(main):
        caption += f" Best for {experiment.label(main)}: {np.nanmax(result.means(main)):.3f} at "
        caption += ", ".join(
            f"{k} = {v:.3g}" if isinstance(v, float) else f"{k} = {v}" for k, v in best.items()
        )
        caption += "."
    notes = [run.note for runs in result.cells.values() for run in runs if run.note]
    caption += f" Gaps: {notes[0]}" if notes else ""
    if up:
        means = result.means(main).T
        heat: dict[str, Any] = {"type": "heatmap", "z": means, "colorscale": "Viridis"}
        heat |= {"texttemplate": "%{z:.3f}"} if max(means.shape) <= 12 else {}
        # One ruined cell would otherwise leave all the others the same colour.
        if best and (top := np.nanmax(means)) - np.nanmin(means) > 0.3:
            heat |= {"zmin": top - 0.3, "zmax": top}
        heat |= {"x": axes[across]["tickvals"], "y": axes[up[0]]["tickvals"], "hoverongaps": False}
        heat |= {"hovertemplate": "R² %{z:.4f}<extra></extra>", "colorbar": {"title": {"text": "R²"}}}
        return figure([heat], "Sweep", caption, xaxis=axes[across], yaxis=axes[up[0]])
    traces = [
        {"type": "scatter", "mode": "lines+markers", "name": plain(experiment.label(method))}
        | {"x": axes[across]["tickvals"], "y": result.means(method)}
        | {"marker": {"color": method_colour(method), "size": 9}}
        for method in experiment.methods
    ]
    return figure(traces, "Sweep", caption, xaxis=axes[across], yaxis=axis(measure))


_DOTTED = {"color": GREY, "dash": "dot", "width": 1.5}


def _main(result: Comparison) -> str:
    """Return the first sampler that has a result and is not the control, or else an empty string."""
    return next((m for m in result.experiment.samplers if m != CONTROL and m in result.first), "")


def _verdict(result: Comparison) -> str:
    method, label = _main(result), result.experiment.label
    if not method:
        method = next(iter(result.first), "")
        return f"{label(method)} averages {result.mean(method):.3f}." if method else ""
    clauses = []
    for other in result.references:
        gap = result.difference(method, other)
        if gap.low > 0 or gap.high < 0:
            clauses.append(f"{abs(gap.mean):.3f} {'above' if gap.mean > 0 else 'below'} {label(other)}")
        elif gap.splits > 1:
            clauses.append(f"not clearly different from {label(other)}")
    if result.values(method, "members_r2"):
        clauses.append(f"its members alone average {result.mean(method, 'members_r2'):.3f}")
    return "; ".join([f"{label(method)} averages {result.mean(method):.3f}", *clauses]) + "."


def _box(experiment: Experiment, method: str, values: np.ndarray) -> dict[str, Any]:
    return (
        {"type": "box", "name": plain(experiment.label(method)), "x": values, "orientation": "h"}
        | {"boxpoints": "all", "pointpos": 0, "jitter": 0.5, "hoveron": "points", "line": {"width": 1}}
        | {"marker": {"color": method_colour(method), "size": 5 if len(values) < 50 else 3}}
    )


def _rows(experiment: Experiment, methods: list[str]) -> dict[str, Any]:
    """Return an axis on which each method has its row from the start, so that nothing jumps."""
    labels = [plain(experiment.label(method)) for method in methods]
    return {
        "type": "category",
        "categoryarray": labels,
        "range": [len(labels) - 0.5, -0.5],
        "automargin": True,
    }
