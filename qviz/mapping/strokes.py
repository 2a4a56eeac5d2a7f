"""Painted labels: an ordered list of strokes in scene coordinates.

Pixel (row, column) spans x from column to column + 1, and y from row to row + 1. A stroke covers it if it
covers its centre.

A stroke names its class by id: see `qviz.data.labels`.
"""

import hashlib
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError, model_validator

from qviz import limits
from qviz.data.labels import ZERO, to_values
from qviz.mapping.coverage import Coverage, expand_ranges

MAX_STROKES = 10_000
MAX_COORDINATES = 1_000_000
MAX_ROWS_CROSSED = 5_000_000
"""Rows × segments, over all strokes: what finding their pixels costs in time and memory."""

ClassId = Annotated[int, Field(ge=ZERO, lt=2**31)]
Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


class LabelClass(BaseModel, frozen=True, extra="forbid"):
    """A class. Its `id` never changes."""

    id: ClassId
    name: str = Field(max_length=80)
    colour: str = Field(pattern="^#[0-9a-fA-F]{6}$")

    @property
    def value(self) -> int:
        """Its number in a reference map, a model and an exported map."""
        return int(to_values(self.id))


class Stroke(BaseModel, frozen=True, extra="forbid"):
    """One mark. `label` is a class's id, or 0 to erase.

    `points` is x, y, x, y, … for a brush's path or a polygon's corners, and row, first column, end column, …
    for the runs of an imported raster.
    """

    kind: Literal["brush", "polygon", "runs"] = "brush"
    label: ClassId
    radius: float = Field(default=1.0, ge=0.5, le=5000)
    points: tuple[Coordinate, ...] = Field(min_length=2, max_length=MAX_COORDINATES, fail_fast=True)

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        if len(self.points) % (3 if self.kind == "runs" else 2):
            raise ValueError("A stroke's last point is incomplete.")
        return self

    @cached_property
    def rows_crossed(self) -> float:
        """About how many runs it takes to find its pixels."""
        if self.kind == "runs":
            return len(self.points) / 3
        y = self.points[1::2]
        return float(np.abs(y - np.roll(y, 1)).sum()) + len(y) * 2 * self.radius

    def runs(self, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """Return where each covered run starts and ends, as row × width + column. Runs may overlap."""
        if self.kind == "runs":
            rows, left, right = np.reshape(self.points, (-1, 3)).T
        elif self.kind == "polygon":
            rows, left, right = _fill(np.reshape(self.points, (-1, 2)))
        else:
            rows, left, right = _sweep(np.reshape(self.points, (-1, 2)), self.radius)
        first, end = (np.clip(np.ceil(x - 0.5), 0, shape[1]).astype(np.int64) for x in (left, right))
        keep = (first < end) & (rows >= 0) & (rows < shape[0])
        offset = rows[keep].astype(np.int64) * shape[1]
        return offset + first[keep], offset + end[keep]


class Painting(BaseModel, frozen=True, extra="forbid"):
    """Classes and the strokes painted with them. Later strokes cover earlier ones."""

    classes: tuple[LabelClass, ...] = Field(default=(), max_length=limits.CLASSES)
    strokes: tuple[Stroke, ...] = Field(default=(), max_length=MAX_STROKES)

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        ids = {entry.id for entry in self.classes}
        if len(ids - {0}) < len(self.classes):
            raise ValueError("Each class needs an id of its own, other than 0.")
        if not {stroke.label for stroke in self.strokes} <= ids | {0}:
            raise ValueError("A stroke belongs to no class.")
        advice = "Export the labels, clear the strokes and import the labels again."
        limits.check(sum(len(s.points) for s in self.strokes), MAX_COORDINATES, "coordinates", advice)
        limits.check(sum(s.rows_crossed for s in self.strokes), MAX_ROWS_CROSSED, "painted rows", advice)
        return self

    @property
    def names(self) -> dict[int, str]:
        return {entry.id: entry.name for entry in self.classes}

    @property
    def colours(self) -> dict[int, str]:
        return {entry.id: entry.colour for entry in self.classes}

    @property
    def by_value(self) -> tuple[dict[int, str], dict[int, str]]:
        """The colours and the names by each class's value, as figures and exported files take them."""
        return {c.value: c.colour for c in self.classes}, {c.value: c.name for c in self.classes}

    @property
    def digest(self) -> str:
        """A hash of everything in it. Stored keys hold these, so it must never change."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def cover(self, shape: tuple[int, int]) -> Coverage:
        """Return which stroke shows at each pixel of a scene."""
        return Coverage.of(self.strokes, shape)


def first_reason(error: ValidationError) -> str:
    """Return why a painting was refused, without the input that pydantic quotes."""
    return error.errors()[0]["msg"].removeprefix("Value error, ")


def _rows_between(top: np.ndarray, bottom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return expand_ranges(np.ceil(top - 0.5).astype(np.int64), np.ceil(bottom - 0.5).astype(np.int64))


def _fill(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows, left and right ends inside polygons (… × corners × 2), by the even-odd rule."""
    (x0, y0), (x1, y1) = corners.reshape(-1, 2).T, np.roll(corners, 1, axis=-2).reshape(-1, 2).T
    edge, rows = _rows_between(np.minimum(y0, y1), np.maximum(y0, y1))
    x = x0[edge] + (rows + 0.5 - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    order = np.lexsort((x, rows, edge // corners.shape[-2]))
    return rows[order[::2]], x[order[::2]], x[order[1::2]]


def _sweep(path: np.ndarray, radius: float) -> tuple[np.ndarray, ...]:
    """Return the rows, left and right ends under a disc at each point and a bar along each segment."""
    point, rows = _rows_between(path[:, 1] - radius, path[:, 1] + radius)
    half = np.sqrt(np.maximum(radius**2 - (rows + 0.5 - path[point, 1]) ** 2, 0))
    start, end = path[:-1], path[1:]
    angle = np.arctan2(*(end - start).T)
    side = radius * np.column_stack([np.cos(angle), -np.sin(angle)])
    bars = _fill(np.stack([start + side, end + side, end - side, start - side], axis=1))
    discs = rows, path[point, 0] - half, path[point, 0] + half
    return tuple(np.concatenate(parts) for parts in zip(discs, bars, strict=True))
