"""Labelled pixels as lists of positions, so that a scene of any size needs no label raster in memory."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from qviz import limits
from qviz.data.scenes import Scene, centres, read_labels
from qviz.runtime import track

TRAINING_PIXELS = 20_000
HELD_POSITIONS = 500_000
"""A label raster with more labelled pixels than this is sampled as it is read."""
RARE = 50
"""A training sample keeps this many pixels of each class, or all that it has."""
_NOT_LABELS = "Is this a band of the scene, and not its labels?"
_READ_VALUES = 2**23


@dataclass(frozen=True, eq=False)
class Pixels:
    """Positions in a scene and their classes, which are whole numbers other than 0."""

    rows: np.ndarray
    columns: np.ndarray
    labels: np.ndarray
    strokes: np.ndarray | None = None
    """The stroke that painted each pixel. Without it, each connected patch of a class counts as one."""
    values: Any = None
    """Pixels × bands, once `read` has fetched them."""

    @classmethod
    def from_grid(cls, labels: np.ndarray, shape: tuple[int, int] | None = None) -> Self:
        """Take the pixels other than 0 from an array that covers a scene of `shape`, at any resolution."""
        height, width = shape or labels.shape
        down, across = np.nonzero(labels)
        rows, columns = centres(0, height, labels.shape[0]), centres(0, width, labels.shape[1])
        return cls(rows[down], columns[across], labels[down, across])

    @classmethod
    def from_raster(cls, labels: str | Path | ArrayLike, scene: Scene, seed: int = 0) -> Self:
        """Take the labelled, valid pixels of a file or array, window by window."""
        rng = np.random.default_rng(seed)
        table, keys = np.empty((3, 0), np.int64), np.empty(0)
        for window in track(list(scene.windows()), "Reading labels"):
            block = read_labels(labels, scene, window)
            if block.any():
                down, across = np.nonzero((block != 0) & scene.read(window)[1])
                table = np.hstack([table, [down + window[0].start, across, block[down, across]]])
                keys = np.concatenate([keys, rng.random(len(down))])
                limits.check(len(np.unique(table[2])), limits.CLASSES, "classes", _NOT_LABELS)
                kept = _lowest(keys, table[2], HELD_POSITIONS, RARE)
                table, keys = table[:, kept], keys[kept]
        return cls(*table)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        return replace(self, **{name: part[which] for name, part in vars(self).items() if part is not None})

    @property
    def positions(self) -> np.ndarray:
        return np.column_stack([self.rows, self.columns])

    def read(self, scene: Scene, most: int = TRAINING_PIXELS, seed: int = 0, rare: int = RARE) -> Self:
        """Return a random `most` of the valid pixels, and at least `rare` of each class, with values."""
        # In raster order, the same pixels give the same model whether they came from strokes or a file.
        order = np.argsort(self.rows * 2.0**26 + self.columns, kind="stable")
        keys = np.random.default_rng(seed).random(len(self))
        chosen = self[order[_lowest(keys, self.labels[order], most, rare)]]
        values, valid = scene.pixels(chosen.rows, chosen.columns)
        if len(chosen) < len(self) and not valid.all():
            # Pixels without data would crowd out the others, and perhaps a whole class.
            return self._valid(scene).read(scene, most, seed, rare)
        return replace(chosen[valid], values=values[valid])

    def _valid(self, scene: Scene) -> Self:
        step = max(_READ_VALUES // len(scene.band_names), 1)
        parts = (self[start : start + step] for start in range(0, len(self), step))
        return self[np.concatenate([scene.pixels(part.rows, part.columns)[1] for part in parts])]

    def away_from(self, others: "Pixels", buffer: int) -> Self:
        """Return the pixels more than `buffer` rows or columns from all of `others`."""
        from scipy.spatial import KDTree

        if buffer < 0:
            raise ValueError(f"The buffer must be 0 or more pixels, not {buffer}.")
        tree = KDTree(others.positions, balanced_tree=False)
        return self[np.isinf(tree.query(self.positions, p=np.inf, distance_upper_bound=buffer + 0.5)[0])]

    def patches(self) -> np.ndarray:
        """Return `strokes`, or else a number for each connected patch of one class."""
        from scipy.sparse import coo_array, csgraph
        from scipy.spatial import KDTree

        if self.strokes is not None:
            return self.strokes
        pairs = KDTree(self.positions).query_pairs(1, p=np.inf, output_type="ndarray")
        pairs = pairs[self.labels[pairs[:, 0]] == self.labels[pairs[:, 1]]]
        graph = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(len(self), len(self)))
        return csgraph.connected_components(graph, directed=False)[1]


def _lowest(keys: np.ndarray, labels: np.ndarray, most: int, rare: int) -> np.ndarray:
    """Return a mask of the `most` lowest keys, and of the `rare` lowest in each class."""
    if len(keys) <= most:
        return np.ones(len(keys), bool)
    kept = keys < np.partition(keys, most)[most]
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        if kept[members].sum() < rare:
            kept[members[np.argsort(keys[members])[:rare]]] = True
    return kept
