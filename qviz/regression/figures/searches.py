"""Figures of the searches for settings: sweeps and tuning."""

from functools import partial
from itertools import product
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd

from qviz.plotting.style import Figure, axis, dots, figure, line, plain
from qviz.regression.figures.comparison import LOWEST_R2, method_colour
from qviz.regression.sweeps import Sweep
from qviz.regression.tuning import Tuning

_HEAT = [[0, "#FFF7EC"], [0.5, "#A8DDB5"], [1, "#2B9BD7"]]
_GAP = [[0, "#EE8866"], [0.75, "#FFF7EC"], [1, "#99CCEE"]]
"""Both are light enough throughout for black numbers."""


def swept(
    results: pd.DataFrame | Sweep, labels: dict[str, str] | None = None, name_best: bool = True
) -> Figure:
    """Return a curve for each method over one setting, or the first sampler's heat map over two.

    Parameters
    ----------
    results : DataFrame
        What `qviz.sweep` returned or some of its rows, or the `result` of the page's Sweep view.
    labels : dict, optional
        The axes' titles, by setting.
    name_best : bool
        Whether the caption names the best cell, once all cells are in.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot` or `plotly.graph_objects.Figure`.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import load_diabetes
    >>> results = qviz.sweep(*load_diabetes(return_X_y=True), {"K": [1, 2]}, splits=2)
    >>> qviz.regression.figures.swept(results)["layout"]["meta"]["title"]
    'Sweep'
    """
    result = Sweep.of(results)
    experiment = result.experiment
    across, *up = result.grid
    if len(up) > 1:
        raise ValueError("A figure shows one or two settings. Group the sweep's frame to see more.")
    axes = _axes(result, labels)
    main, measure = experiment.methods[0], "Mean R² on validation rows"
    caption = f"{measure}, over {len(experiment.splits)} splits. "
    fair = experiment.splits.protocol == "fair"
    caption += "No split tests on these rows." if fair else "This protocol leaks: other splits test on them."
    caption += _unfinished(result)
    best = result.best(main)
    if best and name_best and not _unfinished(result):
        where = ", ".join(f"{name} = {_short(value)}" for name, value in best.items())
        caption += f" Best for {experiment.label(main)}: {np.nanmax(result.means(main)):.3f} at {where}."
    caption += _blanks(result)
    means = {method: result.means(method) for method in ([main] if up else experiment.methods)}
    table = partial(_by_cell, result, means, "mean_validation_r2")
    if up:
        heat = _heat(means[main], axes[across], axes[up[0]], _HEAT, "R² %{z:.4f}")
        heat["colorbar"] = {"title": {"text": "R²"}}
        if max(means[main].shape) <= 12:
            heat["texttemplate"] = "%{z:.3f}"
        # One ruined cell would otherwise leave all the others the same colour.
        if best and (top := np.nanmax(means[main])) - np.nanmin(means[main]) > 0.3:
            heat |= {"zmin": top - 0.3, "zmax": top}
        return figure([heat], "Sweep", caption, table=table, xaxis=axes[across], yaxis=axes[up[0]])
    x = axes[across]["tickvals"]
    traces = [
        dots(x, y, plain(experiment.label(method)), method_colour(method), 9, mode="lines+markers")
        for method, y in means.items()
    ]
    found = np.concatenate([trace["y"] for trace in traces])
    cut = (found < LOWEST_R2).any() and (found > LOWEST_R2).any()
    span = {"range": [LOWEST_R2, 1]} if cut else {}
    caption += f" The axis stops at {LOWEST_R2}." if cut else ""
    return figure(traces, "Sweep", caption, table=table, xaxis=axes[across], yaxis=axis(measure, **span))


def gaps(results: pd.DataFrame | Sweep, labels: dict[str, str] | None = None) -> Figure:
    """Return a heat map for each sampler of its R² minus the first baseline's, over two settings.

    Over "train_size" and "C", it shows when the sampler matters.

    Parameters
    ----------
    results : DataFrame
        What `qviz.sweep` returned for two settings, or some of its rows.
    labels : dict, optional
        The axes' titles, by setting.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot` or `plotly.graph_objects.Figure`.

    Examples
    --------
    >>> import qviz
    >>> from sklearn.datasets import load_diabetes
    >>> grid = {"train_size": [10, 40], "C": [1, 10]}
    >>> results = qviz.sweep(*load_diabetes(return_X_y=True), grid, splits=2)
    >>> [trace["name"] for trace in qviz.regression.figures.gaps(results)["data"]]
    ['qviz annealer', 'Random bits']
    """
    result = Sweep.of(results)
    experiment = result.experiment
    if len(result.grid) != 2 or not experiment.baselines or not experiment.samplers:
        raise ValueError("This figure needs a sweep of two settings, with a sampler and a baseline.")
    across, up = _axes(result, labels).values()
    rival = experiment.references[0]
    leads = {method: result.means(method) - result.means(rival) for method in experiment.samplers}
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"yaxis": up}
    for place, (method, lead) in enumerate(leads.items()):
        name, number = plain(experiment.label(method)), str(place + 1) if place else ""
        wrapped = "<br>".join(map(plain, wrap(experiment.label(method), 12)))
        domain = [(place + 0.03) / len(leads), (place + 0.97) / len(leads)]
        title = f"{across['title']['text']}<br><b>{wrapped}</b>"
        layout[f"xaxis{number}"] = across | axis(title, domain=domain)
        text = [[_gap_text(gap) for gap in row] for row in lead.T]
        heat = _heat(lead, across, up, _GAP, "%{z:+.3f}") | {"zmin": -0.3, "zmax": 0.1, "showscale": False}
        traces.append(heat | {"name": name, "xaxis": f"x{number}", "text": text, "texttemplate": "%{text}"})
    counts = [
        f"{experiment.label(method)} in {np.sum(lead > -0.05)} of {np.isfinite(lead).sum()}"
        for method, lead in leads.items()
    ]
    caption = (
        f"Mean R² on validation rows minus that of {experiment.label(rival)}. Red cells trail it. "
        f"Cells within 0.05 of it or ahead: {'; '.join(counts)}."
    )
    caption += _unfinished(result) + _blanks(result)
    table = partial(_by_cell, result, leads, f"r2_minus_{rival}")
    return figure(traces, "When does the sampler matter?", caption, table=table, **layout)


def trials(tuned: Tuning) -> Figure:
    """Return the score of each annealed trial, beside the best so far and the tuned SVR's.

    Parameters
    ----------
    tuned : Tuning
        What `qviz.tune` returned.

    Returns
    -------
    dict
        A Plotly figure, for `qviz.Plot` or `plotly.graph_objects.Figure`.

    Examples
    --------
    >>> import numpy as np, qviz
    >>> x = np.linspace(0, 6, 20)[:, None]
    >>> figure = qviz.regression.figures.trials(qviz.tune(x, np.sin(x[:, 0])))
    >>> [trace["name"] for trace in figure["data"]]
    ['Trial', 'Best so far', 'SVR, tuned']
    """
    annealed = tuned.trials[tuned.trials.method == "qsvr"].drop(columns="method")
    numbers, scores = np.arange(1, len(annealed) + 1), annealed.r2.to_numpy()
    sound = (annealed.energy < 0).to_numpy()
    best = np.fmax.accumulate(np.where(sound | ~sound.any(), scores, np.nan))
    rival = np.full(len(scores), tuned.svr_score)
    symbols: Any = np.where(sound, "circle-open", "x-thin-open").tolist()
    settings = annealed.drop(columns=["r2", "energy"]).to_dict("records")
    hover = [plain(in_words(each)) for each in settings]
    traces = [
        dots(numbers, scores, "Trial", method_colour("anneal"), 8, symbols, hovertext=hover),
        line(numbers, best, "Best so far", method_colour("anneal")),
        line(numbers, rival, "SVR, tuned", method_colour("tuned-svr"), "dash"),
    ]
    caption = f"R² on held-out rows is {scores[0]:.3f} at the first trial, and {tuned.score:.3f} at best"
    caption += f", with {in_words(tuned.settings)}."
    if np.isfinite(tuned.svr_score):
        caption += f" The classical SVR reaches {tuned.svr_score:.3f} on the same rows."
    caption += "" if sound.all() else " A cross marks reads that are worse than no bits."
    top = np.nanmax([tuned.score, tuned.svr_score])
    span = {"range": [top - 0.5, top + 0.05]} if (scores < top - 0.5).any() else {}
    return figure(
        traces,
        "Tuning",
        f"{caption} {tuned.note}",
        xaxis=axis("Trial"),
        yaxis=axis("R² on held-out rows", **span),
        table=lambda: annealed.assign(trial=numbers, best_r2=best, svr_r2=rival),
    )


def in_words(settings: dict[str, Any]) -> str:
    symbols = {"xi": "ξ", "beta": "β", "epsilon": "ε", "gamma": "γ", "percentage_used": "fraction of reads"}
    given = {name: value for name, value in settings.items() if pd.notna(value)}
    return ", ".join(f"{symbols.get(n, n.replace('_', ' '))} = {_short(value)}" for n, value in given.items())


def _axes(result: Sweep, labels: dict[str, str] | None) -> dict[str, dict[str, Any]]:
    return {
        name: axis((labels or {}).get(name, name), tickvals=np.arange(len(values)), zeroline=False)
        | {"ticktext": [plain(_short(value)) for value in values]}
        for name, values in result.grid.items()
    }


def _heat(values: np.ndarray, across: dict, up: dict, colours: list, hover: str) -> dict[str, Any]:
    """Return a heat map of values whose first axis runs across."""
    cells = {"type": "heatmap", "x": across["tickvals"], "y": up["tickvals"], "z": values.T}
    look = {"colorscale": colours, "textfont": {"color": "black"}}
    return cells | look | {"hoverongaps": False, "hovertemplate": f"{hover}<extra></extra>"}


def _gap_text(gap: float) -> str:
    if np.isnan(gap):
        return ""
    return "&lt; −1" if gap < -1 else f"{gap:+z.2f}"


def _by_cell(result: Sweep, values: dict[str, np.ndarray], column: str) -> list[dict[str, Any]]:
    """Return a row for each method and cell, from each method's array over the grid."""
    return [
        dict(zip(result.grid, cell, strict=True)) | {"sampler": method, column: value}
        for method, each in values.items()
        for cell, value in zip(product(*result.grid.values()), each.ravel(), strict=True)
    ]


def _unfinished(result: Sweep) -> str:
    cells = list(product(*result.grid.values()))
    done = sum(cell in result.cells for cell in cells)
    return f" Unfinished: {done:,} of {len(cells):,} cells." if done < len(cells) else ""


def _blanks(result: Sweep) -> str:
    notes = [run.note for runs in result.cells.values() for run in runs if run.note]
    return f" Why some are blank: {notes[0].partition('. ')[0].rstrip('.')}." if notes else ""


def _short(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
