"""Figures of a map and its accuracy. `names` and `colours` go by a class's value or its id."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from qviz.data.labels import to_ids, to_values
from qviz.plotting import style
from qviz.plotting.palette import class_colour
from qviz.plotting.pictures import classes_png
from qviz.plotting.style import BLUE, GREY, ORANGE, SKY, Figure, axis, colour, dots, figure, line, plain

if TYPE_CHECKING:
    from qviz.mapping.accuracy import MapComparison, Score, SizeCurve
    from qviz.mapping.fitting import ReadScores

Names = Mapping[int, str]
_COLOURS = {
    "stacked": BLUE,
    "annealed": BLUE,
    "published": SKY,
    "random": GREY,
    "classical": colour("classical"),
}
_LEGEND = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}


def _name(value: int, names: Names | None) -> str:
    by_value = {to_values(key): name for key, name in (names or {}).items()}
    return by_value.get(to_values(value)) or f"class {to_values(value)}"


def _names(classes: np.ndarray, names: Names | None) -> list[str]:
    """Return the classes' names, with the class's value after one that two of them share."""
    given = [_name(value, names) for value in classes]
    pairs = zip(given, classes, strict=True)
    return [f"{name} ({value})" if given.count(name) > 1 else name for name, value in pairs]


def _class_axis(title: str, names: list[str], **options: Any) -> dict[str, Any]:
    # Long names are cut in the middle, since those that begin alike often end differently.
    short = [name if len(name) <= 18 else f"{name[:10]}…{name[-7:]}" for name in names]
    ticks = {"tickvals": np.arange(len(names)), "ticktext": list(map(plain, short))}
    return axis(title, showgrid=False, zeroline=False, **ticks, **options)


def confusion_matrix(score: "Score", names: Names | None = None) -> Figure:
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
    return figure(
        [heatmap],
        "Confusion matrix",
        caption,
        table=lambda: (
            {"true class": classes} | {f"mapped as {n}": counts[:, i] for i, n in enumerate(classes)}
        ),
        xaxis=_class_axis("Mapped class", classes),
        yaxis=_class_axis("True class", classes, range=[len(classes) - 0.5, -0.5]),
    )


def class_f1(comparison: "MapComparison", names: Names | None = None) -> Figure:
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


def read_weights(reads: "ReadScores") -> Figure:
    hover = "round %{customdata[0]}, energy %{customdata[1]:.4g}<br>accuracy %{x:.1%}, weight %{y:.3g}"
    first, details, traces = reads.round == 1, np.column_stack([reads.round, reads.energy]), []
    for name, chosen, shade in (("Later rounds", ~first, ORANGE), ("First round", first, BLUE)):
        if chosen.any():
            more = {"customdata": details[chosen].tolist(), "hovertemplate": hover + "<extra></extra>"}
            traces.append(dots(reads.accuracy[chosen], reads.weight[chosen], name, shade, 6, **more))
    worse = not first.all() and reads.accuracy[~first].mean() < reads.accuracy[first].mean() - 0.1
    aside = " Later rounds anneal the hard pixels, so their reads score badly alone." if worse else ""
    aside += " Stacking subtracts some reads, to use the differences between them." * bool(
        reads.weight.min() < 0
    )
    ends = np.array([min(reads.weight.min(), 0), reads.weight.max()])
    return figure(
        [*traces, line(np.full(2, reads.combined), ends, "All combined", GREY, "dash")],
        "Each read's accuracy and weight",
        f"Alone, the best of {len(reads.weight):,} reads gets {reads.accuracy.max():.1%} of the training "
        f"pixels right. Combined, they get {reads.combined:.1%}. Neither figure is a test score." + aside,
        table=lambda: {
            "round": reads.round,
            "energy": reads.energy,
            "training accuracy": reads.accuracy,
            "weight": reads.weight,
            "combined accuracy": np.full(len(reads.weight), reads.combined),
        },
        xaxis=axis("Accuracy on the training pixels", tickformat=".0%"),
        yaxis=axis("Weight in the model"),
        legend=_LEGEND,
    )


def accuracy_by_size(curve: "SizeCurve") -> Figure:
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
    """Return the result of `compare_maps` with linked zoom (the RAISE report's Figure 9)."""
    classes = np.unique(comparison.split.training.labels)
    colours = colours or {value: class_colour(index) for index, value in enumerate(classes)}
    colours = {to_ids(value): shade for value, shade in colours.items()}
    traces = [
        style.picture(classes_png(labels, colours), place) for place, labels in enumerate(maps.values())
    ]
    traces += [
        dots([None], [None], plain(_name(value, names)), shade, 12) for value, shade in colours.items()
    ]
    scores = "; ".join(f"{name} {score.overall:.1%}" for name, _, score in comparison.entries.values())
    caption = (
        f"With {len(comparison.split.training):,} training pixels: {scores}. {comparison.split.protocol}"
    )
    layout = style.side_by_side(list(map(plain, maps)))
    return figure(
        traces,
        "Maps side by side",
        caption,
        table=comparison.table,
        showlegend=True,
        legend=_LEGEND,
        **layout,
    )
