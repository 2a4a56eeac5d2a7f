"""Figures of a hyperparameter search: its curves, its predictions, and what its epochs bought."""

from typing import Any

import numpy as np
import pandas as pd

from qviz.data.curves import Curves, to_table
from qviz.plotting import style
from qviz.plotting.style import Figure, axis
from qviz.search.methods import METHODS, RIVALS, label
from qviz.search.replay import Search
from qviz.search.workflow import SearchComparison

__all__ = ["curves_figure", "prediction_figure", "regret_figure"]

_MEASURES = {
    "median_regret": "ends {best:.3g} short of the best score, and {other} {worse:.3g}",
    "mean_regret": "ends {best:.3g} short of the best score on average, and {other} {worse:.3g}",
    "found_at": "ends as well as {other}, but gets there in {best:,.0f} {unit}s against {worse:,.0f}",
}
_MOST_CURVES, _MOST_EPOCHS, _MOST_POINTS = 300, 120, 2_000


def curves_figure(search: Search) -> Figure:
    """Draw every curve, fading where it was stopped (the RAISE report's Figure 2).

    Parameters
    ----------
    search : Search
        From `replay_search`.

    Returns
    -------
    dict
        A Plotly figure, which `qviz.Plot` shows.

    Examples
    --------
    >>> import qviz
    >>> result = qviz.replay_search(qviz.data.load_curves("curves"))
    >>> qviz.search.figures.curves_figure(result)["layout"]["meta"]["title"]
    'Learning curves'
    """
    curves = search.curves
    cut_at = curves.column(search.seen)
    steps = np.union1d(np.linspace(0, len(curves.epochs) - 1, _MOST_EPOCHS).round().astype(int), cut_at)

    def lines(name: str, rows: Any, span: np.ndarray, colour: str, width: float, **options: Any) -> Any:
        x, y = style.strands(curves.epochs[span], curves.scores[np.ix_(rows[:_MOST_CURVES], span)])
        keep = np.isfinite(y) | np.isnan(x)
        return style.line(x[keep], y[keep], name, colour, width=width, hoverinfo="skip", **options)

    stopped = np.flatnonzero(search.paid <= search.seen)
    finished = np.setdiff1d(np.flatnonzero(search.paid > search.seen), search.examples)
    before, after = steps[steps <= cut_at], steps[steps >= cut_at]
    traces = [
        lines("Never trained", stopped, after, style.GREY, 0.7, opacity=0.2, showlegend=False),
        lines("Stopped", stopped, before, style.GREY, 0.7, opacity=0.6),
        lines("Examples", search.examples, steps, style.ORANGE, 1, opacity=0.8),
        lines("Finished", finished, steps, style.BLUE, 1, opacity=0.7),
        lines("Chosen", [search.best], steps, style.GREEN, 3),
    ]
    luck = ", which was one of the random examples" if search.best in search.examples else ""
    caption = (
        f"{len(stopped):,} runs stop at {curves.unit} {search.seen:,} and fade. "
        f"That saves {search.saved:.0%}, and the search chooses {search.name}{luck}."
    )
    if max(len(stopped), len(finished)) > _MOST_CURVES:
        caption += f" At most {_MOST_CURVES} of each kind are drawn."
    cut = {"type": "line", "x0": search.seen, "x1": search.seen, "yref": "paper", "y0": 0, "y1": 1}
    return style.figure(
        traces,
        "Learning curves",
        caption,
        table=lambda: _curves_table(search),
        xaxis=axis(curves.unit.capitalize()),
        yaxis=_score_axis(curves, "Measured", curves.losses[:, 0], 0.9),
        shapes=[cut | {"line": {"color": style.GREY, "dash": "dot"}}],
    )


def _curves_table(search: Search) -> pd.DataFrame:
    """Return every run's outcome, hyperparameters and scores."""
    outcomes = search.runs[["run", "outcome", f"{search.curves.unit}s spent"]]
    return to_table(search.curves).merge(outcomes, on="run", suffixes=(" (given)", ""))


def _score_axis(curves: Curves, title: str, losses: np.ndarray, quantile: float) -> dict[str, Any]:
    """Return an axis from the best final score to a quantile of `losses`, so that no wild run flattens it."""
    best = curves.losses[:, -1].min()
    worst = np.quantile(np.append(losses[np.isfinite(losses)], best), quantile)
    margin = 0.06 * (worst - best)
    span = {"range": sorted(curves.sign * np.array([best - margin, worst + margin]))} if margin > 0 else {}
    return axis(f"{title} {style.plain(curves.score_name)}", **span)


def prediction_figure(search: Search) -> Figure:
    """Draw each run's predicted final score against its true one (the RAISE report's Figure 3).

    Parameters
    ----------
    search : Search
        From `replay_search`.

    Returns
    -------
    dict
        A Plotly figure, which `qviz.Plot` shows.

    Examples
    --------
    >>> import qviz
    >>> result = qviz.replay_search(qviz.data.load_curves("curves"))
    >>> qviz.search.figures.prediction_figure(result)["layout"]["meta"]["title"]
    'Predicted against true'
    """
    curves, predicted = search.curves, np.asarray(search.predicted)
    last, true = curves.sign * curves.losses[:, [curves.column(search.seen), -1]].T
    judged, went_on = np.isfinite(true) & np.isfinite(predicted), search.paid > search.seen
    ends = np.quantile(true[np.isfinite(true)], [0, 1])
    traces = [style.guide(ends, ends, "Perfect", style.GREY, dash="dot")]
    for name, rows, colour in (("Stopped", ~went_on, style.GREY), ("Finished", went_on, style.BLUE)):
        shown = np.flatnonzero(rows & judged)[:_MOST_POINTS]
        names = [style.plain(curves.names[row]) for row in shown]
        traces.append(style.dots(true[shown], predicted[shown], name, colour, 6, opacity=0.75, text=names))
    caption = "Too few runs with different results were left to judge the predictor by."
    scores = pd.DataFrame(np.c_[true, predicted, last][judged])
    # Ranked first, because pandas would leave out a run whose last value is infinite.
    _, ours, plain = scores.rank().corr()[0]
    if np.isfinite([ours, plain]).all():
        caption = (
            f"Only the order of the runs matters. Its rank correlation with the truth (1 is perfect) is "
            f"{ours:.3f} for the predictor, and {plain:.3f} for simply the last value seen."
        )
    return style.figure(
        traces,
        "Predicted against true",
        caption,
        table=lambda: search.runs[judged],
        xaxis=_score_axis(curves, "True final", curves.losses[:, -1], 0.97),
        yaxis=_score_axis(curves, "Predicted final", curves.losses[:, -1], 0.97),
    )


def regret_figure(comparison: SearchComparison) -> Figure:
    """Draw each method's median distance from the best final score as the epochs are spent.

    Parameters
    ----------
    comparison : SearchComparison
        From `compare_searches`.

    Returns
    -------
    dict
        A Plotly figure, which `qviz.Plot` shows.

    Examples
    --------
    >>> import qviz
    >>> result = qviz.compare_searches(qviz.data.load_curves("curves"), seeds=1, predictor="svr")
    >>> qviz.search.figures.regret_figure(result)["layout"]["meta"]["title"]
    'How far each method is from the best run'
    """
    seeds, curves = len(next(iter(comparison.searches.values()))), comparison.first.curves
    epochs = np.linspace(0, comparison.frame.epochs.max(), 400)
    regrets = pd.DataFrame(comparison.median_regret(epochs), epochs).replace(np.inf, np.nan)
    regrets = regrets.rename_axis(f"{curves.unit}s spent").rename_axis(columns="method")
    # The first twentieth is left out of the scale, since one early bad run would flatten the rest.
    top = np.nan_to_num(regrets.iloc[len(epochs) // 20 :].max().max()) or 1
    # Most methods end alike, so each has a strip of its own, on one scale.
    rows = regrets.shape[1]
    traces, names = [], []
    strips: dict[str, Any] = {}
    for row, (method, regret) in enumerate(regrets.items()):
        suffix, floor = row + 1 if row else "", 1 - (row + 1) / rows
        look: dict[str, Any] = {"yaxis": f"y{suffix}", "fill": "tozeroy", "showlegend": False}
        traces.append(style.line(epochs, regret.to_numpy(), *METHODS[method], **look))
        strips[f"yaxis{suffix}"] = {
            "domain": [floor, floor + 0.8 / rows],
            "range": [-0.08 * top, 1.08 * top],
            "tickvals": [0] if row else [0, top],
            "tickformat": ".2~r",
            "fixedrange": True,
        }
        place = {"xref": "paper", "x": 1, "yref": f"y{suffix}", "y": top, "yanchor": "middle"}
        names.append({"text": label(method), "showarrow": False, **place})
    which = f"Over {seeds} repeats" if seeds > 1 else "In this search"
    column = f"{'median ' if seeds > 1 else ''}gap in {curves.score_name}"
    return style.figure(
        traces,
        "How far each method is from the best run",
        f"{which}, {verdict(comparison)} A strip shows the {column}. It is blank until its method has "
        "finished a run, and 0 once it has found the best.",
        table=lambda: regrets.rename(columns=label).unstack().reset_index(name=column),
        xaxis=axis(
            f"{curves.unit.capitalize()}s spent, over all runs", anchor=f"y{rows}", rangemode="tozero"
        ),
        annotations=names,
        **strips,
    )


def verdict(comparison: SearchComparison) -> str:
    """Return a sentence that sets the best predictor against the best rival."""
    table, unit = comparison.standings, comparison.first.curves.unit
    is_rival = table.index.isin(RIVALS)
    predictors = table[~is_rival]
    if len(predictors) > 1:
        predictors = predictors.drop("random-bits", errors="ignore")
    ours, rival = predictors.iloc[0], table[is_rival].iloc[0]
    for measure, words in _MEASURES.items():
        if ours[measure] != rival[measure]:
            winner, loser = (rival, ours) if rival[measure] < ours[measure] else (ours, rival)
            how = words.format(best=winner[measure], worse=loser[measure], other=label(loser.name), unit=unit)
            side = "a simple rival" if winner is rival else "the predictor"
            return f"{side} wins. {label(winner.name)} {how}."
    return f"{label(ours.name)} and {label(rival.name)} tie, so the predictor adds nothing."
