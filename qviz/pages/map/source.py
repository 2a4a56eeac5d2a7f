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
from qviz.data.rasters import Window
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
    credit: str = ""
    rgb: tuple[int, ...] = ()
    names: Mapping[int, str] = field(default_factory=dict)
    """The reference's classes."""
    read_reference: Callable[[Window | None, tuple[int, int]], np.ndarray] | None = None
    opening: Painting = field(default_factory=Painting)
    variant: str = ""
    """Keeps the browser's strokes apart from those that began with other labels on the same scene."""

    @classmethod
    def built_in(cls, name: str) -> Self:
        known = load_scene(name)
        source = cls(known.scene, known.credit, known.rgb).with_reference(known.reference, known.class_names)
        return source.with_starters(_STARTERS[name]).loaded()

    def with_reference(
        self, labels: Any, names: Mapping[int, str] | None = None, untrusted: bool = False
    ) -> Self:
        read = partial(read_labels, labels, self.scene, untrusted=untrusted)
        values = [int(value) for value in np.unique(read(None, shrink(self.scene.shape, SCREEN))) if value]
        if not values:
            raise ValueError(
                "No reference pixel lies on the scene. In a reference, 0 and nodata are unlabelled."
            )
        limits.check(
            len(values), limits.CLASSES, "classes", "Is this a band of the scene, and not its reference?"
        )
        return replace(
            self,
            read_reference=read,
            names={value: (names or {}).get(value, f"class {value}") for value in values},
        )

    def with_starters(self, classes: Iterable[int]) -> Self:
        valid = self.scene.read(None, self.reference.shape, bands=[0])[1]
        strokes = starter_strokes(self.reference * valid, classes, self.scene.shape)
        return replace(self, opening=add_strokes(Painting(), strokes, self.names))

    def loaded(self) -> Self:
        """Do the slow first read now, in the background, and not under the page's lock."""
        _ = self.scene.digest
        return self

    @cached_property
    def reference(self) -> np.ndarray:
        """The reference on a grid that fits the screen; all 0 if there is none."""
        shape = shrink(self.scene.shape, SCREEN)
        return self.read_reference(None, shape) if self.read_reference else np.zeros(shape, np.int32)

    @cached_property
    def reference_pixels(self) -> Pixels:
        pixels = Pixels.from_grid(self.reference, self.scene.shape)
        return pixels[np.random.default_rng(0).random(len(pixels)) * len(pixels) < 100_000]

    def preview_shape(self, bands: int) -> tuple[int, int]:
        shape = self.scene.shape
        return shrink(
            shape, min(SCREEN, max(1, int(max(shape) * (BLOCK_VALUES / bands / prod(shape)) ** 0.5)))
        )

    @cached_property
    def preview(self) -> Callable[[tuple[int, ...]], tuple[np.ndarray, np.ndarray]]:
        """`Scene.read` of some bands over the whole scene, small enough to classify after every stroke."""
        scene, shape = self.scene, self.preview_shape
        return lru_cache(0 if scene.in_memory else 2)(
            lambda bands: scene.read(None, shape(len(bands)), bands)
        )


def add_strokes(painting: Painting, strokes: Iterable[Stroke], names: Mapping[int, str]) -> Painting:
    """Return `painting` with `strokes` on top, and a new class for each label that it lacks."""
    strokes = tuple(strokes)
    lacking = dict.fromkeys(stroke.label for stroke in strokes if stroke.label not in painting.names)
    limits.check(len(painting.classes) + len(lacking), limits.CLASSES, "classes", "Remove some first.")
    taken = {entry.colour.upper() for entry in painting.classes}
    colours = (colour for colour in map(class_colour, range(limits.CLASSES)) if colour not in taken)
    added = (LabelClass(id=n, name=names.get(n, f"class {n}")[:80], colour=next(colours)) for n in lacking)
    try:
        return Painting(classes=(*painting.classes, *added), strokes=painting.strokes + strokes)
    except ValidationError as error:
        raise ValueError(first_reason(error)) from None
