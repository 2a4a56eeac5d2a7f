"""What all figures share.

A figure is Plotly's plain dictionary form, with NumPy arrays for data. Building `graph_objects` costs
more than a whole slider step; `plotly.graph_objects.Figure(figure)` converts one when needed. Fonts,
backgrounds and grid lines are left to the widget, which follows the page's theme.
"""

from html import escape
from typing import Any

from qviz.palette import BLUE, GREEN, ORANGE, PALETTE, PINK, RED, SKY

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "PALETTE",
    "PINK",
    "RED",
    "SKY",
    "Figure",
    "axis",
    "colour",
    "figure",
    "plain",
]

Figure = dict[str, Any]

GREY = "#8A8F98"
INK = "#222222"
"""For lines and marks in the colour of text: the widget swaps it for a light one on a dark theme."""

_METHODS = (
    *("anneal", "neal", "classical", "emulator", "structured", "qpu"),
    *("tabu", "path-integral", "hybrid", "exact", "leap-hybrid"),
)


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


def figure(traces: list[dict[str, Any]], title: str, caption: str, **layout: Any) -> Figure:
    """Return a figure. `title` heads it and `caption` says what its numbers mean; both are plain text."""
    return {"data": traces, "layout": {"meta": {"title": title, "caption": caption}, **layout}}
