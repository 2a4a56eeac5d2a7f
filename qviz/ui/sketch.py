"""A thin widget for diagrams and animations. The kernel sends a scene once, and the browser draws it."""

from collections.abc import Callable
from typing import Any

import traitlets

from qviz.ui.bridge import Bridge, script, static

Scene = dict[str, Any]
"""JSON: a "title", a "caption", the "kind" of drawing in static/sketch_*.js, and what that one needs."""


class Sketch(Bridge):
    """Shows a scene. `on_pick` gets the name or number of what the visitor pressed."""

    _esm = script("sketch_svg.js", "sketch_bits.js", "sketch_film.js", "sketch_triangle.js", "sketch.js")
    _css = static("sketch.css")
    scene = traitlets.Dict().tag(sync=True)

    def __init__(self, on_pick: Callable[[Any], None] = lambda _: None) -> None:
        super().__init__()
        self._pick = on_pick

    def show(self, scene: Scene) -> None:
        self.scene = scene

    def _on_pick(self, what: int | str) -> None:
        self._pick(what)
