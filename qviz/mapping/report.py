"""What a report needs of each class: its area on the ground, and its accuracy."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from rasterio import warp
from rasterio.crs import CRS

from qviz.data.labels import to_ids
from qviz.data.scenes import Scene, centres
from qviz.mapping.accuracy import Score

if TYPE_CHECKING:
    import pandas as pd

_HECTARE = 10_000
"""In square metres."""
_GEOCENTRIC = "EPSG:4978"
_TRUE_TO_SCALE = 0.01
"""A projection whose areas are all this close to the ground's, as UTM's are, is taken at its word."""
_COLUMN_GROUPS = 16
"""Where a pixel's area varies, it is measured at this many places along each row."""


class Tally:
    """Each class's pixels and hectares in a map that arrives in strips. `hectares` is empty if unknown."""

    def __init__(self, scene: Scene, classes: Any) -> None:
        self._scene, self._nominal = scene, None
        self.counts = dict.fromkeys(map(int, classes), 0)
        areas = _pixel_hectares(scene, *(centres(0, side, 7) for side in scene.shape))
        self.hectares = dict.fromkeys(self.counts, 0.0) if np.isfinite(areas).all() else {}
        if self.hectares and (crs := CRS.from_user_input(scene.crs)).is_projected:
            nominal = abs(scene.transform.determinant) * crs.linear_units_factor[1] ** 2 / _HECTARE
            self._nominal = nominal if np.allclose(areas, nominal, _TRUE_TO_SCALE, 0) else None

    def add(self, rows: slice, ids: np.ndarray) -> None:
        """Count the class ids of whole rows of the scene. For a reduced grid, the areas are estimates."""
        height, width = rows.stop - rows.start, self._scene.shape[1]
        groups = min(ids.shape[1], _COLUMN_GROUPS)
        areas: Any = self._nominal
        if self.hectares and areas is None:
            middles = centres(rows.start, rows.stop, len(ids)), centres(0, width, groups)
            areas = _pixel_hectares(self._scene, *middles)
            self.hectares = self.hectares if np.isfinite(areas).all() else {}
        starts = np.arange(groups) * ids.shape[1] // groups
        for value in self.counts:
            found = np.add.reduceat(ids == to_ids(value), starts, axis=1, dtype=np.int32)
            self.counts[value] += int(found.sum())
            if self.hectares:
                self.hectares[value] += float((found * areas).sum()) * height * width / ids.size


def _pixel_hectares(scene: Scene, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return the area on the WGS 84 ellipsoid of a pixel in each of these rows and columns, or NaN."""
    unknown = np.full((len(rows), len(columns)), np.nan)
    if not scene.crs or scene.transform is None:
        return unknown
    # The middles of a pixel's four sides, in space, where neither a pole nor the date line is special.
    down, across = np.meshgrid(rows, columns, indexing="ij")
    down = np.add.outer([0.5, 0.5, 0, 1], down).ravel()
    across = np.add.outer([0, 1, 0.5, 0.5], across).ravel()
    x, y, _ = np.reshape(scene.transform, (3, 3)) @ [across, down, np.ones(len(down))]
    try:
        points = np.transpose(warp.transform(scene.crs, _GEOCENTRIC, x, y, np.zeros(len(x))))
    except Exception:  # GDAL's errors, here for a place that is not on the Earth, have no public class.
        return unknown
    left, right, top, bottom = np.nan_to_num(points, posinf=np.nan).reshape(4, *unknown.shape, 3)
    return np.linalg.norm(np.cross(right - left, bottom - top), axis=2) / _HECTARE


def class_table(
    classes: Any,
    names: Mapping[int, str],
    counts: Mapping[int, int],
    hectares: Mapping[int, float],
    score: Score | None,
) -> "pd.DataFrame":
    """Return a row for each class, with whichever are known of its area, accuracy and confusion."""
    import pandas as pd

    values = list(map(int, classes))
    table = pd.DataFrame({"class": values}, index=values)
    for column, by_class in {"name": names, "pixels": counts, "hectares": hectares}.items():
        if by_class:
            table[column] = pd.Series(by_class)
    if score:
        table["user's accuracy"] = pd.Series(score.users, score.classes)
        table["producer's accuracy"] = pd.Series(score.producers, score.classes)
        confusion = pd.DataFrame(score.confusion, score.classes, score.classes)
        table = table.join(confusion.reindex(values, columns=values, fill_value=0).add_prefix("mapped as "))
    return table.reset_index(drop=True)
