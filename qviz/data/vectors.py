"""Polygons and points as labels on a scene's grid, and labels as polygons.

The features are drawn once, strip by strip, and kept as runs of pixels. A window is read from those runs, so
it cannot differ from the whole.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from qviz import limits
from qviz.data import kinds
from qviz.data.classes import AmbiguousLabels, numbered, to_ids, to_values
from qviz.data.rasters import Grid, Window
from qviz.data.scenes import Scene, centres, strips
from qviz.data.vector_files import ASSUMED_CRS, COMPANIONS, Layer, read_layers
from qviz.outputs import check_output, drafting
from qviz.runtime import track

MAIN_SUFFIXES = (".gpkg", ".geojson", ".json", ".zip", ".shp", ".shx", ".dbf")
SUFFIXES = (*MAIN_SUFFIXES, ".prj", ".cpg")
"""For a browser's file chooser."""
_CLASS, _CLASS_NAME = "class", "class_name"


@dataclass(frozen=True, eq=False)
class Features:
    """A layer's features on a grid, numbered from 1. Number 0 is no feature."""

    files: tuple[str, ...]
    width: int
    starts: np.ndarray
    """The first pixel of each run, counted row by row."""
    numbers: np.ndarray
    """The feature of each run. Features of one class that share pixels have one number."""
    ids: np.ndarray
    """The id of each feature's class."""
    names: dict[int, str]
    note: str

    def read(self, window: Window, out_shape: tuple[int, int]) -> np.ndarray:
        """Return the number of each pixel's feature."""
        rows, columns = (centres(axis.start, axis.stop, n) for axis, n in zip(window, out_shape, strict=True))
        return self.numbers[self.starts.searchsorted(rows[:, None] * self.width + columns, "right") - 1]


def open_features(
    paths: Sequence[Path], grid: Grid, field: str | None, known: Mapping[int, str | None], untrusted: bool
) -> Features:
    """Draw the features in `paths` on `grid`. A text class gets the value that `known` has for its name."""
    name = paths[0].name
    layer, column = _class_column(read_layers(paths, untrusted), field, name)
    values, names = _classes(layer.table, column, known)
    shapes = _in_pixels(layer, grid, name)
    usable = values.notna().to_numpy() & np.isfinite(shapely.bounds(layer.shapes)).all(axis=1)
    inside = usable & shapely.intersects(shapes, shapely.box(0, 0, grid.shape[1], grid.shape[0]))
    # Sorted by class, so that the first and the last feature on a pixel differ in class if any two do.
    values = values[inside].sort_values(kind="stable")
    ids = np.append(0, to_ids(values.to_numpy(np.int32))).astype(np.int32)
    starts, first, last = _runs(shapes[values.index], grid.shape)
    clash = ids[first] != ids[last]
    note = (
        f"Features: {len(shapes):,}, with classes from {column!r}. "
        f"Outside the scene: {(usable & ~inside).sum():,}. "
        f"Overlapping another class: {len(np.union1d(first[clash], last[clash])):,}."
    )
    if not usable.all():
        note += f" Without a class or a shape: {(~usable).sum():,}."
    if hidden := len(values) - np.count_nonzero(np.union1d(first, last)):
        note += f" Hidden, or too small to cover a pixel's centre: {hidden:,}."
    if clash.any():
        note += " Pixels that two classes share are unlabelled."
    if not (layer.crs and grid.crs):
        note += " The coordinates are taken as the scene's own, since one of the two has no CRS."
    if not last[~clash].any():
        raise ValueError(f"{name} labels no pixel of the scene. Check that both have the right CRS. {note}")
    numbers = np.where(clash, 0, _merged(first[~clash], last[~clash], len(ids))[last]).astype(np.int32)
    # A shapefile's companions are inputs too.
    files = [path.resolve().with_suffix(suffix) for path in paths for suffix in (path.suffix, *COMPANIONS)]
    present = tuple(dict.fromkeys(str(file) for file in files if file.exists()))
    return Features(present, grid.shape[1], starts, numbers, ids, names, note)


def _class_column(layers: list[Layer], field: str | None, name: str) -> tuple[Layer, str]:
    """Return the layer and the column that `field` names, as "column" or as "layer/column"."""
    columns = {
        f"{layer.name}/{column}" if len(layers) > 1 else column: (layer, column)
        for layer in layers
        for column in layer.table.dropna(axis=1, how="all")
    }
    if not columns:
        raise ValueError(f"The features of {name} have no attributes. Add a column with each one's class.")
    wanted = (field or _CLASS).casefold()
    found = [key for key, (_, column) in columns.items() if wanted in (key.casefold(), column.casefold())]
    if not field and not found:
        found = [key for key, (_, column) in columns.items() if column.lower() not in ("id", "fid")]
    if len(found) == 1 or field in columns:
        return columns[field if field in columns else found[0]]
    cause = f"Which column of {name} is the class?"
    if field and not found:
        cause = f"{name} has no column {field!r}."
    message = f"{cause} Set field to one of: {', '.join(list(columns)[:30])}."
    raise AmbiguousLabels(message, "field", list(columns))


def _classes(
    table: pd.DataFrame, column: str, known: Mapping[int, str | None]
) -> tuple[pd.Series, dict[int, str]]:
    """Return each feature's class value, and the values' names. Whole numbers are their own values."""
    labels = kinds.as_labels(table[column])
    distinct = sorted(labels.dropna().unique())
    limits.check(
        len(distinct), limits.CLASSES, f"classes in {column!r}", "Set field to the column of classes."
    )
    if labels.dropna().str.fullmatch(r"-?[0-9]{1,9}").all():
        values = labels.astype(float)
        named = kinds.as_labels(table.get(_CLASS_NAME, labels[:0])).dropna().groupby(values).unique()
        return values, {int(value): names[0] for value, names in named.items() if len(names) == 1}
    # Names that differ only in case are one class, which is called by the first of them.
    spellings = {label.casefold(): label for label in reversed(distinct)}
    known_names = {name.casefold(): value for value, name in known.items() if name}
    numbers = numbered(map(str.casefold, distinct), known_names, known)
    return labels.str.casefold().map(numbers).astype(float), {numbers[key]: spellings[key] for key in numbers}


def _in_pixels(layer: Layer, grid: Grid, name: str) -> np.ndarray:
    """Return a layer's shapes in columns and rows, with None for those far from the scene."""
    from rasterio.warp import transform_bounds

    if grid.transform is None:
        if grid.ties or layer.crs not in (None, ASSUMED_CRS):
            raise ValueError(f"{name} needs a scene with a CRS and a transform. Georeference or warp it.")
        return layer.shapes
    shapes = layer.shapes
    if layer.crs and grid.crs:
        around = _moved(shapely.box(0, 0, *grid.shape[::-1]).buffer(min(grid.shape) / 50), grid.transform)
        try:
            # The scene's CRS may be undefined far away.
            west, south, east, north = transform_bounds(grid.crs, layer.crs, *shapely.bounds(around))
            left, bottom, right, top = shapely.bounds(shapes).T
            far = (bottom > north) | (top < south) | ((west < east) & ((left > east) | (right < west)))
            shapes = _converted(np.where(far, np.array(None), shapes), layer.crs, grid.crs)
        except Exception as error:  # rasterio has no public class for GDAL's errors.
            raise ValueError(f"{name} cannot be converted to the scene's CRS. Check both.") from error
    return _moved(shapes, ~grid.transform)


def _converted(shapes: np.ndarray, source: Any, target: Any) -> np.ndarray:
    from rasterio.warp import transform

    return shapely.transform(shapes, lambda points: np.transpose(transform(source, target, *points.T)))


def _moved(shapes: np.ndarray, affine: Any) -> np.ndarray:
    matrix = np.reshape(affine, (3, 3))
    return shapely.transform(shapes, lambda points: points @ matrix[:2, :2].T + matrix[:2, 2])


def _runs(shapes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return where each run of pixels starts, and the numbers of the first and the last shape on it."""
    from rasterio import Affine
    from rasterio.features import rasterize

    runs, (_, top, _, bottom) = [], shapely.bounds(shapes).T
    for rows, _ in track(list(strips(shape, 4_000_000)), "Drawing features"):
        near = np.flatnonzero((bottom >= rows.start) & (top <= rows.stop))
        pairs = [(shapes[index].__geo_interface__, index + 1) for index in near]
        size, shift = (rows.stop - rows.start, shape[1]), Affine.translation(0, rows.start)
        first, last = (
            rasterize(order, size, transform=shift, dtype="int32").ravel() if pairs else np.zeros(1, int)
            for order in (pairs[::-1], pairs)
        )
        starts = np.flatnonzero(np.append(True, (first[1:] != first[:-1]) | (last[1:] != last[:-1])))
        runs.append([starts + rows.start * shape[1], first[starts], last[starts]])
    return np.hstack(runs)


def _merged(first: np.ndarray, last: np.ndarray, features: int) -> np.ndarray:
    """Return for each feature the lowest number among those that it is linked to by shared pixels."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(first)), (first, last)), (features, features))
    groups = csgraph.connected_components(links, directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups]


def write_polygons(
    path: str | Path, scene: Scene, blocks: Iterable[tuple[Window, np.ndarray]], names: Mapping[int, str]
) -> None:
    """Write a polygon for each patch of one class, from windows of class ids, as GeoPackage or GeoJSON.

    The columns "class" and "class_name" hold its value and its name, which `Labels.open` reads back.
    """
    import pyogrio
    from rasterio import Affine, features
    from rasterio.crs import CRS

    path = check_output(path, (".gpkg", ".geojson"), scene.files)
    pieces: dict[int, list[Any]] = {}
    for (rows, columns), ids in blocks:
        shift = Affine.translation(columns.start or 0, rows.start or 0)
        for outline, class_id in features.shapes(ids.astype(np.int32), ids != 0, transform=shift):
            pieces.setdefault(to_values(int(class_id)), []).append(shapely.geometry.shape(outline))
    if not pieces:
        raise ValueError("There are no labels to write. Paint some first.")
    # A patch that two windows share is one polygon, and so one group when it is read back.
    patches = {value: shapely.get_parts(shapely.union_all(pieces[value])) for value in sorted(pieces)}
    values = np.repeat(list(patches), [len(parts) for parts in patches.values()]).astype(np.int32)
    shapes = _moved(np.concatenate(list(patches.values())), scene.transform or Affine.identity())
    crs = scene.crs and CRS.from_user_input(scene.crs).to_wkt()
    if crs and path.suffix.lower() == ".geojson":
        shapes, crs = _converted(shapes, crs, "EPSG:4326"), "EPSG:4326"
    fields = [values, np.array([names.get(value) for value in values.tolist()], object)]
    with drafting(path) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        wkb = shapely.to_wkb(shapes)
        pyogrio.raw.write(str(draft), wkb, fields, [_CLASS, _CLASS_NAME], geometry_type="Polygon", crs=crs)
