"""Labelled pixels as lists of positions, so that a scene of any size needs no label raster in memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from qviz.data.labels import Labels, to_values
from qviz.data.sampling import place_in_class
from qviz.data.scenes import Scene, centres
from qviz.mapping.coverage import Coverage
from qviz.runtime import track

TRAINING_PIXELS = 20_000
HELD_POSITIONS = 500_000
"""A label raster with more labelled pixels than this is sampled as it is read."""
PAINTED_PER_CLASS = 30_000
RARE = 50
"""A training sample keeps this many pixels of each class, or all that it has."""
_RARE_HELD = 1_000
READ_VALUES = 2**23
"""The most values (pixels × bands) to fetch at once."""


@dataclass(frozen=True, eq=False)
class Pixels:
    """Labelled positions in a scene. Make them with `Pixels.from_grid`.

    Attributes
    ----------
    rows, columns : ndarray
        The positions.
    labels : ndarray
        Their classes' values, of which 0 may be one.
    weights : ndarray
        How many labelled pixels each stands for. A sample keeps more of a rare class, at a lower weight.
    groups : ndarray or None
        The stroke or feature that each belongs to. Without it, each connected patch of a class is a group.
    values : ndarray or None
        Pixels × bands, once `read` has fetched them.
    folds : ndarray or None
        The fold that holds each pixel out, once they have been dealt into folds.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz.mapping import Pixels
    >>> pixels = Pixels.from_grid(np.array([[0, 7], [3, 0]]))
    >>> pixels.positions.tolist(), pixels.labels.tolist()
    ([[0, 1], [1, 0]], [7, 3])
    """

    rows: np.ndarray
    columns: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None = None
    values: Any = None
    folds: Any = None

    @classmethod
    def from_grid(cls, labels: np.ndarray, shape: tuple[int, int] | None = None) -> Self:
        """Take the pixels other than 0 from an array that covers a scene of `shape`, at any resolution."""
        height, width = shape or labels.shape
        down, across = np.nonzero(labels)
        rows, columns = centres(0, height, labels.shape[0]), centres(0, width, labels.shape[1])
        return cls(rows[down], columns[across], to_values(labels[down, across]), np.ones(len(down)))

    @classmethod
    def from_paint(cls, coverage: Coverage, seed: int = 0) -> Self:
        """Take the painted pixels, or a sample of a class that has very many."""
        rows, columns, ids, strokes = coverage.sample(PAINTED_PER_CLASS, seed)
        counts = {to_values(label): count for label, count in coverage.counts().items()}
        return cls(rows, columns, to_values(ids), np.ones(len(rows)), strokes)._standing_for(counts)

    @classmethod
    def from_labels(cls, labels: Labels, scene: Scene, seed: int = 0, most: int = HELD_POSITIONS) -> Self:
        """Take the labelled, valid pixels of a file or array by window, or a sample of about `most`."""
        rng, counts = np.random.default_rng(seed), Counter[int]()
        table, keys = np.empty((4, 0), np.int64), np.empty(0)
        for window in track(list(scene.windows()), "Reading labels"):
            block = labels.read(window)
            if block.any():
                down, across = np.nonzero((block != 0) & scene.read(window)[1])
                found = to_values(block[down, across])
                counts.update(dict(zip(*np.unique(found, return_counts=True), strict=True)))
                features = labels.features(window)
                numbers = np.zeros_like(down) if features is None else features[down, across]
                table = np.hstack([table, [down + window[0].start, across, found, numbers]])
                keys = np.concatenate([keys, rng.random(len(down))])
                kept = _kept(keys, table[2], most, _RARE_HELD)
                table, keys = table[:, kept], keys[kept]
        rows, columns, values, numbers = table
        groups = numbers if numbers.any() else None
        return cls(rows, columns, values, np.ones(len(keys)), groups)._standing_for(counts)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        return replace(self, **{name: part[which] for name, part in vars(self).items() if part is not None})

    @property
    def positions(self) -> np.ndarray:
        return np.column_stack([self.rows, self.columns])

    @property
    def classes(self) -> list[int]:
        return np.unique(self.labels).tolist()

    @property
    def total(self) -> int:
        """The number of labelled pixels that these stand for."""
        return round(self.weights.sum())

    @property
    def is_sample(self) -> bool:
        return self.total > len(self)

    def read(self, scene: Scene, most: int = TRAINING_PIXELS, seed: int = 0, rare: int = RARE) -> Self:
        """Return a random `most` of the valid pixels, and at least `rare` of each class, with values."""
        # In raster order, the same pixels give the same model whether they came from strokes or a file.
        order = np.argsort(self.rows * 2.0**26 + self.columns, kind="stable")
        keys = np.random.default_rng(seed).random(len(self)) / self.weights[order]
        chosen = self[order[_kept(keys, self.labels[order], most, rare)]]
        values, valid = scene.pixels(chosen.rows, chosen.columns)
        if len(chosen) < len(self):
            if not valid.all():
                # Pixels without data would crowd out the others, and perhaps a whole class.
                return self._valid(scene).read(scene, most, seed, rare)
            chosen = chosen._standing_for({n: self.weights[self.labels == n].sum() for n in chosen.classes})
        return replace(chosen[valid], values=values[valid])

    def _standing_for(self, counts: Mapping[int, float]) -> Self:
        """Weight these pixels, a random sample within each class, to add up to the classes' `counts`."""
        classes, index, kept = np.unique(self.labels, return_inverse=True, return_counts=True)
        return replace(self, weights=(np.array([counts[label] for label in classes]) / kept)[index])

    def _valid(self, scene: Scene) -> Self:
        step = max(READ_VALUES // len(scene.band_names), 1)
        parts = (self[start : start + step] for start in range(0, len(self), step))
        return self[np.concatenate([scene.pixels(part.rows, part.columns)[1] for part in parts])]

    def coverage(self, shape: tuple[int, int]) -> Coverage:
        """Return these positions in the form that `away_from` takes."""
        return Coverage.of_positions(np.sort(self.rows * shape[1] + self.columns), shape)

    def away_from(self, paint: Iterable[Coverage], buffer: int) -> Self:
        """Return the pixels more than `buffer` rows or columns from all `paint`, which may come in parts."""
        if buffer < 0:
            raise ValueError(f"The buffer must be 0 or more pixels, not {buffer}.")
        near = np.zeros(len(self), bool)
        for part in paint:
            if len(part.starts):
                reach = min(buffer, max(part.shape))
                top, bottom = part.starts[[0, -1]] // part.shape[1]
                level = (top - reach <= self.rows) & (self.rows <= bottom + reach)
                near[level] |= part.near(self.rows[level], self.columns[level], reach)
        return self[~near]

    def patches(self) -> np.ndarray:
        """Return `groups`, or else a number for each connected patch of one class."""
        from scipy.sparse import coo_array, csgraph
        from scipy.spatial import KDTree

        if self.groups is not None:
            return self.groups
        pairs = KDTree(self.positions).query_pairs(1, p=np.inf, output_type="ndarray")
        pairs = pairs[self.labels[pairs[:, 0]] == self.labels[pairs[:, 1]]]
        graph = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(len(self), len(self)))
        return csgraph.connected_components(graph, directed=False)[1]


def raster_coverage(labels: Labels, scene: Scene) -> Iterator[Coverage]:
    """Yield all the labelled positions of a raster, a strip at a time."""
    for window in track(list(scene.windows()), "Buffering labels"):
        labelled = np.flatnonzero(labels.read(window))
        yield Coverage.of_positions(labelled + window[0].start * scene.shape[1], scene.shape)


def _kept(keys: np.ndarray, labels: np.ndarray, most: int, rare: int) -> np.ndarray:
    """Return a mask of the `most` lowest keys, and of the `rare` lowest in each class."""
    if len(keys) <= most:
        return np.ones(len(keys), bool)
    kept = keys < np.partition(keys, most)[most]
    classes, index = np.unique(labels, return_inverse=True)
    scarce = (np.bincount(index, kept, len(classes)) < rare)[index]
    kept[scarce] = place_in_class(labels[scarce], keys[scarce]) < rare
    return kept
