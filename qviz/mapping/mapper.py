"""From a fitted model to its map, on any window or at any pixels. Each gives what the whole map would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import ceil, isqrt, prod
from typing import Any

import numpy as np

from qviz.data.labels import to_ids, to_values
from qviz.data.rasters import Window
from qviz.data.scenes import Scene, resolve, strips
from qviz.mapping.pixels import Pixels
from qviz.mapping.smoothing import Smoothing
from qviz.runtime import track
from qviz.svm.classifier import KernelClassifier

TILE_VALUES = 12_000_000
"""The most values to hold at once: pixels × (bands and classes)."""
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class Block:
    """The map of some pixels from `Scene.read`. Each layer is computed when it is first asked for."""

    model: Any
    values: np.ndarray
    valid: np.ndarray
    smoothing: Smoothing | None = None

    @cached_property
    def ids(self) -> np.ndarray:
        """The id of each pixel's class, or 0 where there is no data."""
        ids = np.zeros(self.valid.shape, np.int32)
        if self.smoothing:
            # Quicker than argmax over the first axis. In reverse order, the first class wins a tie.
            for label, plane in zip(self.model.classes_[::-1], self.probabilities[::-1], strict=True):
                np.copyto(ids, to_ids(int(label)), where=plane == self.confidence)
        elif self.valid.any():
            ids[self.valid] = to_ids(self._ask(self.model.predict))
        return ids

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Classes × rows × columns. A model that has none is taken to be sure of its answers."""
        model, valid = self.model, self.valid
        planes = np.zeros((len(model.classes_), *valid.shape), np.float32)
        if not valid.any():
            return planes
        if hasattr(model, "predict_proba"):
            shares = self._ask(model.predict_proba)
        else:
            shares = self._ask(model.predict)[:, None] == model.classes_
        for plane, column in zip(planes, shares.T, strict=True):
            plane[valid] = column
        return self.smoothing.apply(planes, self.values, valid) if self.smoothing else planes

    @cached_property
    def confidence(self) -> np.ndarray:
        """The probability of the likeliest class, or NaN where there is no data."""
        return np.where(self.valid, self.probabilities.max(axis=0), np.float32(np.nan))

    @property
    def uncertainty(self) -> np.ndarray:
        """From 0 to 1, a tie: 1 − (p₁ − p₂) / (p₁ + p₂) for the two likeliest classes. NaN is no data."""
        second = np.partition(self.probabilities, -2, axis=0)[-2]
        return 2 * second / (self.confidence + second)

    def _ask(self, method: Any) -> np.ndarray:
        """Call a method of the model on the valid pixels, in pieces, so that any model can be cancelled."""
        X = self.values.reshape(-1, self.values.shape[-1])
        if not self.valid.all():
            X = X.compress(self.valid.ravel(), axis=0)  # several times quicker than indexing by the mask
        if isinstance(self.model, KernelClassifier):
            return method(X)  # It spreads its own pieces over the cores.
        pieces = np.array_split(X, ceil(len(X) / _ROWS_AT_ONCE))
        return np.concatenate([method(piece) for piece in track(pieces, "Classifying")])


@dataclass(frozen=True, eq=False)
class Mapper:
    """A fitted model on a scene."""

    scene: Scene
    model: Any
    smoothing: Smoothing | None = None

    @property
    def _reach(self) -> int:
        return self.smoothing.reach if self.smoothing else 0

    @property
    def _tile_pixels(self) -> int:
        return TILE_VALUES // (len(self.scene.band_names) + 2 * len(self.model.classes_))

    def windows(self) -> Iterator[Window]:
        """Yield strips that cover the scene, so tall that their margins add little work."""
        if not self.smoothing:
            return self.scene.windows()
        return strips(self.scene.shape, 16 * self._reach * self.scene.shape[1])

    def block(self, values: np.ndarray, valid: np.ndarray, scale: float = 1.0) -> Block:
        """Map pixels that were read at `scale` times the scene's resolution. Below 1, that is a preview."""
        smoothing = self.smoothing and replace(self.smoothing, radius=ceil(self.smoothing.radius * scale))
        return Block(self.model, values, valid, smoothing)

    def read(
        self, window: Window | None, layers: Sequence[str], shape: tuple[int, int] | None = None
    ) -> list[np.ndarray]:
        """Return some of a `Block`'s layers for a window, perhaps reduced to `shape`, a tile at a time."""
        (rows, columns), shape = resolve(self.scene.shape, window, shape)
        count = min(ceil(prod(shape) / self._tile_pixels), shape[1])
        span, tiles = columns.stop - columns.start, []
        for left, right in track(list(pairwise(shape[1] * n // count for n in range(count + 1))), "Mapping"):
            part = slice(*(columns.start + cut * span // shape[1] for cut in (left, right)))
            if span > shape[1]:  # A reduced picture is only a preview, so its tiles need no margins.
                block = self.block(*self.scene.read((rows, part), (shape[0], right - left)), shape[1] / span)
                inner: Any = ...
            else:
                wider, inner = self._with_margin((rows, part))
                block = self.block(*self.scene.read(wider))
            tiles.append([getattr(block, layer)[inner] for layer in layers])
        return [np.hstack(parts) for parts in zip(*tiles, strict=True)]

    def at(self, pixels: Pixels) -> np.ndarray:
        """Return the map's class at pixels that were read, classifying no more than their surroundings."""
        if not self.smoothing:
            return to_values(Block(self.model, pixels.values, np.ones(len(pixels), bool)).ids)
        reach, side, ids = self._reach, isqrt(self._tile_pixels), np.zeros(len(pixels), np.int32)
        tiles = pixels.rows // side * self.scene.shape[1] + pixels.columns // side
        for tile in track(np.unique(tiles), "Mapping"):
            inside = tiles == tile
            down, across = pixels.rows[inside], pixels.columns[inside]
            wider, _ = self._with_margin(np.s_[down.min() : down.max() + 1, across.min() : across.max() + 1])
            values, valid = self.scene.read(wider)
            down, across = down - wider[0].start, across - wider[1].start
            # A few scattered pixels are quicker to map in a mosaic of the squares round them.
            if len(down) * (2 * reach + 1) ** 2 < valid.size:
                values, valid = _surroundings(values, valid, down, across, reach)
                down, across = np.full(len(down), reach), reach + (2 * reach + 1) * np.arange(len(down))
            ids[inside] = self.block(values, valid).ids[down, across]
        return to_values(ids)

    def _with_margin(self, window: Window) -> tuple[Window, Window]:
        """Return the window with all that smoothing draws on, and where it lies within that."""
        (rows, columns), reach = window, self._reach
        top, left = max(rows.start - reach, 0), max(columns.start - reach, 0)
        wider = np.s_[top : rows.stop + reach, left : columns.stop + reach]
        return wider, np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]


def _surroundings(
    values: np.ndarray, valid: np.ndarray, rows: np.ndarray, columns: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the squares round these pixels, side by side. What lies beyond the picture is invalid."""
    offsets = np.arange(-reach, reach + 1)
    down = np.repeat(rows + offsets[:, None], len(offsets), axis=1)
    across = (columns[:, None] + offsets).ravel()
    nearest = down.clip(0, valid.shape[0] - 1), across.clip(0, valid.shape[1] - 1)
    return values[nearest], valid[nearest] & (nearest[0] == down) & (nearest[1] == across)
