"""Fill: the values that programs write where they have no data, without always declaring them as nodata."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from qviz.data.rasters import COLOURS, Raster, Window

if TYPE_CHECKING:
    from qviz.data.scenes import Scene

IN_ANY_BAND = (-9999, -99999, -32768, -(2**31))
IN_EVERY_BAND = (0, -999, 65535)
"""One band can measure these, so they are fill only where all bands agree."""
_LARGEST = np.float32(3e38)
_BANDS_AT_ONCE = 8


def is_number(values: np.ndarray) -> np.ndarray:
    """Return where values are neither NaN nor next to the largest float32, which GIS programs fill with."""
    return np.abs(values) < _LARGEST if values.dtype.kind == "f" else np.ones(values.shape, bool)


@dataclass(frozen=True, eq=False)
class Fill:
    """Where, in one scene, a pixel whose bands all hold one of `IN_EVERY_BAND` is fill."""

    region: np.ndarray
    """A coarse mask over the scene."""

    @classmethod
    def of(cls, scene: "Scene") -> "Fill":
        """Return the whole scene, unless it is a picture or a single band, where black is a colour.

        There, fill is only the collar round a georeferenced scene that declares no nodata.
        """
        from scipy import ndimage

        from qviz.data.scenes import resolve, shrink

        deep = any(isinstance(source, Raster) and source.dtype != "uint8" for source, _ in scene.sources)
        count = len(scene.sources)
        if count > 3 or (count > 1 and deep and scene.band_names != COLOURS):
            return cls(np.ones((1, 1), bool))
        edges = np.s_[:1, :], np.s_[-1:, :], np.s_[:, :1], np.s_[:, -1:]
        may_have_collar = scene.grid.placed and scene.nodata is None
        # The edges are quick to read, and the whole scene is not.
        if not (may_have_collar and any(_blank(scene, *resolve(scene.shape, e, None)).any() for e in edges)):
            return cls(np.zeros((1, 1), bool))
        blank = _blank(scene, *resolve(scene.shape, None, shrink(scene.shape, 1024)))
        collar = ndimage.binary_propagation(np.zeros_like(blank), mask=blank, border_value=1)
        # The collar's last pixels may lie in the next cell.
        return cls(ndimage.binary_dilation(collar, np.ones((3, 3)), border_value=blank.shape != scene.shape))

    def covers(
        self, scene: "Scene", parts: list[np.ndarray], window: Window, out_shape: tuple[int, int]
    ) -> np.ndarray:
        """Return the fill in a window, given the `parts` (bands × rows × columns) that were read there."""
        from qviz.data.scenes import centres

        fill = np.zeros(out_shape, bool)
        for part in parts:
            if part.dtype.kind in "if" and part.size and not part.min() > max(IN_ANY_BAND):
                fill |= _among(part, IN_ANY_BAND).any(axis=0)
        first = parts[0][0]
        if not (self.region.any() and (blank := _among(first, IN_EVERY_BAND)).any()):
            return fill
        for part in parts:
            blank &= (part == first).all(axis=0)
        # The bands that were not read must agree too.
        if blank.any() and sum(map(len, parts)) != len(scene.all_sources):
            blank &= _blank(scene, window, out_shape)
        rows, columns = (
            centres(axis.start, axis.stop, count) * cells // size
            for axis, count, cells, size in zip(
                window, out_shape, self.region.shape, scene.shape, strict=True
            )
        )
        return fill | (blank & self.region[rows][:, columns])


def _among(values: np.ndarray, marks: tuple[int, ...]) -> np.ndarray:
    # NumPy's default for integers, a lookup table, is five times slower for so few marks.
    return np.isin(values, np.array(marks, np.int32), kind="sort")


def _blank(scene: "Scene", window: Window, out_shape: tuple[int, int]) -> np.ndarray:
    """Return where every band, selected or not, holds one of `IN_EVERY_BAND`."""
    blank = np.ones(out_shape, bool)
    for start in range(0, len(scene.all_sources), _BANDS_AT_ONCE):
        parts, _ = scene.stored(scene.all_sources[start : start + _BANDS_AT_ONCE], window, out_shape)
        for part in parts:
            blank &= _among(part, IN_EVERY_BAND).all(axis=0)
    return blank
