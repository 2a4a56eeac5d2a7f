"""A scene as the page holds it: with its reference, its opening strokes and its previews."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from math import prod
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from qviz import limits
from qviz.data.builtin_scenes import load_scene
from qviz.data.scenes import Scene, read_labels, shrink
from qviz.data.stroke_sources import starter_strokes
from qviz.data.strokes import LabelClass, Painting, Stroke, first_reason
from qviz.palette import class_colour
from qviz.studies.pixels import Pixels

SCREEN = 1024
"""The longest side of any picture sent to the browser."""
BLOCK_VALUES = 5_000_000
_STARTERS = {"indian-pines": (11, 2, 14, 8, 6, 5), "north-carolina": (6, 1, 5), "38-cloud": (1, 2)}
"""In the palette's order, so that water is blue and woods are green."""


@dataclass(frozen=True, eq=False)
class Source:
    scene: Scene
    preview: Callable[[tuple[int, ...]], tuple[np.ndarray, np.ndarray]]
    """`Scene.read` of some bands over the whole scene, small enough to classify after every stroke."""
    note: str
    rgb: tuple[int, ...]
    reference: Any = None
    """Labels to score against, as `read_labels` takes them."""
    reference_pixels: Pixels | None = None
    """A sample of them at full resolution, since a reduced grid would miss most points of a field survey."""
    names: Mapping[int, str] = field(default_factory=dict)
    """The reference's classes."""
    opening: Painting = field(default_factory=Painting)
    variant: str = ""
    """Keeps the browser's strokes apart from those that began with other labels on the same scene."""

    @classmethod
    def built_in(cls, name: str) -> Self:
        known = load_scene(name)
        source = cls(known.scene, partial(_preview, known.scene), known.credit, known.rgb)
        return source.with_reference(known.reference, known.class_names).with_starters(_STARTERS[name])

    @classmethod
    def own(cls, scene: Scene) -> Self:
        scene = scene.tiled()
        _ = scene.digest  # The first read is slow, so it is done now and not under the page's lock.
        placed = scene.transform is not None or scene.grid.ties
        place = (
            "Exports keep its georeferencing." if placed else "It has no georeferencing, nor will exports."
        )
        preview = lru_cache(2)(partial(_preview, scene))
        return cls(scene, preview, f"{scene.shape[1]:,} × {scene.shape[0]:,} pixels. {place}", scene.rgb)

    def with_reference(self, labels: Any, names: Mapping[int, str] | None = None) -> Self:
        pixels = Pixels.from_raster(labels, self.scene.select([0]))
        if not len(pixels):
            raise ValueError("No reference pixel lies on the scene's data. 0 and nodata mean unlabelled.")
        named = {n: (names or {}).get(n, f"class {n}") for n in np.unique(pixels.labels).tolist()}
        sample = pixels[np.random.default_rng(0).random(len(pixels)) * len(pixels) < 100_000]
        return replace(self, reference=labels, reference_pixels=sample, names=named)

    def with_starters(self, classes: Iterable[int]) -> Self:
        reference = self.reference_preview(shrink(self.scene.shape, SCREEN))
        valid = self.scene.read(None, reference.shape, bands=[0])[1]
        strokes = starter_strokes(reference * valid, classes, self.scene.shape)
        return replace(self, opening=add_strokes(Painting(), strokes, self.names))

    @cached_property
    def reference_preview(self) -> Callable[[tuple[int, int]], np.ndarray]:
        """The whole reference on a grid of some shape."""
        labels, scene = self.reference, self.scene
        return lru_cache(1)(lambda shape: read_labels(labels, scene, None, shape))


def preview_shape(scene: Scene, bands: int) -> tuple[int, int]:
    longest = int(max(scene.shape) * (BLOCK_VALUES / bands / prod(scene.shape)) ** 0.5)
    return shrink(scene.shape, min(SCREEN, max(1, longest)))


def _preview(scene: Scene, bands: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    return scene.read(None, preview_shape(scene, len(bands)), bands)


def add_strokes(painting: Painting, strokes: Iterable[Stroke], names: Mapping[int, str]) -> Painting:
    """Return `painting` with `strokes` on top, and a new class for each label that it lacks."""
    strokes = tuple(strokes)
    lacking = dict.fromkeys(stroke.label for stroke in strokes if stroke.label not in (0, *painting.names))
    limits.check(len(painting.classes) + len(lacking), limits.CLASSES, "classes", "Remove some first.")
    taken = {entry.colour.upper() for entry in painting.classes}
    colours = (colour for colour in map(class_colour, range(limits.CLASSES)) if colour not in taken)
    added = (LabelClass(id=n, name=names.get(n, f"class {n}")[:80], colour=next(colours)) for n in lacking)
    try:
        return Painting(classes=(*painting.classes, *added), strokes=painting.strokes + strokes)
    except ValidationError as error:
        raise ValueError(first_reason(error)) from None
