"""One raster file, read by window onto a grid. `qviz.data.scenes` is the public face of this."""

import gzip
import re
import shutil
import tempfile
import threading
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from qviz import limits
from qviz.data import sidecars
from qviz.data.orientation import Turn

Window = tuple[slice, slice]
"""Rows, then columns, as NumPy takes them."""

COLOURS = ("red", "green", "blue")
_SELF_CONTAINED = ["GTiff", "PNG", "JPEG"]
_NO_SIDECARS = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": "NO"}
_OPTIONS = {
    "GDAL_CACHEMAX": 64 * 2**20,  # The default is a twentieth of the machine's memory, for each kernel.
    # Without these two, the missing end of a truncated JPEG or PNG passes for data.
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "YES",
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",
    "GDAL_ONE_BIG_READ": "NO",  # Likewise for a headerless format, such as .bil.
}
_BY_PATH = "Crop the scene, or open it by path from Python or with qviz classify."
_CLASS_TAG = re.compile(r"CLASS_-?[0-9]{1,10}")
_warning_filters = threading.Lock()


@dataclass(frozen=True)
class Grid:
    """Where pixels lie. `crs` and `transform` are rasterio's, or None without georeferencing."""

    shape: tuple[int, int]
    crs: Any = None
    transform: Any = None
    ties: dict[str, Any] = field(default_factory=dict)
    """Ground control points and their CRS, or RPCs, as rasterio's writer takes them."""

    @property
    def placed(self) -> bool:
        return self.transform is not None or bool(self.ties)


@dataclass(frozen=True)
class Raster:
    """The layout of a file, or of one page. No handle is kept, so threads and processes can read at once."""

    path: str
    untrusted: bool
    driver: str
    files: tuple[str, ...]
    """Every file behind it: itself, its sidecars, and a VRT's sources with theirs."""
    grid: Grid
    dtype: str
    bands: dict[int, str | None]
    """GDAL's number and the name of each band of data."""
    nodata: dict[int, float]
    alpha: int | None
    """The band tagged as alpha. It hides pixels unless it is among `bands`."""
    palette: dict[int, tuple[int, ...]] | None
    scales: dict[int, tuple[float, float]]
    """The scale and the offset of each band."""
    class_names: dict[int, str]
    """From the tags that qviz writes in a map."""
    page: int = 1
    turn: Turn = field(default_factory=Turn)
    copy_of: str | None = None
    """The picture that `tiled` made this file from."""

    @property
    def name(self) -> str:
        return Path(self.path).name

    @classmethod
    def inspect(cls, path: str | Path, untrusted: bool, page: int = 1) -> "Raster":
        """Return the layout that the file declares. `open_rasters` goes on to interpret it."""
        # A name that is no file may still be one of GDAL's, such as NETCDF:file.nc:variable.
        path = str(Path(path).resolve() if Path(path).exists() else path)
        name = Path(path).name
        with _open(path, untrusted, page) as file:
            kinds = dict(enumerate((kind.name for kind in file.colorinterp), 1))
            bands = {
                band: file.descriptions[band - 1] or (kind if kind in COLOURS else None)
                for band, kind in kinds.items()
                if kind != "alpha"
            }
            if not bands:
                parts = f" Open one of its parts: {', '.join(file.subdatasets)}" if file.subdatasets else ""
                raise ValueError(f"{name} has no bands.{parts}")
            if any("complex" in dtype for dtype in file.dtypes):
                raise ValueError(f"{name} holds complex numbers. Save their amplitude and open that.")
            transform = None if file.transform.is_identity else file.transform
            ties = {"rpcs": file.rpcs} if file.rpcs else {}
            if transform is None and file.gcps[0]:
                ties["gcps"], ties["crs"] = file.gcps
            # A truncated file fails at its far end, and should do so now rather than halfway through a map.
            file.read(max(bands), window=((file.height - 1, file.height), (file.width - 1, file.width)))
            return cls(
                path,
                untrusted,
                file.driver,
                (path,) if untrusted else tuple(_whole_files(file, [])),
                Grid(file.shape, file.crs or None, transform, ties),
                file.dtypes[0],
                bands,
                {band: value for band, value in enumerate(file.nodatavals, 1) if value is not None},
                next((band for band in kinds if band not in bands), None),
                file.colormap(1) if list(kinds.values()) == ["palette"] else None,
                dict(enumerate(zip(file.scales, file.offsets, strict=True), 1)),
                {int(tag[6:]): text for tag, text in file.tags(1).items() if _CLASS_TAG.fullmatch(tag)},
                page,
            )

    def pages(self) -> list["Raster"]:
        """Return a TIFF's pages, all placed as the first. Those of another size are taken for previews."""
        with _open(self.path, self.untrusted) as file:
            count = len(file.subdatasets) if self.driver == "GTiff" else 1
        if self.untrusted:
            limits.check(count, limits.UPLOAD_FILES, f"pages in {self.name}", _BY_PATH)
        pages = [self, *(Raster.inspect(self.path, self.untrusted, page) for page in range(2, count + 1))]
        if others := [str(page.page) for page in pages if page.grid.shape != self.grid.shape]:
            left_out = f"Pages of {self.name} that are left out for their size: {', '.join(others)}."
            warnings.warn(f"{left_out} If they are bands, save each as a file of its own.", stacklevel=2)
        return [replace(page, grid=self.grid) for page in pages if page.grid.shape == self.grid.shape]

    def with_alpha_judged(self) -> "Raster":
        """Count the alpha band as data if it has many values, and most of what it shows is not opaque."""
        if self.alpha is None:
            return self
        with _open(self.path, self.untrusted, self.page, OVERVIEW_LEVEL="NONE") as file:
            sample = file.read(self.alpha, out_shape=(min(file.height, 512), min(file.width, 512)))
            name = file.descriptions[self.alpha - 1]
        counts = np.unique(sample[sample != 0], return_counts=True)[1]
        if len(counts) <= 8 or counts[-1] >= counts.sum() / 2:
            return self
        return replace(self, bands=dict(sorted((self.bands | {self.alpha: name}).items())))

    def upright(self) -> "Raster":
        """Turn a photo as its EXIF tag asks. Georeferencing places the stored pixels, so those stay."""
        if self.grid.placed or len(self.bands) > 4:
            return self
        with _warning_filters, warnings.catch_warnings(action="ignore"):
            turn = Turn.of(self.path, self.driver)
        return replace(self, turn=turn, grid=replace(self.grid, shape=turn.shape(self.grid.shape)))

    def tiled(self) -> "Raster":
        """Return a temporary tiled copy of a PNG or JPEG, which would decode from the top for every read."""
        from rasterio.shutil import copy

        if self.driver not in ("PNG", "JPEG"):
            return self
        folder = tempfile.mkdtemp(prefix="qviz-")
        raster = replace(self, path=str(Path(folder, self.name)), driver="GTiff", copy_of=self.path)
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
            f"{self.name} ({own.shape[1]} × {own.shape[0]} pixels) is not on the scene's grid "
            f"({grid.shape[1]} × {grid.shape[0]}), and reprojecting it needs georeferencing in both."
        )

    def read(
        self, grid: Grid, bands: Sequence[int], window: Window, out_shape: tuple[int, int], **options: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the values (bands × rows × columns) and where all of those bands have data.

        `options` are GDAL's for opening a file.
        """
        from rasterio.enums import MaskFlags

        stored = self.turn.stored_window(window, grid.shape)
        where = {"window": stored, "out_shape": self.turn.shape(out_shape)}
        with (
            _open(self.path, self.untrusted, self.page, **options) as own,
            own if self.lies_on(grid) else _warped(own, self, grid) as file,
        ):
            values = file.read(list(bands), **where)
            valid = np.ones(values.shape[1:], bool)
            # GDAL's own masks let nodata hide alpha, and ignore alpha beside other than 1 or 3 bands.
            for plane, band in zip(values, bands, strict=True):
                if band in self.nodata:
                    valid &= plane != self.nodata[band]
            # Reprojecting may add an alpha band, for the pixels beyond the file.
            alpha = file.count if file.count > own.count else self.alpha
            if alpha and alpha not in self.bands:
                valid &= file.read(alpha, **where) > 0
            if file.mask_flag_enums[0] == [MaskFlags.per_dataset]:
                valid &= file.read_masks(1, **where) > 0
        return self.turn.upright(values), self.turn.upright(valid)


def open_rasters(paths: str | Path | Sequence[str | Path], untrusted: bool) -> list[Raster]:
    """Return each page of each image among `paths`, upright and with the sidecars among them applied."""
    given = [paths] if isinstance(paths, str | PathLike) else list(paths)
    extras = [Path(path) for path in given if str(path).lower().endswith(sidecars.ENDINGS)]
    images = [path for path in given if Path(path) not in extras]
    for extra in extras:
        if not any(sidecars.belongs(extra, Path(image)) for image in images):
            raise ValueError(f"{extra.name} describes an image of the same name. Give both together.")
    if not images:
        raise ValueError("Give at least one raster file.")
    rasters = []
    for image in images:
        for raster in Raster.inspect(image, untrusted).pages():
            for extra in extras:
                if sidecars.belongs(extra, Path(image)):
                    raster = sidecars.apply(extra, raster)
            rasters.append(raster.upright())
    return rasters


def _whole_files(file: Any, found: list[str]) -> list[str]:
    """Add the files behind an open raster to `found`, and refuse one that GDAL would pad with zeros."""
    header = file.tags(ns="ENVI")
    if file.driver == "ENVI" and Path(file.name).exists():
        size = prod(file.shape) * file.count * np.dtype(file.dtypes[0]).itemsize
        opener = open if header.get("file_compression", "0") == "0" else gzip.open
        last_byte = b""
        with suppress(EOFError), opener(file.name, "rb") as stream:
            stream.seek(int(header.get("header_offset", 0)) + size - 1)
            last_byte = stream.read(1)
        if not last_byte:
            raise OSError(f"{Path(file.name).name} is cut short of what its header says. Copy it again.")
    for path in (str(Path(name).resolve()) for name in file.files if Path(name).exists()):
        if path not in found:
            found.append(path)
            if file.driver == "VRT":
                # Not every file is a raster: some are sidecars, or bare numbers.
                with suppress(ValueError), _open(path, untrusted=False) as source:
                    _whole_files(source, found)
    return found


def _warped(file: Any, raster: Raster, grid: Grid) -> Any:
    from rasterio.vrt import WarpedVRT

    own = {"src_crs": raster.grid.crs, "src_transform": raster.grid.transform}
    place = {"crs": grid.crs, "transform": grid.transform, "height": grid.shape[0], "width": grid.shape[1]}
    gaps = {"src_nodata": raster.nodata[1]} if 1 in raster.nodata else {"add_alpha": not raster.alpha}
    try:
        return WarpedVRT(file, tolerance=1e-3, **own, **place, **gaps)
    except Exception as error:  # rasterio has no public class for GDAL's errors.
        cause = f"{raster.name} has a CRS that cannot be converted to the scene's."
        raise ValueError(f"{cause} Check both.") from error


@contextmanager
def without_georeferencing_warning() -> Iterator[None]:
    """Let rasterio open a plain picture in silence. All threads share the filters, hence the lock."""
    from rasterio.errors import NotGeoreferencedWarning

    with _warning_filters, warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        yield


@contextmanager
def _open(path: str, untrusted: bool, page: int = 1, **options: str) -> Iterator[Any]:
    import rasterio

    name, address = Path(path).name, path if page == 1 else f"GTIFF_DIR:{page}:{path}"
    drivers = _SELF_CONTAINED if untrusted else None
    with rasterio.Env(**_OPTIONS, **(_NO_SIDECARS if untrusted else {})):
        try:
            with without_georeferencing_warning():
                file = rasterio.DatasetReader(address, driver=drivers, **options)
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
    limits.check(pixels * file.count, limits.UPLOAD_VALUES, f"values (pixels × bands) in {name}", _BY_PATH)
    if file.tags(ns="OVERVIEWS"):
        raise ValueError(f"{name} points at another file for its overviews. Save it as a plain GeoTIFF.")
