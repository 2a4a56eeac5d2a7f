"""What all figures share.

A figure is Plotly's plain dictionary form, with NumPy arrays for data. Building `graph_objects` costs
more than a whole slider step; `plotly.graph_objects.Figure(figure)` converts one when needed. Fonts,
backgrounds and grid lines are left to the widget, which follows the page's theme.
"""

from base64 import b64encode
from collections.abc import Callable, Sequence
from html import escape, unescape
from typing import Any

import numpy as np

from qviz.plotting.palette import BLUE, GREEN, ORANGE, PALETTE, PINK, RED, SKY  # noqa: F401 (figures take them here)

GREY = "#8A8F98"
INK = "#222222"
"""For lines and marks in the colour of text: the widget swaps it for a light one on a dark theme."""

_METHODS = (
    *("anneal", "neal", "classical", "emulator", "structured", "qpu"),
    *("tabu", "path-integral", "hybrid", "exact", "leap-hybrid"),
)


class Figure(dict[str, Any]):
    """Plotly's "data" and "layout", with the numbers that they show."""

    table: Callable[[], Any] | None = None
    """Returns those numbers under named columns, in any form that `pandas.DataFrame` takes.

    They are the result's own, since a drawing holds positions, shares and heights instead.
    """


def colour(method: str) -> str:
    """Return the colour of a sampler's name, or of "classical" for the SVM baseline.

    The random-bits control is grey. Any other name gets the palette's last colour.
    """
    if method == "random":
        return GREY
    return PALETTE[_METHODS.index(method) if method in _METHODS else -1]


def plain(text: object) -> str:
    """Return a user's text in a form that Plotly shows literally, not as markup or a template."""
    return escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def axis(title: str, **options: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **options}


def line(
    x: Any, y: Any, name: str, colour: str, dash: str = "solid", width: float = 2, **options: Any
) -> dict:
    style = {"color": colour, "dash": dash, "width": width, "simplify": False}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "line": style, **options}


def guide(x: Any, y: Any, name: str, colour: str, width: float = 1, **options: Any) -> dict:
    """Return a line that is part of the drawing rather than data: it has no legend entry and no hover."""
    trace = line(x, y, name, colour, width=width, hoverinfo="skip", showlegend=False, **options)
    trace["line"]["simplify"] = True  # Plotly then skips the points along a straight stretch.
    return trace


def dots(
    x: Any, y: Any, name: str, colour: str, size: float = 7, symbol: str = "circle", **options: Any
) -> dict:
    style = {"color": colour, "size": size, "symbol": symbol}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name, "marker": style, **options}


def strands(x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Join the rows of x and y into one curve with a gap after each: it draws faster than a trace a row."""
    xs, ys = (
        np.c_[rows, np.full(len(rows), np.nan, np.float32)].ravel() for rows in np.broadcast_arrays(x, y)
    )
    return xs, ys


def points(traces: Sequence[dict[str, Any]], series: str, x: str, y: str) -> dict[str, np.ndarray]:
    """Return a table of traces whose coordinates are the result's own numbers, under three column names."""
    return {
        series: np.repeat(
            [unescape(trace["name"]) for trace in traces], [len(trace["x"]) for trace in traces]
        ),
        x: np.concatenate([trace["x"] for trace in traces] or [[]]),
        y: np.concatenate([trace["y"] for trace in traces] or [[]]),
    }


def picture(png: bytes, place: int) -> dict[str, Any]:
    """Return an image for the `place`-th panel of `side_by_side`, counted from 0."""
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    return {"type": "image", "source": source, "xaxis": f"x{place + 1 if place else ''}", "hoverinfo": "skip"}


def side_by_side(titles: Sequence[str], **options: Any) -> dict[str, Any]:
    """Return the bare axes x, x2, … of pictures that share their y axis and their zoom."""
    bare = {"showticklabels": False, "ticks": "", "showgrid": False, "zeroline": False, "constrain": "domain"}
    layout = {"yaxis": {**bare, **options, "autorange": "reversed", "scaleanchor": "x"}}
    for index, title in enumerate(titles):
        name, link = (f"xaxis{index + 1}", "x") if index else ("xaxis", None)
        domain = np.array([index + 0.02, index + 0.98]) / len(titles)
        layout[name] = axis(title, domain=domain.tolist(), matches=link, **bare, **options)
    return layout


def figure(
    traces: list[dict[str, Any]],
    title: str,
    caption: str,
    *,
    table: Callable[[], Any] | None = None,
    **layout: Any,
) -> Figure:
    """Return a figure. `title` heads it and `caption` says what its numbers mean; both are plain text."""
    meta = {"title": title, "caption": caption}
    result = Figure(data=traces, layout={"meta": meta, "title": {"text": plain(title)}, **layout})
    result.table = table
    return result
