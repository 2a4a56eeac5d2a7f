"""Figures of a map and its accuracy."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from qviz.data.labels import to_ids
from qviz.plotting import style
from qviz.plotting.palette import class_colour
from qviz.plotting.pictures import classes_png
from qviz.plotting.style import BLUE, GREY, ORANGE, PINK, SKY, Figure, axis, colour, dots, figure, line, plain

if TYPE_CHECKING:
    from qviz.mapping.accuracy import MapComparison, Score
    from qviz.mapping.experiments import SizeCurve
    from qviz.svm.qmsvm import QMSVM

__all__ = ["accuracy_by_size", "class_f1", "confusion_matrix", "read_weights", "side_by_side", "time_by_size"]

Names = Mapping[int, str]
_COLOURS = {
    **dict.fromkeys(("stacked", "annealed", "model"), BLUE),
    **dict.fromkeys(("random stacked", "random published"), "#C4C8CE"),
    "published": SKY,
    "random": GREY,
    "same kernel": PINK,
    "classical": colour("classical"),
    "forest": ORANGE,
}
_LEGEND = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}


def _names(classes: Any, names: Names | None) -> list[str]:
    """Return the classes' names, with the class's value after one that two of them share."""
    given = [(names or {}).get(value) or f"class {value}" for value in classes]
    pairs = zip(given, classes, strict=True)
    return [f"{name} ({value})" if given.count(name) > 1 else name for name, value in pairs]


def _class_axis(title: str, names: list[str], **options: Any) -> dict[str, Any]:
    # Long names are cut in the middle, since those that begin alike often end differently.
    short = [name if len(name) <= 18 else f"{name[:10]}…{name[-7:]}" for name in names]
    ticks = {"tickvals": np.arange(len(names)), "ticktext": list(map(plain, short))}
    return axis(title, showgrid=False, zeroline=False, **ticks, **options)


def confusion_matrix(score: "Score", names: Names | None = None) -> Figure:
    """Plot how many pixels of each true class were mapped as each class.

    Parameters
    ----------
    score : Score
        For example, `result.comparison.score` from `classify`.
    names : dict, optional
        The classes' names, by value.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import qviz
    >>> score = qviz.mapping.Score([1, 1, 2], [1, 2, 2])
    >>> plot = qviz.mapping.figures.confusion_matrix(score, {1: "water", 2: "land"})
    >>> plot["layout"]["meta"]["title"]
    'Confusion matrix'
    """
    counts, classes = score.confusion, _names(score.classes, names)
    pairs = [[plain(f"{true} mapped as {mapped}") for mapped in classes] for true in classes]
    heatmap = {
        "type": "heatmap",
        "z": counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        "text": counts.tolist(),
        "texttemplate": "%{text}",
        "customdata": pairs,
        "hovertemplate": "%{text} pixels of %{customdata}: %{z:.1%}<extra></extra>",
        "colorscale": [[0, "#EEF4F9"], [1, SKY]],
        "textfont": {"color": "black"},
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
    }
    mistakes = counts - np.diag(counts.diagonal())
    true, mapped = np.unravel_index(mistakes.argmax(), counts.shape)
    caption = f"Overall accuracy is {score.overall:.1%}, and balanced accuracy {score.balanced:.1%}."
    if mistakes.any():
        pair = f"{classes[true]} mapped as {classes[mapped]}"
        caption += f" The commonest error is {pair} ({mistakes.max():,} pixels)."
    columns = {f"mapped as {name}": counts[:, index] for index, name in enumerate(classes)}
    return figure(
        [heatmap],
        "Confusion matrix",
        caption,
        table=lambda: {"true class": classes} | columns,
        xaxis=_class_axis("Mapped class", classes),
        yaxis=_class_axis("True class", classes, range=[len(classes) - 0.5, -0.5]),
    )


def class_f1(comparison: "MapComparison", names: Names | None = None) -> Figure:
    """Plot each method's F1 for each class.

    Parameters
    ----------
    comparison : MapComparison
        For example, `result.comparison` from `classify`.
    names : dict, optional
        The classes' names, by value.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import numpy as np
    >>> import qviz
    >>> truth = np.repeat([[1, 2]], 20, axis=1).repeat(40, axis=0)
    >>> bands = np.random.default_rng(0).normal(truth, 0.1)
    >>> strokes = truth * (np.arange(40) == 5)[:, None]
    >>> result = qviz.classify(bands, strokes, reference=truth, rounds=2)
    >>> plot = qviz.mapping.figures.class_f1(result.comparison)
    >>> plot["layout"]["meta"]["title"]
    'F1 by class'
    """
    tested = np.unique(comparison.split.test.labels)
    classes = _names(tested, names)
    bars: list[dict[str, Any]] = [
        {
            "type": "bar",
            "name": name,
            "x": np.arange(len(classes)),
            "y": score.f1[np.isin(score.classes, tested)],
            "marker": {"color": _COLOURS[key]},
        }
        for key, (name, _, score) in comparison.entries.items()
    ]
    own = bars[0]["y"]
    hardest = f"{classes[own.argmin()]} ({own.min():.2f})"
    return figure(
        bars,
        "F1 by class",
        f"F1 is 1 for a class that is neither missed nor overused. The hardest for this model is {hardest}.",
        table=lambda: {"class": classes} | {f"F1: {bar['name']}": bar["y"] for bar in bars},
        xaxis=_class_axis("Class", classes),
        yaxis=axis("F1", range=[0, 1]),
        legend=_LEGEND,
    )


def read_weights(model: "QMSVM", X: np.ndarray, y: np.ndarray) -> Figure:
    """Plot each read's accuracy alone against its weight in a QMSVM.

    Parameters
    ----------
    model : QMSVM
        Fitted.
    X, y : ndarray
        Its training pixels and their classes.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import qviz
    >>> X, y = [[0.0], [0.1], [1.0], [1.1]], [1, 1, 2, 2]
    >>> plot = qviz.mapping.figures.read_weights(qviz.QMSVM(rounds=2).fit(X, y), X, y)
    >>> plot["layout"]["meta"]["title"]
    "Each read's accuracy and weight"
    """
    rounds = np.concatenate([np.full(len(each.tau), n) for n, each in enumerate(model.rounds_, 1)])
    energy = np.concatenate([each.energies for each in model.rounds_])
    accuracy, weight, combined = model.score_reads(X, y), model.read_weights_, model.score(X, y)
    hover = "round %{customdata[0]}, energy %{customdata[1]:.4g}<br>accuracy %{x:.1%}, weight %{y:.3g}"
    first, details, traces = rounds == 1, np.column_stack([rounds, energy]), []
    for name, chosen, shade in (("Later rounds", ~first, ORANGE), ("First round", first, BLUE)):
        if chosen.any():
            more = {"customdata": details[chosen].tolist(), "hovertemplate": hover + "<extra></extra>"}
            traces.append(dots(accuracy[chosen], weight[chosen], name, shade, 6, **more))
    caption = (
        f"Alone, the best of {len(weight):,} reads gets {accuracy.max():.1%} of the training "
        f"pixels right. Combined, they get {combined:.1%}. Neither figure is a test score."
    )
    if not first.all() and accuracy[~first].mean() < accuracy[first].mean() - 0.1:
        caption += " Later rounds anneal the hard pixels, so their reads score badly alone."
    if weight.min() < 0:
        caption += " Stacking subtracts some reads, to use the differences between them."
    ends = np.array([min(weight.min(), 0), weight.max()])
    columns = {"round": rounds, "energy": energy, "training accuracy": accuracy, "weight": weight}
    return figure(
        [*traces, line(np.full(2, combined), ends, "All combined", GREY, "dash")],
        "Each read's accuracy and weight",
        caption,
        table=lambda: columns | {"combined accuracy": np.full(len(weight), combined)},
        xaxis=axis("Accuracy on the training pixels", tickformat=".0%"),
        yaxis=axis("Weight in the model"),
        legend=_LEGEND,
    )


def accuracy_by_size(curve: "SizeCurve") -> Figure:
    """Plot each method's accuracy against the number of training pixels.

    Parameters
    ----------
    curve : SizeCurve
        From `size_curve`.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import numpy as np
    >>> import qviz
    >>> truth = np.repeat([[1, 2]], 20, axis=1).repeat(40, axis=0)
    >>> bands = np.random.default_rng(0).normal(truth, 0.1)
    >>> scene, reference = qviz.data.Scene.from_array(bands), qviz.mapping.Pixels.from_grid(truth)
    >>> curve = next(qviz.mapping.size_curve(scene, reference, qviz.QMSVM(rounds=2), sizes=[20]))
    >>> plot = qviz.mapping.figures.accuracy_by_size(curve)
    >>> plot["layout"]["meta"]["title"]
    'Accuracy against training size'
    """
    ends = {point.method: point for point in curve.points}
    own, *_, svc = ends.values()
    control = f", random bits {ends['random'].accuracy:.1%}" if "random" in ends else ""
    caption = (
        f"With {own.size:,} training pixels, {own.name} scores {own.accuracy:.1%}{control} "
        f"and the SVC {svc.accuracy:.1%}. Each point is one fit. {curve.protocol}"
    )
    y = axis("Overall accuracy", tickformat=".0%")
    return _by_size(curve, "accuracy", "Accuracy against training size", caption, y)


def time_by_size(curve: "SizeCurve") -> Figure:
    """Plot each method's time against the number of training pixels.

    Parameters
    ----------
    curve : SizeCurve
        From `size_curve`.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import numpy as np
    >>> import qviz
    >>> truth = np.repeat([[1, 2]], 20, axis=1).repeat(40, axis=0)
    >>> bands = np.random.default_rng(0).normal(truth, 0.1)
    >>> scene, reference = qviz.data.Scene.from_array(bands), qviz.mapping.Pixels.from_grid(truth)
    >>> curve = next(qviz.mapping.size_curve(scene, reference, qviz.QMSVM(rounds=2), sizes=[20]))
    >>> plot = qviz.mapping.figures.time_by_size(curve)
    >>> plot["layout"]["meta"]["title"]
    'Time against training size'
    """
    own, *_, svc = {point.method: point for point in curve.points}.values()
    caption = (
        f"Fitting {own.size:,} pixels and classifying {curve.test_pixels:,} takes {own.seconds:.2f} s with "
        f"{own.name}, and {svc.seconds:.2f} s with the SVC."
    )
    y = axis("Seconds to fit and classify", type="log", dtick="D2", tickformat="~g")
    return _by_size(curve, "seconds", "Time against training size", caption, y)


def _by_size(curve: "SizeCurve", field: str, title: str, caption: str, yaxis: dict[str, Any]) -> Figure:
    sizes, lines = np.unique([point.size for point in curve.points]), []
    for key, name in {point.method: point.name for point in curve.points}.items():
        y = np.array([getattr(point, field) for point in curve.points if point.method == key])
        dash = "dot" if key == "random" else "solid"
        lines.append(line(sizes, y, plain(name), _COLOURS[key], dash, mode="lines+markers"))
    xaxis = axis("Training pixels", type="log", tickvals=sizes, tickformat=".3~s")
    rows = [
        {"method": name, "training pixels": size, "overall accuracy": accuracy, "seconds": seconds}
        for _, name, size, accuracy, seconds in curve.points
    ]
    return figure(lines, title, caption, table=lambda: rows, xaxis=xaxis, yaxis=yaxis, legend=_LEGEND)


def side_by_side(
    maps: Mapping[str, np.ndarray],
    comparison: "MapComparison",
    names: Names | None = None,
    colours: Names | None = None,
) -> Figure:
    """Plot maps side by side, with one zoom.

    Parameters
    ----------
    maps : dict
        The maps by title, from `compare_maps`.
    comparison : MapComparison
        Their scores, from the same call.
    names, colours : dict, optional
        The classes' names and "#rrggbb" colours, by value.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import numpy as np
    >>> import qviz
    >>> truth = np.repeat([[1, 2]], 20, axis=1).repeat(40, axis=0)
    >>> bands = np.random.default_rng(0).normal(truth, 0.1)
    >>> found = qviz.mapping.compare_maps(qviz.data.Scene.from_array(bands), truth, most=100)
    >>> plot = qviz.mapping.figures.side_by_side(*found)
    >>> plot["layout"]["meta"]["title"]
    'Maps side by side'
    """
    classes = comparison.split.training.classes
    colours = colours or {value: class_colour(index) for index, value in enumerate(classes)}
    by_id = {to_ids(value): shade for value, shade in colours.items()}
    traces = [style.picture(classes_png(ids, by_id), place) for place, ids in enumerate(maps.values())]
    for name, shade in zip(_names(list(colours), names), colours.values(), strict=True):
        traces.append(dots([None], [None], plain(name), shade, 12))
    scores = "; ".join(f"{name} {score.overall:.1%}" for name, _, score in comparison.entries.values())
    split = comparison.split
    caption = f"With {len(split.training):,} training pixels: {scores}. {split.protocol}"
    layout: dict[str, Any] = style.side_by_side(list(map(plain, maps)))
    layout |= {"showlegend": True, "legend": _LEGEND}
    return figure(traces, "Maps side by side", caption, table=comparison.table, **layout)
