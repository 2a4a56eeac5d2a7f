"""Pictures of a scene with linked zoom, and a brush to label it.

The browser owns the painting: it stores each change before sending it, as "keep the first n strokes and
add these" on top of a named revision. The kernel confirms a revision, or asks for the whole list if it
missed one. So a stroke outlives a busy, disconnected or dead kernel. Changes made here go the other way
whole, and the browser can undo them.

The canvas writes the slots of `ui.storage` itself, since that widget stores only what has been through the
kernel. After a reload, it is `ui.storage` that reports them to the page.
"""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import traitlets
from pydantic import BaseModel, NonNegativeInt, ValidationError, validate_call

from qviz import limits
from qviz.data.rasters import Window
from qviz.mapping.strokes import LabelClass, Painting, Stroke, first_reason
from qviz.plotting.palette import class_colour
from qviz.ui.bridge import Bridge, script, static

_Count = NonNegativeInt


class _Edit(BaseModel):
    key: str
    base: str | None
    revision: str
    keep: _Count
    add: tuple[Stroke, ...]
    classes: tuple[LabelClass, ...]


class Canvas(Bridge):
    """Side-by-side panels, each the picture named "image" under one other picture.

    `on_paint` gets each painting that the browser makes, and `on_zoom` the visible window once the view
    rests. Both are called under `lock`, which the owner must hold to call any method here.
    """

    _esm = script("canvas_store.js", "canvas_viewer.js", "canvas_brush.js", "canvas_controls.js", "canvas.js")
    _css = static("canvas.css")

    editable = traitlets.Bool(True).tag(sync=True)
    panels = traitlets.List(traitlets.Dict()).tag(sync=True)
    """Each has a plain-text "title" and the name of its "overlay"."""
    opacity = traitlets.Float(0.6).tag(sync=True)
    dots = traitlets.List(traitlets.List(traitlets.Int())).tag(sync=True)
    """The row and column of each pixel to mark."""
    legend = traitlets.List(traitlets.Dict()).tag(sync=True)
    """Entries with a "name" and a "colour", shown under the panels."""
    notes = traitlets.Dict().tag(sync=True)
    """A short text beside each class, by its id as a string."""
    suggestions = traitlets.List(traitlets.Dict()).tag(sync=True)
    """Classes to offer for adding, each an "id", a "name" and a "colour" or None. Their ids are reserved."""
    owner = traitlets.Unicode().tag(sync=True)
    """The page's `Storage.owner`, by which other pages in the same tab hear of each stroke."""
    palette = traitlets.List([class_colour(index) for index in range(limits.CLASSES)]).tag(sync=True)
    """One colour for each class that there can be."""

    def __init__(
        self,
        on_paint: Callable[[Painting], None],
        on_zoom: Callable[[Window], None],
        lock: AbstractContextManager[Any],
    ) -> None:
        super().__init__()
        self.painting = Painting()
        self._painted, self._zoomed, self._lock = on_paint, on_zoom, lock
        self._scene, self._shape, self._revision, self._overrides = "", (1, 1), "", False
        self._pictures: dict[tuple[str, bool], tuple[list[int], bytes]] = {}

    def open_scene(
        self, key: str, shape: tuple[int, int], painting: Painting, overrides: bool = False
    ) -> None:
        """Show `painting` on a scene. One kept by the browser under `key` wins, unless this `overrides`."""
        if key != self._scene:
            self._scene, self._shape, self._pictures = key, shape, {}
        self.painting, self._revision, self._overrides = painting, secrets.token_hex(8), overrides
        self._send_painting()

    def show(self, name: str, png: bytes, window: Window | None = None) -> None:
        """Set a picture of the whole scene, or a sharper one of `window`. Empty bytes remove it."""
        rows, columns = window or np.s_[0 : self._shape[0], 0 : self._shape[1]]
        picture = [columns.start, rows.start, columns.stop, rows.stop], png
        if not window:
            self._pictures.pop((name, True), None)
        self._pictures[name, bool(window)] = picture
        self._send_picture(name, bool(window))

    def _send_painting(self, refusal: str = "") -> None:
        state = {"key": self._scene, "shape": self._shape, "revision": self._revision}
        why = {"overrides": self._overrides, "refusal": refusal}
        self.send({"type": "painting", "painting": self.painting.model_dump(), **state, **why})

    def _send_picture(self, name: str, detail: bool) -> None:
        box, png = self._pictures[name, detail]
        self.send({"type": "picture", "name": name, "detail": detail, "box": box}, [png] if png else [])

    def _on_hello(self) -> None:
        with self._lock:
            self._send_painting()
            for name, detail in sorted(self._pictures):
                self._send_picture(name, detail)

    def _on_undo(self) -> None:
        """Hand an undo back, after the change that a button pressed before it has made."""
        self.send({"type": "undo"})

    @validate_call
    def _on_zoom(self, left: _Count, top: _Count, right: _Count, bottom: _Count) -> None:
        with self._lock:
            bottom, right = min(bottom, self._shape[0]), min(right, self._shape[1])
            if top < bottom and left < right:
                self._zoomed(np.s_[top:bottom, left:right])

    def _on_edit(self, **message: Any) -> None:
        with self._lock:
            before = self.painting
            try:
                edit = _Edit.model_validate(message)
                if edit.key != self._scene:
                    return self._send_painting()
                if edit.base not in (None, self._revision):
                    # The browser either missed a change made here, or sent one that never arrived.
                    if self._overrides:
                        self._send_painting()
                    return self.send({"type": "missed"})
                after = Painting(classes=edit.classes, strokes=before.strokes[: edit.keep] + edit.add)
            except ValidationError as error:
                return self._send_painting(first_reason(error))
            self._revision, self._overrides = edit.revision, False
            self.send({"type": "confirmed", "revision": edit.revision})
            if after != before:
                self.painting = after
                self._painted(after)
