"""The pixels that labels cover.

They are kept as runs along rows, so the cost follows a stroke's outline and not its area or the scene's. A
position is the one number row × width + column.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

if TYPE_CHECKING:
    from qviz.mapping.strokes import Stroke


@dataclass(frozen=True, eq=False)
class Coverage:
    """Labelled pixels as sorted, disjoint runs within rows, each with its stroke's index and its class."""

    shape: tuple[int, int]
    starts: np.ndarray
    ends: np.ndarray
    strokes: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, strokes: Sequence["Stroke"], shape: tuple[int, int]) -> Self:
        """Lay the strokes down in order. Each covers or erases what the earlier ones painted."""
        runs = [_merge(*stroke.runs(shape)) for stroke in strokes]
        edges = np.unique(np.concatenate([[0, shape[0] * shape[1]], *(end for pair in runs for end in pair)]))
        # Between two neighbouring edges, the same stroke shows throughout. An owner of -1 is no stroke.
        owners = np.full(len(edges) - 1, -1)
        for index, (stroke, starts_and_ends) in enumerate(zip(strokes, runs, strict=True)):
            _, covered = expand_ranges(*np.searchsorted(edges, starts_and_ends))
            owners[covered] = index if stroke.label else -1
        shown = owners >= 0
        labels = np.array([stroke.label for stroke in strokes], np.int32)
        return cls(shape, edges[:-1][shown], edges[1:][shown], owners[shown], labels[owners[shown]])

    @classmethod
    def of_positions(cls, positions: np.ndarray, shape: tuple[int, int]) -> Self:
        """Cover sorted positions, for `near`, to which their classes and strokes do not matter."""
        ones = np.ones(len(positions), np.int8)
        return cls(shape, positions, positions + 1, strokes=ones, labels=ones)

    def counts(self) -> dict[int, int]:
        """Return the number of pixels in each class that has any."""
        lengths = self.ends - self.starts
        return {int(label): int(lengths[self.labels == label].sum()) for label in np.unique(self.labels)}

    def sample(self, most: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return the rows, columns, classes and stroke indices of up to `most` pixels of each class."""
        random = np.random.default_rng(seed)
        chosen = [np.zeros((2, 0), np.int64)]
        for label, count in self.counts().items():
            runs = np.flatnonzero(self.labels == label)
            passed = np.cumsum((self.ends - self.starts)[runs])
            picks = np.sort(random.choice(count, min(count, most), replace=False))
            at = np.searchsorted(passed, picks, "right")
            chosen.append(np.stack([self.ends[runs[at]] - passed[at] + picks, runs[at]]))
        flat, runs = np.hstack(chosen)
        return flat // self.shape[1], flat % self.shape[1], self.labels[runs], self.strokes[runs]

    def raster(self, rows: slice = slice(None)) -> np.ndarray:
        """Return the classes of a strip of whole rows, with 0 for unlabelled."""
        top, bottom, _ = rows.indices(self.shape[0])
        width = self.shape[1]
        inside = slice(*np.searchsorted(self.starts, [top * width, bottom * width]))
        run, flat = expand_ranges(self.starts[inside], self.ends[inside])
        strip = np.zeros((bottom - top, width), np.int32)
        strip.flat[flat - top * width] = self.labels[inside][run]
        return strip

    def near(self, rows: np.ndarray, columns: np.ndarray, distance: int) -> np.ndarray:
        """Return which of these pixels are within `distance` rows and columns of a labelled one."""
        width, near = self.shape[1], np.zeros(len(rows), bool)
        left, right = np.maximum(columns - distance, 0), np.minimum(columns + distance + 1, width)
        for offset in range(-distance, distance + 1):
            line = (rows + offset) * width
            begun = np.searchsorted(self.starts, line + right)
            near |= begun > np.searchsorted(self.ends, line + left, "right")
        return near


def expand_ranges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return two arrays: for every integer of every range, that range's index, and the integer itself."""
    lengths = ends - starts
    which = np.repeat(np.arange(len(lengths)), lengths)
    return which, np.arange(len(which)) + (ends - lengths.cumsum())[which]


def _merge(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join overlapping runs. Those that only meet stay apart, so no run passes the end of a row."""
    starts, ends = np.sort(starts), np.sort(ends)
    breaks = starts[1:] >= ends[:-1]
    return np.r_[starts[:1], starts[1:][breaks]], np.r_[ends[:-1][breaks], ends[-1:]]
