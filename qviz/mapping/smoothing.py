"""Smoothing a map within edges: each pixel's class probabilities become a weighted mean of its neighbours'.

A neighbour's weight falls with its difference in the scene's first three principal components, the *guide*.
The mean is taken along rows and then columns, twice, which also makes the weights fall with distance. It is
then multiplied by a small power of the pixel's own probabilities, so that a clear answer is hard to outvote.
This is classical work, and the same for every model.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from qviz.compiling import compiler
from qviz.data.scenes import Scene, centres
from qviz.runtime import run_blocks, serial_blas

RADIUS = 10
LARGEST_RADIUS = 30
PASSES = 2
EDGE = 2.5
"""The width of the weights, in typical steps between adjacent pixels. So noise is smoothed and edges stay."""
WIDEST_EDGE = 0.8
"""In the guide's standard deviations. Where every step is large, the steps are detail and not noise."""
OWN_SAY = 1 / 16
"""That power. Without it, fine detail is lost even on a scene whose classes the bands tell apart."""
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 48, 256
_FAR = 1e9
"""The guide where there is no data: so unlike any pixel that it weighs nothing."""
_LEAST = 1e-9
"""No probability is taken below this, since denormal numbers are many times slower."""
_CHUNK, _BLOCK = 512, 2**17

_compiled = compiler()
f32 = np.float32


@dataclass(frozen=True, eq=False)
class Smoothing:
    """How far to smooth, and what counts as an edge. That is fixed for a whole scene, so no seam shows."""

    radius: int
    mean: np.ndarray
    axes: np.ndarray
    """3 × bands: the guide is `axes @ (values − mean)`, in units of the weights' width."""

    @classmethod
    def of(cls, scene: Scene, radius: int) -> Self | None:
        """Learn the guide from a sample of the scene. Returns None for a radius of 0, or no neighbours."""
        if not radius:
            return None
        pixels, neighbours = _adjacent_pairs(scene)
        if not len(pixels):
            return None
        mean, spread = pixels.mean(axis=0), pixels.std(axis=0)
        spread[np.ptp(pixels, axis=0) == 0] = np.inf
        standard = (pixels - mean) / spread
        with serial_blas:
            variances, directions = np.linalg.eigh(standard.T @ standard / len(pixels))
            axes = np.pad(directions[:, -3:].T / spread, ((0, max(3 - len(mean), 0)), (0, 0)))
            step = np.median(np.linalg.norm((pixels - neighbours) @ axes.T, axis=1))
        deviation = np.sqrt(variances[-3:].sum()) or 1.0
        width = np.clip(EDGE * step, 1e-3 * deviation, WIDEST_EDGE * deviation)
        return cls(radius, mean, np.ascontiguousarray(axes / width))

    @property
    def reach(self) -> int:
        """The furthest that a pixel's class can be felt, in rows or columns."""
        return PASSES * self.radius

    def apply(self, probabilities: np.ndarray, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """Return smoothed classes × rows × columns. `values` and `valid` are as from `Scene.read`."""
        margin, (height, width) = self.radius, valid.shape
        # With a margin of empty pixels, a neighbour is always a fixed step away in the flattened picture.
        shape, inside = (height + 2 * margin, width + margin), np.s_[:, margin:-margin, :width]
        guide, planes = np.full((3, *shape), _FAR, f32), np.zeros((len(probabilities), *shape), f32)
        _fill_guide(values, valid, self.mean, self.axes, guide, margin)
        np.maximum(probabilities, _LEAST, out=planes[inside])
        own = planes[inside] ** OWN_SAY
        guide, planes = guide.reshape(3, -1), planes.reshape(len(planes), -1)
        spare, first, end = np.zeros_like(planes), margin * shape[1], (margin + height) * shape[1]
        for stride in (1, shape[1]) * PASSES:
            average = partial(_average, planes, guide, spare, stride, margin, end)
            run_blocks(average, range(first, end, _BLOCK), "Smoothing")
            planes, spare = spare, planes
        own *= planes.reshape(-1, *shape)[inside]
        return np.divide(own, sum(own), out=own)


def _adjacent_pairs(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """Return the values of valid pixels from all over the scene, and of their neighbours to the right."""
    height, width = scene.shape
    columns = centres(0, width - 1, min(width - 1, _SAMPLE_COLUMNS))
    pairs = []
    for row in centres(0, height, min(height, _SAMPLE_ROWS)):
        (values,), (valid,) = scene.read(np.s_[row : row + 1, :])
        both = columns[valid[columns] & valid[columns + 1]]
        pairs.append(values[[both, both + 1]])
    return tuple(np.hstack(pairs, dtype=float))


@_compiled
def _fill_guide(
    values: np.ndarray, valid: np.ndarray, mean: np.ndarray, axes: np.ndarray, guide: np.ndarray, top: int
) -> None:
    # BLAS would round a pixel's sum differently from one window to another.
    for row, column in np.ndindex(valid.shape):
        if valid[row, column]:
            a = b = c = 0.0
            for band in range(len(mean)):
                value = values[row, column, band] - mean[band]
                a += axes[0, band] * value
                b += axes[1, band] * value
                c += axes[2, band] * value
            for axis, position in enumerate((a, b, c)):
                guide[axis, top + row, column] = min(max(position, -_FAR / 2), _FAR / 2)


@_compiled
def _add_weighted(total: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] += weights[i] * values[i]


@_compiled
def _weigh(guide: np.ndarray, here: int, there: int, weights: np.ndarray, total: np.ndarray) -> None:
    """Set the weights to (1 − d²/16)⁸, which is nearly exp(−d²/2) and vectorises, and add them to `total`."""
    a, b, c = guide[0, here:], guide[1, here:], guide[2, here:]
    p, q, r = guide[0, there:], guide[1, there:], guide[2, there:]
    for i in range(len(total)):
        weight = f32(1) - ((a[i] - p[i]) ** 2 + (b[i] - q[i]) ** 2 + (c[i] - r[i]) ** 2) * f32(1 / 16)
        weight = weight if weight > f32(0.01) else f32(0)
        for _ in range(3):
            weight *= weight
        weights[i] = weight
        total[i] += weight


@_compiled
def _average(
    planes: np.ndarray, guide: np.ndarray, out: np.ndarray, stride: int, radius: int, end: int, first: int
) -> None:
    """Fill the block of `out` that starts at `first` with weighted means over multiples of `stride`."""
    weights = np.empty(_CHUNK, f32)
    for start in range(first, min(first + _BLOCK, end), _CHUNK):
        count = min(_CHUNK, end - start)
        total, sums = np.zeros(count, f32), np.zeros((len(planes), count), f32)
        for there in range(start - radius * stride, start + radius * stride + 1, stride):
            _weigh(guide, start, there, weights, total)
            for c in range(len(planes)):
                _add_weighted(sums[c], weights, planes[c, there:])
        for c in range(len(planes)):
            means, summed = out[c, start:], sums[c]
            for i in range(count):
                means[i] = summed[i] / total[i]
