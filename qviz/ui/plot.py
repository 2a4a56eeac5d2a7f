"""A thin widget round `Plotly.react`.

The installed plotly.js is loaded once a page. A figure is cut into parts, one for each top-level entry of
a trace or of the layout, and only the parts that changed are sent, with their arrays as binary buffers.
"""

import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from traitlets import Bool

from qviz.ui.bridge import Bridge, script, static
from qviz.ui.still import display_with_still, still


class Plot(Bridge):
    """A figure with its title, its caption and its downloads, to show in a notebook or on a page.

    A notebook that is saved keeps a picture of it.

    Parameters
    ----------
    figure : dict, optional
        From a topic's `figures`, or any other of Plotly's dictionaries with "data" and "layout".
    height : int
        In pixels, for a window of 1280 × 720. It grows with a larger one.
    on_click : callable, optional
        Gets a dictionary with x, y, trace, point and customdata.
    on_zoom : callable, optional
        Gets the new x range, or None when the zoom is reset. The zoom stays while the figure's
        `layout.uirevision` is unchanged.
    on_drag : callable, optional
        Gets a dictionary with x while the trace whose "meta" is "handle" is dragged.

    Examples
    --------
    >>> import qviz
    >>> plot = qviz.Plot(qviz.alignment.figures.landscape_figure(20, 55.0), height=300)
    >>> plot.figure["layout"]["title"]["text"]
    'The landscape over one period'
    """

    _esm = script("picture.js", "plot.js")
    _css = static("style.css")  # A plot may stand outside any page.
    in_notebook = Bool(False).tag(sync=True)

    def __init__(
        self,
        figure: dict[str, Any] | None = None,
        *,
        height: int = 260,
        on_click: Callable[[dict[str, Any]], None] | None = None,
        on_zoom: Callable[[tuple[float, float] | None], None] | None = None,
        on_drag: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        super().__init__()
        self.figure = figure or {"data": [], "layout": {}}
        self._height = height
        self._click, self._zoom, self._drag = on_click, on_zoom, on_drag
        self._stills: list[Any] = []
        self._sent: dict[str, Any] | None = None
        self._lock = threading.Lock()

    @property
    def caption(self) -> str:
        return str(self.figure["layout"].get("meta", {}).get("caption", ""))

    def show(self, figure: dict[str, Any]) -> None:
        """Redraw in place."""
        with self._lock:
            self.figure = figure
            if self._sent is not None:
                self._send_changes(self._sent)

    def _send_changes(self, sent: dict[str, Any]) -> None:
        owners = [*enumerate(self.figure["data"]), ("layout", self.figure["layout"])]
        parts = {
            f"{owner}/{key}": _freeze(value) for owner, entries in owners for key, value in entries.items()
        }
        parts |= {"widget/height": self._height, "widget/clickable": self._click is not None}
        parts["widget/draggable"] = self._drag is not None
        parts["widget/table"] = getattr(self.figure, "table", None) is not None
        buffers: list[bytes] = []
        changed = {
            key: _pack(part, buffers) for key, part in parts.items() if key not in sent or sent[key] != part
        }
        if changed or parts.keys() != sent.keys():
            self.send({"type": "parts", "keys": list(parts), "changed": changed}, buffers)
        self._sent = parts

    def _on_hello(self) -> None:
        # A view asks for the whole figure, since messages sent while a page loads can be lost.
        with self._lock:
            self._send_changes({})

    def _on_plotly(self) -> None:
        from plotly.offline import get_plotlyjs

        self.send({"type": "plotly"}, [get_plotlyjs().encode()])

    def _on_click(self, **point: Any) -> None:
        if self._click:
            self._click(point)

    def _on_drag(self, x: float) -> None:
        if self._drag:
            self._drag({"x": float(x)})
        self.send({"type": "dragged"})

    def _ipython_display_(self) -> None:
        if output := display_with_still(self, f"{self.caption} Run this cell to see the figure.".strip()):
            self._stills.append(output)
            self.in_notebook = True

    def _on_picture(self, url: str) -> None:
        for output in self._stills:
            output.update(still(self.caption, url), raw=True)

    def _on_zoom(self, span: list[float] | None) -> None:
        if self._zoom:
            self._zoom((float(span[0]), float(span[1])) if span else None)

    def _on_csv(self, name: str) -> None:
        if "qviz-unfinished" not in self._dom_classes:
            self.download(name, self.to_csv())

    def lock_downloads(self, unfinished: bool) -> None:
        # A file would not say that its result is partial.
        (self.add_class if unfinished else self.remove_class)("qviz-unfinished")

    def to_csv(self) -> bytes:
        """Return the numbers behind the figure, under named columns."""
        import pandas as pd

        from qviz.data.tables import to_csv

        if (table := getattr(self.figure, "table", None)) is None:
            raise ValueError("This figure has no table of numbers.")
        return to_csv(pd.DataFrame(table()))


def _freeze(value: Any) -> Any:
    """Return a copy of a figure's part that `==` can compare, with each numeric array as bytes."""
    if isinstance(value, dict):
        return {key: _freeze(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_freeze(item) for item in value]
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind not in "fiub" or array.ndim == 0 or array.size == 0:
            return _freeze(array.tolist())
        kind = {"float32": "f4", "uint8": "u1", "bool": "u1"}.get(array.dtype.name, "f8")
        return {"dtype": kind, "shape": array.shape, "buffer": array.astype(f"<{kind}", copy=False).tobytes()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _pack(part: Any, buffers: list[bytes]) -> Any:
    """Move a frozen part's bytes to `buffers`, leaving their index."""
    if isinstance(part, bytes):
        buffers.append(part)
        return len(buffers) - 1
    if isinstance(part, dict):
        return {key: _pack(item, buffers) for key, item in part.items()}
    return [_pack(item, buffers) for item in part] if isinstance(part, list) else part
