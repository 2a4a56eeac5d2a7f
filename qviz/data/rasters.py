"""One raster file, read by window onto a grid. `qviz.data.scenes` is the public face of this."""

import shutil
import tempfile
import threading
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from qviz import limits

Window = tuple[slice, slice]
"""Rows, then columns, as NumPy takes them."""

_SELF_CONTAINED = ["GTiff", "PNG", "JPEG"]
_NO_SIDECARS = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": "NO"}
_OPTIONS = {
    "GDAL_CACHEMAX": 64 * 2**20,  # The default is a twentieth of the machine's memory, for each kernel.
    # Without these two, the missing end of a truncated JPEG or PNG passes for data.
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "YES",
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",
}
_warning_filters = threading.Lock()


@dataclass(frozen=True)
class Grid:
    """Where pixels lie. `crs` and `transform` are rasterio's, or None without georeferencing."""

    shape: tuple[int, int]
    crs: Any = None
    transform: Any = None
    ties: dict[str, Any] = field(default_factory=dict)
    """Ground control points and their CRS, or RPCs, as rasterio's writer takes them."""


@dataclass(frozen=True)
class Raster:
    """A file's layout. No handle is kept, so threads and other processes can read at once."""

    path: str
    untrusted: bool
    grid: Grid
    nodata: float | None
    bands: tuple[int, ...]
    """GDAL's numbers for the bands other than alpha."""
    names: tuple[str | None, ...]
    palette: dict[int, tuple[int, ...]] | None
    driver: str

    @classmethod
    def inspect(cls, path: str | Path, untrusted: bool) -> "Raster":
        # A name that is no file may still be one of GDAL's, such as NETCDF:file.nc:variable.
        path = str(Path(path).resolve() if Path(path).exists() else path)
        name = Path(path).name
        with _open(path, untrusted) as file:
            kinds = [kind.name for kind in file.colorinterp]
            bands = tuple(band for band, kind in enumerate(kinds, 1) if kind != "alpha")
            if not bands:
                parts = f" Open one of its parts: {', '.join(file.subdatasets)}" if file.subdatasets else ""
                raise ValueError(f"{name} has no bands.{parts}")
            if any("complex" in dtype for dtype in file.dtypes):
                raise ValueError(f"{name} holds complex numbers. Save their amplitude and open that.")
            transform = None if file.transform.is_identity else file.transform
            ties = {"rpcs": file.rpcs} if file.rpcs else {}
            if transform is None and file.gcps[0]:
                ties["gcps"], ties["crs"] = file.gcps
            raster = cls(
                path,
                untrusted,
                Grid(file.shape, file.crs or None, transform, ties),
                file.nodata,
                bands,
                tuple(
                    file.descriptions[band - 1]
                    or (kinds[band - 1] if kinds[band - 1] in ("red", "green", "blue") else None)
                    for band in bands
                ),
                file.colormap(1) if kinds == ["palette"] else None,
                file.driver,
            )
            # A truncated file fails at its far end, and should do so now rather than halfway through a map.
            file.read(bands[-1], window=((file.height - 1, file.height), (file.width - 1, file.width)))
        return raster

    def tiled(self) -> "Raster":
        """Return a temporary tiled copy of a PNG or JPEG, which would decode from the top for every read."""
        from rasterio.shutil import copy

        if self.driver not in ("PNG", "JPEG"):
            return self
        folder = tempfile.mkdtemp(prefix="qviz-")
        raster = replace(self, path=str(Path(folder, Path(self.path).name)), driver="GTiff")
        weakref.finalize(raster, shutil.rmtree, folder, ignore_errors=True)
        with _open(self.path, self.untrusted) as file:
            copy(file, raster.path, driver="GTiff", tiled=True, compress="packbits", bigtiff="if_safer")
        return raster

    def lies_on(self, grid: Grid) -> bool:
        """Return whether the pixels are `grid`'s, or False if they must be reprojected onto it."""
        own = self.grid
        placed = own.transform is not None and grid.transform is not None
        same_place = not placed or own.transform.almost_equals(
            grid.transform, 1e-6 * abs(own.transform.determinant) ** 0.5
        )
        if own.shape == grid.shape and same_place and not (own.crs and grid.crs and own.crs != grid.crs):
            return True
        if placed and own.crs and grid.crs:
            return False
        raise ValueError(
            f"{Path(self.path).name} ({own.shape[1]} × {own.shape[0]} pixels) is not on the scene's grid "
            f"({grid.shape[1]} × {grid.shape[0]}), and reprojecting it needs georeferencing in both."
        )

    def read(
        self, grid: Grid, bands: Sequence[int], window: Window, out_shape: tuple[int, int], **options: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the values (bands × rows × columns) and where all of those bands have data.

        `options` are GDAL's for opening a file.
        """
        from rasterio.enums import ColorInterp, MaskFlags

        where = {"window": tuple((axis.start, axis.stop) for axis in window), "out_shape": out_shape}
        with _open(self.path, self.untrusted, **options) as file:
            if not self.lies_on(grid):
                file = _warped(file, grid)
            with file:
                values = file.read(list(bands), **where)
                valid = np.ones(out_shape, bool)
                # GDAL's own masks let nodata hide alpha, and ignore alpha beside other than 1 or 3 bands.
                for plane, band in zip(values, bands, strict=True):
                    if file.nodatavals[band - 1] is not None:
                        valid &= plane != file.nodatavals[band - 1]
                if ColorInterp.alpha in file.colorinterp:
                    valid &= file.read(file.colorinterp.index(ColorInterp.alpha) + 1, **where) > 0
                if file.mask_flag_enums[0] == [MaskFlags.per_dataset]:
                    valid &= file.read_masks(1, **where) > 0
        return values, valid


def _warped(file: Any, grid: Grid) -> Any:
    from rasterio._err import CPLE_BaseError
    from rasterio.enums import ColorInterp
    from rasterio.vrt import WarpedVRT

    place = {"crs": grid.crs, "transform": grid.transform, "height": grid.shape[0], "width": grid.shape[1]}
    marks_gaps = file.nodata is not None or ColorInterp.alpha in file.colorinterp
    try:
        return WarpedVRT(file, add_alpha=not marks_gaps, tolerance=1e-3, **place)
    except CPLE_BaseError as error:
        name = Path(file.name).name
        raise ValueError(f"{name} has a CRS that cannot be converted to the scene's. Check both.") from error


@contextmanager
def without_georeferencing_warning() -> Iterator[None]:
    """Let rasterio open a plain picture in silence. All threads share the filters, hence the lock."""
    from rasterio.errors import NotGeoreferencedWarning

    with _warning_filters, warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        yield


@contextmanager
def _open(path: str, untrusted: bool, **options: str) -> Iterator[Any]:
    import rasterio

    name = Path(path).name
    with rasterio.Env(**_OPTIONS, **(_NO_SIDECARS if untrusted else {})):
        try:
            with without_georeferencing_warning():
                file = rasterio.DatasetReader(path, driver=_SELF_CONTAINED if untrusted else None, **options)
        except rasterio.RasterioIOError as error:
            if not Path(path).exists():
                raise FileNotFoundError(f"There is no file {path}.") from error
            kinds = "GeoTIFF, PNG or JPEG image" if untrusted else "raster that rasterio can open"
            raise ValueError(f"{name} is not a {kinds}, or is damaged or cut short.") from error
        with file:
            if untrusted:
                _check_upload(file, name)
            try:
                yield file
            except rasterio.RasterioIOError as error:
                raise OSError(f"{name} is damaged or cut short. Copy or export it again.") from error


def _check_upload(file: Any, name: str) -> None:
    # GDAL decodes whole blocks, and a block may be declared larger than its image.
    pixels = max(rows * columns for rows, columns in (file.shape, *file.block_shapes))
    advice = "Crop the scene, or open it by path from Python or with qviz classify."
    limits.check(pixels * file.count, limits.UPLOAD_VALUES, f"values (pixels × bands) in {name}", advice)
    if file.tags(ns="OVERVIEWS"):
        raise ValueError(f"{name} points at another file for its overviews. Save it as a plain GeoTIFF.")
