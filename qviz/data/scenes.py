"""Multi-band scenes, from files or arrays, read by window."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from math import isqrt, prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qviz import limits
from qviz.data.fill import Fill, is_number
from qviz.data.rasters import COLOURS, Grid, Raster, Window, open_rasters
from qviz.runtime import checkpoint

_WINDOW_VALUES = 4_000_000

Source = tuple[Raster | np.ndarray, int]
"""The file or the rows × columns × bands array that holds a band, and the band's index there."""


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """Bands on one grid. Make one with `read_scene` or `Scene.from_array`.

    A pixel is valid if no band that is read has nodata or NaN there, no alpha band or mask hides it, and
    it is not fill, such as −9999. Bands are counted from 0.

    Attributes
    ----------
    grid : Grid
        The `shape`, `crs` and `transform`, which the scene offers under those names too.
    band_names : tuple of str
        A name for each band.
    nodata : float or None
        The value that the scene declares as missing.
    sources, all_sources : tuple
        Where each band is read from, after and before any `select`.
    fill : Fill or None
        Where a pixel that is 0 in every band has no data.
    scaled : bool
        Whether `read` applies each band's scale and offset, as it does after `read_scene`.

    Examples
    --------
    >>> from qviz.data import Scene
    >>> values, valid = Scene.from_array([[1, 2], [3, -1]], nodata=-1).read()
    >>> values.shape, int(valid.sum())
    ((2, 2, 1), 3)
    """

    grid: Grid
    band_names: tuple[str, ...]
    nodata: float | None
    sources: tuple[Source, ...]
    all_sources: tuple[Source, ...]
    fill: Fill | None = None
    scaled: bool = False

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
        names = () if band_names is None else tuple(map(str, band_names))
        if not names and len(array) <= 16 and min(array.shape[1:]) >= 64:
            raise ValueError(
                f"The shape {array.shape} looks like bands × rows × columns, as rasterio reads. Put the "
                "bands last with np.moveaxis(array, 0, -1), or name them in Scene.from_array."
            )
        names = names or tuple(f"band {band + 1}" for band in range(count))
        if len(names) != count:
            raise ValueError(f"{len(names)} names were given for {count} bands. Bands are the last axis.")
        grid = Grid((array.shape[0], array.shape[1]), crs, transform)
        sources = tuple((array, band) for band in range(count))
        return cls(grid, names, nodata, sources, sources)._with_data()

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
        if set(COLOURS) <= set(names):
            return tuple(map(names.index, COLOURS))
        if len(names) > 12:
            return len(names) // 2, len(names) // 4, len(names) // 8
        return (2, 1, 0) if len(names) > 3 else (0, 1 % len(names), 2 % len(names))

    @property
    def files(self) -> tuple[str, ...]:
        """Every file that the scene came from, with sidecars, a VRT's sources and bands not selected."""
        rasters = (source for source, _ in self.all_sources if isinstance(source, Raster))
        return tuple(dict.fromkeys(path for raster in rasters for path in raster.files))

    @cached_property
    def digest(self) -> str:
        """A hash of the place and of every pixel: the same after a rename or with overviews added."""
        from rasterio.crs import CRS

        code = self.crs and CRS.from_user_input(self.crs).to_epsg()
        whole = hashlib.sha256(repr((self.shape, self.transform and tuple(self.transform), code)).encode())
        # A hash for each band makes the result independent of the strips, and of which file holds what.
        bands = [hashlib.sha256() for _ in self.sources]
        for window in strips(self.shape, 8 * _WINDOW_VALUES // len(bands)):
            checkpoint()
            parts, valid = self.stored(self.sources, *resolve(self.shape, window, None))
            whole.update(np.packbits(valid, axis=1).tobytes())
            for band, plane in zip(bands, (plane for part in parts for plane in part), strict=True):
                band.update(np.ascontiguousarray(plane).data)
        whole.update(b"".join(band.digest() for band in bands))
        return whole.hexdigest()[:32]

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
        files = {id(source): source for source, _ in self.all_sources}
        copies = {key: each.tiled() if isinstance(each, Raster) else each for key, each in files.items()}

        def copied(sources: tuple[Source, ...]) -> tuple[Source, ...]:
            return tuple((copies[id(source)], band) for source, band in sources)

        return replace(self, sources=copied(self.sources), all_sources=copied(self.all_sources))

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
        window, out_shape = resolve(self.shape, window, out_shape)
        sources = self.sources if bands is None else self.select(bands).sources
        parts, valid = self.stored(sources, window, out_shape)
        for part in parts:
            valid &= is_number(part).all(axis=0)
        if self.fill:
            valid &= ~self.fill.covers(self, parts, window, out_shape)
        values = np.empty((*out_shape, len(sources)), np.result_type(np.float32, *parts))
        np.concatenate([np.moveaxis(part, 0, 2) for part in parts], axis=2, out=values)
        for plane, (source, band) in zip(np.moveaxis(values, 2, 0), sources, strict=True):
            if self.scaled and isinstance(source, Raster) and source.scales.get(band, (1, 0)) != (1, 0):
                scale, offset = source.scales[band]
                plane[:] = plane.astype(float) * scale + offset
        values[~valid] = 0
        return values, valid

    def stored(
        self, sources: Sequence[Source], window: Window, out_shape: tuple[int, int]
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Return bands × rows × columns from each file or array, and where none of them declares a gap."""
        parts, valid = [], np.ones(out_shape, bool)
        for _, run in groupby(sources, key=lambda pair: id(pair[0])):
            holders, indices = zip(*run, strict=True)
            part, has_data = self._read_from(holders[0], list(indices), window, out_shape)
            parts.append(part)
            valid &= has_data
        return parts, valid

    def _read_from(
        self, source: Raster | np.ndarray, bands: list[int], window: Window, out_shape: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(source, np.ndarray):
            part = np.moveaxis(resample(source[window], out_shape), 2, 0)[bands]
            gaps = np.ma.getmaskarray(part) | (self.nodata is not None and np.asarray(part) == self.nodata)
            return np.asarray(part), ~np.any(gaps, axis=0)
        if source.palette:
            (index,), valid = source.read(self.grid, [1], window, out_shape)
            palette = np.array(list(source.palette.values()), np.uint8)
            colours: np.ndarray = palette.T[:, index.clip(max=len(palette) - 1)]
            return colours[bands], valid & (colours[3] > 0)
        return source.read(self.grid, bands, window, out_shape)

    def windows(self) -> Iterator[Window]:
        """Yield strips that cover the scene, each small enough to read at once."""
        return strips(self.shape, _WINDOW_VALUES // len(self.sources))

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
        scene = replace(self, fill=Fill.of(self))
        if not any(scene.read(window)[1].any() for window in scene.windows()):
            raise ValueError(
                "The scene has no valid pixel: everywhere, some band is nodata, fill, NaN or transparent. "
                "Check its nodata value, and leave out any empty band."
            )
        return scene


def read_scene(paths: str | Path | Sequence[str | Path], *, untrusted: bool = False) -> Scene:
    """Open a raster, or several whose bands are stacked in order on the grid with the most pixels.

    Pixels stay in the files until they are read. A TIFF's pages are bands too. Values are read as
    stored × scale + offset, where the file gives those.

    Parameters
    ----------
    paths : path or list of paths
        A world file, `.prj` or `.aux.xml` among them places the image of its name.
    untrusted : bool
        Whether the files come from someone else. Each image must then be a GeoTIFF, PNG or JPEG within the
        limits for uploads, and no file beside it or named in it is opened.

    Returns
    -------
    Scene
        The bands, to be read by window.

    Examples
    --------
    >>> import qviz
    >>> from PIL import Image
    >>> Image.new("RGB", (40, 30), "green").save("field.png")
    >>> qviz.read_scene("field.png")
    <Scene of 30 rows, 40 columns and 3 bands>
    """
    scene = stack([raster.with_alpha_judged() for raster in open_rasters(paths, untrusted)])
    if untrusted:
        values = prod(scene.shape) * len(scene.sources)
        limits.check(values, limits.UPLOAD_VALUES, "values (pixels × bands)", "Upload fewer bands.")
    return replace(scene, scaled=True)._with_data()


def stack(rasters: Sequence[Raster]) -> Scene:
    """Return the bands of `rasters` in order, on the grid with the most pixels. No pixel is read."""
    finest = max(rasters, key=lambda raster: (prod(raster.grid.shape), bool(raster.grid.crs)))
    paths = [raster.path for raster in rasters]
    names: list[str] = []
    sources: list[Source] = []
    for raster in rasters:
        bands = dict(enumerate(COLOURS)) if raster.palette else raster.bands
        by_file = len(paths) > 1 and len(bands) == paths.count(raster.path) == 1
        for band, name in bands.items():
            names.append(Path(raster.path).stem if by_file else name or f"band {len(names) + 1}")
            sources.append((raster, band))
    return Scene(finest.grid, tuple(names), finest.nodata.get(1), tuple(sources), tuple(sources))


def as_scene(source: Any) -> Scene:
    """Return a `Scene` from one, from an array, or from what `read_scene` takes."""
    if isinstance(source, Scene):
        return source
    return Scene.from_array(source) if hasattr(source, "__array__") else read_scene(source)


def strips(shape: tuple[int, int], pixels: int) -> Iterator[Window]:
    """Yield strips of whole rows that cover `shape`, each of about that many pixels."""
    rows = max(1, pixels // shape[1])
    for top in range(0, shape[0], rows):
        yield slice(top, min(top + rows, shape[0])), slice(0, shape[1])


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


def resolve(
    shape: tuple[int, int], window: Window | None, out_shape: tuple[int, int] | None
) -> tuple[Window, tuple[int, int]]:
    """Return the window clipped to `shape`, and the shape to read it at. None stands for all of it."""
    rows, columns = (
        slice(*axis.indices(size)[:2]) for axis, size in zip(window or np.s_[:, :], shape, strict=True)
    )
    return (rows, columns), out_shape or (rows.stop - rows.start, columns.stop - columns.start)
