"""A scene as the page holds it: with its reference, its opening strokes and its previews."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import ValidationError

from qviz import limits
from qviz.data.builtin_scenes import load_scene
from qviz.data.labels import Labels, to_ids, to_values
from qviz.data.rasters import Window
from qviz.data.scenes import Scene, shrink
from qviz.mapping import format_1
from qviz.mapping.pixels import Pixels
from qviz.mapping.smoothing import Smoothing
from qviz.mapping.stroke_sources import import_strokes, starter_strokes
from qviz.mapping.strokes import LabelClass, Painting, Stroke, first_reason
from qviz.mapping.study import bands_note
from qviz.plotting.palette import class_colour

SCREEN = 1024
"""The longest side of any picture sent to the browser."""
BLOCK_VALUES = 5_000_000
"""The most values (pixels × bands) in the preview that is classified after every stroke."""
_STARTERS = {"indian-pines": (11, 2, 14, 8, 6, 5), "north-carolina": (6, 1, 5), "38-cloud": (1, 2)}
"""In the palette's order, so that water is blue and woods are green."""
_CROP_COLOURS = (
    *("#AA4499", "#E69F00", "#8C510A", "#FFD8A8", "#D55E00", "#BFD96B", "#999933", "#F0E442"),
    *("#DDCC77", "#CC6677", "#882255", "#F4C2DB", "#CC79A7", "#009E73", "#555555", "#BBBBBB"),
)
"""For Indian Pines' classes 1 to 16. None is blue, which would read as a lake."""


@dataclass(frozen=True, eq=False)
class Reference:
    """Labels to score against."""

    labels: Labels
    pixels: Pixels
    """A sample at full resolution, since a reduced grid would miss most points of a field survey."""
    names: Mapping[int, str]
    """The classes, by id."""
    colours: Mapping[int, str]
    preview: Callable[[tuple[int, int]], np.ndarray]
    """All of the labels on a grid of some shape. The last answer is remembered."""

    @classmethod
    def of(cls, labels: Labels, scene: Scene, names: Mapping[int, str] | None = None) -> Self:
        pixels = Pixels.from_labels(labels, scene.select([0]), most=100_000)
        if not len(pixels):
            raise ValueError(f"No reference pixel lies on the scene's data. {labels.note}")
        names = {**labels.names, **(names or {})}
        named = {to_ids(n): names.get(n, f"class {n}")[:80] for n in pixels.classes}
        return cls(labels, pixels, named, by_id(labels.colours), lru_cache(1)(partial(labels.read, None)))

    def read(self, window: Window | None, shape: tuple[int, int]) -> np.ndarray:
        return self.labels.read(window, shape) if window else self.preview(shape)


class Imported(NamedTuple):
    """Labels as strokes, with their file's names and colours by id and a note on what was read."""

    strokes: list[Stroke]
    names: dict[int, str]
    colours: dict[int, str]
    note: str

    @classmethod
    def of(cls, labels: Labels, scene: Scene) -> "Imported":
        strokes, share = import_strokes(labels, scene)
        thinned = f" Too detailed to keep whole: a random {share:.1%} of the labels were imported."
        note = labels.note + (thinned if share < 1 else "")
        return cls(strokes, by_id(labels.names), by_id(labels.colours), note)


@dataclass(frozen=True, eq=False)
class Source:
    scene: Scene
    note: str
    rgb: tuple[int, ...]
    reference: Reference | None = None
    opening: Painting = field(default_factory=Painting)
    given: tuple[Any, Mapping[int, str]] | None = None
    """The labels and class names from Python that `opening` was made of, if it was."""

    def __post_init__(self) -> None:
        # These read the whole scene. Computed now, on the worker, they never hold up the page's lock.
        _ = self.key, self.format_1_digest

    @classmethod
    def built_in(cls, name: str) -> Self:
        known = load_scene(name)
        labels = Labels.open(known.reference, known.scene, unlabelled=0)
        reference = Reference.of(labels, known.scene, known.class_names)
        if name == "indian-pines":
            reference = replace(reference, colours=dict(enumerate(_CROP_COLOURS, 1)))
        source = cls(known.scene, known.credit, known.rgb, reference)
        return source.with_starters(_STARTERS[name])

    @classmethod
    def own(cls, scene: Scene) -> Self:
        scene = scene.tiled()
        height, width = scene.shape
        placed = scene.transform is not None or scene.grid.ties
        place = (
            "Exports keep its georeferencing." if placed else "It has no georeferencing, nor will exports."
        )
        note = f"{width:,} × {height:,} pixels. {bands_note(scene)} {place}"
        return cls(scene, note, scene.rgb)

    def with_starters(self, classes: Iterable[int]) -> Self:
        assert self.reference
        labels = self.reference.preview(shrink(self.scene.shape, SCREEN))
        valid = self.scene.read(None, labels.shape, bands=[0])[1]
        strokes = starter_strokes(labels * valid, classes, self.scene.shape)
        opening = add_strokes(Painting(), strokes, self.reference.names, self.reference.colours)
        return replace(self, opening=opening)

    @cached_property
    def preview(self) -> Callable[[tuple[int, ...]], tuple[np.ndarray, np.ndarray]]:
        """`Scene.read` of some bands over the whole scene, small enough to classify after every stroke."""
        scene = self.scene
        return lru_cache(2)(lambda bands: scene.read(None, preview_shape(scene, len(bands)), bands))

    @cached_property
    def smoothing(self) -> Callable[[tuple[int, ...], int], Smoothing | None]:
        """`Smoothing.of` some bands and a radius."""
        scene = self.scene
        return lru_cache(4)(lambda bands, radius: Smoothing.of(scene.select(bands), radius))

    @cached_property
    def key(self) -> str:
        """What its painting is kept under. Paintings that began with different labels are kept apart."""
        return self.scene.digest + (self.opening.digest if self.given else "")

    def has_key(self, key: str) -> bool:
        """Return whether `key` is this scene's, now or in format 1."""
        return key == self.key or (key.startswith(self.format_1_digest) and key == self._format_1_key)

    @cached_property
    def format_1_digest(self) -> str:
        return format_1.digest(self.scene)

    @cached_property
    def _format_1_key(self) -> str | None:
        if not self.given:
            return self.format_1_digest
        labels, names = self.given
        try:  # Format 1 took 0 as unlabelled, and no colours.
            strokes, _ = import_strokes(Labels.open(labels, self.scene, unlabelled=0), self.scene)
            return self.format_1_digest + add_strokes(Painting(), strokes, names).digest
        except ValueError:
            return None


def by_id(by_value: Mapping[int, str]) -> dict[int, str]:
    return {to_ids(value): text for value, text in by_value.items()}


def preview_shape(scene: Scene, bands: int) -> tuple[int, int]:
    longest = int(max(scene.shape) * (BLOCK_VALUES / bands / prod(scene.shape)) ** 0.5)
    return shrink(scene.shape, min(SCREEN, max(1, longest)))


def add_strokes(
    painting: Painting,
    strokes: Iterable[Stroke],
    names: Mapping[int, str],
    colours: Mapping[int, str] | None = None,
) -> Painting:
    """Return `painting` with `strokes` on top, and a new class for each label that it lacks."""
    strokes, classes = tuple(strokes), list(painting.classes)
    lacking = dict.fromkeys(stroke.label for stroke in strokes if stroke.label not in (0, *painting.names))
    limits.check(len(classes) + len(lacking), limits.CLASSES, "classes", "Remove some first.")
    for n in lacking:
        name = names.get(n, f"class {to_values(n)}")[:80]
        classes.append(LabelClass(id=n, name=name, colour=free_colour(classes, (colours or {}).get(n))))
    return checked_painting(classes, painting.strokes + strokes)


def free_colour(classes: Iterable[LabelClass], wanted: str | None) -> str:
    """Return `wanted` unless a class has it, or else the palette's first colour that none has."""
    taken = {entry.colour.upper() for entry in classes}
    colours = (wanted, *map(class_colour, range(limits.CLASSES)))
    return next((colour for colour in colours if colour and colour.upper() not in taken), class_colour(0))


def checked_painting(classes: Sequence[LabelClass], strokes: Sequence[Stroke]) -> Painting:
    try:
        return Painting(classes=tuple(classes), strokes=tuple(strokes))
    except ValidationError as error:
        raise ValueError(first_reason(error)) from None
