"""Multi-band scenes and label rasters, from files or arrays, read by window."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from math import isqrt, prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qviz import limits
from qviz.data.rasters import Grid, Raster, Window
from qviz.runtime import checkpoint

_WINDOW_VALUES = 4_000_000
_FILL = np.float32(3e38)
"""GIS programs fill gaps with the largest float32, and do not always declare it as nodata."""
_COLOURS = ("red", "green", "blue")


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """Bands on one grid. Make one with `read_scene` or `Scene.from_array`.

    A pixel is valid if no band that is read has nodata, NaN or a value beyond ±3e38 there, and no
    alpha band or mask hides it. Bands are counted from 0.
    """

    grid: Grid
    band_names: tuple[str, ...]
    nodata: float | None
    sources: tuple[tuple[Raster | np.ndarray, int], ...]
    """For each band, the file or the rows × columns × bands array that holds it, and its index there."""

    @classmethod
    def from_array(
        cls,
        bands: ArrayLike,
        band_names: Sequence[str] | None = None,
        *,
        crs: Any = None,
        transform: Any = None,
        nodata: float | None = None,
    ) -> "Scene":
        """Wrap rows × columns × bands, or one band. NaN, masked values and `nodata` are invalid."""
        array = np.atleast_3d(np.asanyarray(bands))
        if np.ndim(bands) not in (2, 3) or array.dtype.kind not in "buif" or not array.size:
            raise ValueError(
                f"A scene is numbers in rows × columns × bands, not {array.dtype} {np.shape(bands)}."
            )
        count = array.shape[2]
        if not band_names and len(array) <= 16 and min(array.shape[1:]) >= 64:
            raise ValueError(
                f"The shape {array.shape} looks like bands × rows × columns, as rasterio reads. Put the "
                "bands last with np.moveaxis(array, 0, -1), or name them in Scene.from_array."
            )
        names = tuple(band_names or (f"band {band + 1}" for band in range(count)))
        if len(names) != count:
            raise ValueError(f"{len(names)} names were given for {count} bands. Bands are the last axis.")
        grid = Grid((array.shape[0], array.shape[1]), crs, transform)
        return cls(grid, names, nodata, tuple((array, band) for band in range(count)))._with_data()

    @property
    def shape(self) -> tuple[int, int]:
        return self.grid.shape

    @property
    def crs(self) -> Any:
        return self.grid.crs

    @property
    def transform(self) -> Any:
        return self.grid.transform

    @property
    def georeferencing(self) -> dict[str, Any]:
        """The keywords with which `rasterio.open` writes a file that lies where this scene does."""
        return {"crs": self.crs, "transform": self.transform} | self.grid.ties

    @property
    def rgb(self) -> tuple[int, ...]:
        """Three bands to show: those named red, green and blue, or else three across the spectrum."""
        names = [name.lower() for name in self.band_names]
        if set(_COLOURS) <= set(names):
            return tuple(map(names.index, _COLOURS))
        if len(names) > 12:
            return len(names) // 2, len(names) // 4, len(names) // 8
        return (2, 1, 0) if len(names) > 3 else (0, 1 % len(names), 2 % len(names))

    @cached_property
    def digest(self) -> str:
        """A hash of the grid and of some whole rows: the same after a rename or with overviews added."""
        rows = 32 if prod(self.shape) * len(self.sources) < _WINDOW_VALUES else 4
        values, _ = self.read(out_shape=(min(rows, self.shape[0]), self.shape[1]))
        place = repr((self.shape, self.transform and tuple(self.transform)))
        return hashlib.sha256(place.encode() + values.tobytes()).hexdigest()[:32]

    def __repr__(self) -> str:
        return f"<Scene of {self.shape[0]} rows, {self.shape[1]} columns and {len(self.sources)} bands>"

    def select(self, bands: Sequence[int]) -> "Scene":
        """Return the scene of these bands alone. Nothing is copied."""
        count = len(self.sources)
        if not len(bands) or not all(0 <= band < count for band in bands):
            raise ValueError(f"Choose at least one of the scene's {count} bands, and none beyond them.")
        names = tuple(self.band_names[band] for band in bands)
        return replace(self, band_names=names, sources=tuple(self.sources[band] for band in bands))

    def tiled(self) -> "Scene":
        """Return the scene ready for many small reads. See `Raster.tiled`."""
        files = {id(source): source for source, _ in self.sources}
        copies = {key: each.tiled() if isinstance(each, Raster) else each for key, each in files.items()}
        return replace(self, sources=tuple((copies[id(source)], band) for source, band in self.sources))

    def read(
        self,
        window: Window | None = None,
        out_shape: tuple[int, int] | None = None,
        bands: Sequence[int] | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the values (rows × columns × bands, 0 where invalid) and the validity mask.

        `out_shape` resamples to the nearest pixel, from a file's overviews if it has any. Values are
        float32 unless that would round them.
        """
        window, out_shape = _resolve(self.shape, window, out_shape)
        sources = self.sources if bands is None else self.select(bands).sources
        parts, valid = [], np.ones(out_shape, bool)
        for _, run in groupby(sources, key=lambda pair: id(pair[0])):
            holders, indices = zip(*run, strict=True)
            part, has_data = self._read_from(holders[0], list(indices), window, out_shape)
            parts.append(part)
            valid &= has_data
            if part.dtype.kind == "f":
                valid &= (np.abs(part) < _FILL).all(axis=2)
        values = np.empty((*out_shape, len(sources)), np.result_type(np.float32, *parts))
        np.concatenate(parts, axis=2, out=values)
        values[~valid] = 0
        return values, valid

    def _read_from(
        self, source: Raster | np.ndarray, bands: list[int], window: Window, out_shape: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(source, np.ndarray):
            part = resample(source[window], out_shape)[..., bands]
            gaps = np.ma.getmaskarray(part) | (self.nodata is not None and np.asarray(part) == self.nodata)
            return np.asarray(part), ~np.any(gaps, axis=2)
        if source.palette:
            (index,), valid = source.read(self.grid, [1], window, out_shape)
            palette = np.array(list(source.palette.values()), np.uint8)
            colours: np.ndarray = palette[index.clip(max=len(palette) - 1)]
            return colours[..., bands], valid & (colours[..., 3] > 0)
        planes, valid = source.read(self.grid, bands, window, out_shape)
        return np.moveaxis(planes, 0, 2), valid

    def windows(self) -> Iterator[Window]:
        """Yield strips that cover the scene, each small enough to read at once."""
        height, width = self.shape
        rows = max(1, _WINDOW_VALUES // (width * len(self.sources)))
        for top in range(0, height, rows):
            yield slice(top, min(top + rows, height)), slice(0, width)

    def pixels(self, rows: ArrayLike, columns: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return the values (pixels × bands) and validity at these positions, reading only round them."""
        rows, columns = np.asarray(rows, np.intp), np.asarray(columns, np.intp)
        values, valid = np.zeros((len(rows), len(self.sources)), np.float32), np.zeros(len(rows), bool)
        side = isqrt(_WINDOW_VALUES // len(self.sources))
        tiles = rows // side * self.shape[1] + columns // side
        for tile in np.unique(tiles):
            checkpoint()
            inside = np.flatnonzero(tiles == tile)
            down, across = rows[inside], columns[inside]
            part, has_data = self.read(np.s_[down.min() : down.max() + 1, across.min() : across.max() + 1])
            at = down - down.min(), across - across.min()
            values = values.astype(part.dtype, copy=False)
            values[inside], valid[inside] = part[at], has_data[at]
        return values, valid

    def _with_data(self) -> "Scene":
        if not any(self.read(window)[1].any() for window in self.windows()):
            raise ValueError(
                "The scene has no valid pixel: everywhere, some band is nodata, NaN or transparent. "
                "Check its nodata value, and leave out any empty band."
            )
        return self


def read_scene(paths: str | Path | Sequence[str | Path], *, untrusted: bool = False) -> Scene:
    """Open a raster, or several whose bands are stacked in order on the grid with the most pixels.

    Pixels stay in the files until they are read. An `untrusted` file must be a GeoTIFF, PNG or JPEG
    within `limits.UPLOAD_VALUES`, and no file beside it or named in it is opened.
    """
    rasters = [
        Raster.inspect(path, untrusted) for path in ([paths] if isinstance(paths, str | PathLike) else paths)
    ]
    if not rasters:
        raise ValueError("Give at least one raster file.")
    finest = max(rasters, key=lambda raster: (prod(raster.grid.shape), bool(raster.grid.crs)))
    names: list[str] = []
    sources: list[tuple[Raster, int]] = []
    for raster in rasters:
        bands = (
            dict(enumerate(_COLOURS))
            if raster.palette
            else dict(zip(raster.bands, raster.names, strict=True))
        )
        for band, name in bands.items():
            by_file = len(rasters) > 1 and len(bands) == 1
            names.append(Path(raster.path).stem if by_file else name or f"band {len(names) + 1}")
            sources.append((raster, band))
    if untrusted:
        values = prod(finest.grid.shape) * len(sources)
        limits.check(values, limits.UPLOAD_VALUES, "values (pixels × bands)", "Upload fewer bands.")
    return Scene(finest.grid, tuple(names), finest.nodata, tuple(sources))._with_data()


def as_scene(source: Any) -> Scene:
    """Return a `Scene` from one, from an array, or from what `read_scene` takes."""
    if isinstance(source, Scene):
        return source
    return Scene.from_array(source) if hasattr(source, "__array__") else read_scene(source)


def read_labels(
    labels: str | Path | Raster | ArrayLike,
    scene: Scene,
    window: Window | None = None,
    out_shape: tuple[int, int] | None = None,
) -> np.ndarray:
    """Return a label raster or array as integers on the scene's grid, with 0 for unlabelled and nodata.

    A file on another grid is reprojected to the nearest pixel.
    """
    window, out_shape = _resolve(scene.shape, window, out_shape)
    if isinstance(labels, str | Path | Raster):
        raster = labels if isinstance(labels, Raster) else Raster.inspect(labels, untrusted=False)
        if len(raster.bands) > 1:
            name, count = Path(raster.path).name, len(raster.bands)
            raise ValueError(f"{name} has {count} bands, but labels are one band of class numbers.")
        # Overviews are usually averaged, which makes up classes where two meet.
        (values,), valid = raster.read(scene.grid, raster.bands, window, out_shape, OVERVIEW_LEVEL="NONE")
    elif np.shape(labels) == scene.shape:
        part = resample(np.asanyarray(labels)[window], out_shape)
        values, valid = np.asarray(part), ~np.ma.getmaskarray(part)
    else:
        raise ValueError(f"The labels have shape {np.shape(labels)}, but the scene has {scene.shape}.")
    if values.dtype.kind in "buif":
        values = np.where(valid & np.isfinite(values), values, 0)
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int32)
        if np.array_equal(whole, values):
            return whole
    raise ValueError(
        "Labels must be whole numbers within ±2³¹, one for each class. Is this a band of the scene?"
    )


def shrink(shape: tuple[int, int], longest: int) -> tuple[int, int]:
    """Return `shape` scaled down, if need be, so that no side exceeds `longest`."""
    scale = min(1.0, longest / max(shape))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def centres(start: int, stop: int, count: int) -> np.ndarray:
    """Return the pixel under the centre of each of `count` equal cells from `start` to `stop`."""
    return start + (2 * np.arange(count) + 1) * (stop - start) // (2 * count)


def resample(array: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return the nearest pixels of `array` on a grid of `shape`, as GDAL picks them."""
    if array.shape[:2] == shape:
        return array
    return array[centres(0, array.shape[0], shape[0])[:, None], centres(0, array.shape[1], shape[1])]


def _resolve(
    shape: tuple[int, int], window: Window | None, out_shape: tuple[int, int] | None
) -> tuple[Window, tuple[int, int]]:
    rows, columns = (
        slice(*axis.indices(size)[:2]) for axis, size in zip(window or np.s_[:, :], shape, strict=True)
    )
    return (rows, columns), out_shape or (rows.stop - rows.start, columns.stop - columns.start)
