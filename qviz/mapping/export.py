"""Writing a map: a scene of any size is classified by window, and the file appears whole or not at all."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import rasterio
from PIL import Image, ImageColor, PngImagePlugin

from qviz.data.labels import to_ids, to_values
from qviz.data.rasters import Window, without_georeferencing_warning
from qviz.data.scenes import Scene
from qviz.mapping.mapper import Mapper
from qviz.mapping.report import Tally
from qviz.outputs import check_output, drafting
from qviz.parallel import spread
from qviz.plotting.palette import class_colour
from qviz.runtime import track

Writer = Callable[[slice, np.ndarray], None]
"""Takes some whole rows, and what they hold. Strips may come in any order."""
Colours = dict[int, tuple[int, ...]]
GEOTIFF = (".tif", ".tiff")
_SIDECARS = (".ovr", ".msk", ".aux.xml")
"""GDAL would take an earlier map's overviews, mask and statistics for a new one's, so they are removed."""


def check_raster_output(
    output: str | Path, inputs: Collection[str], suffixes: tuple[str, ...] = (".tif", ".png", ".tiff")
) -> Path:
    """Refuse, before any work, a path that cannot take a map or whose writing would destroy an input."""
    path = check_output(output, suffixes, inputs)
    for sidecar in _SIDECARS:
        check_output(f"{path}{sidecar}", inputs=inputs)
    return path


def write_map(
    mapper: Mapper,
    output: Path | None,
    colours: Mapping[int, str] | None = None,
    names: Mapping[int, str] | None = None,
    *,
    confidence: Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Tally:
    """Classify the whole scene, write whichever of the map and its confidence are named, and count classes.

    `colours` ("#rrggbb") and `names` go by class value. `jobs` and `scheduler` are as for `parallel.spread`.
    """
    scene, model, windows = mapper.scene, mapper.model, list(mapper.windows())
    tally = Tally(scene, model.classes_)
    chosen = {value: (colours or {}).get(value) or class_colour(n) for n, value in enumerate(tally.counts)}
    if hasattr(model, "compact"):
        mapper = replace(mapper, model=model.compact())
    work = partial(_classify, mapper, ["ids", "confidence"] if confidence else ["ids"])
    with ExitStack() as files:
        writers = {}
        if output:
            writers["ids"] = files.enter_context(class_file(output, scene, chosen, names or {}))
        if confidence:
            draft = files.enter_context(drafting(confidence, _SIDECARS))
            _, writers["confidence"] = files.enter_context(_geotiff(draft, scene, "float32", np.nan))
        results = spread(work, windows, jobs=jobs, scheduler=scheduler)
        for (rows, _), layers in track(results, "Classifying", len(windows)):
            tally.add(rows, layers["ids"])
            for layer, write in writers.items():
                write(rows, layers[layer])
    return tally


def _classify(mapper: Mapper, names: list[str], window: Window) -> dict[str, np.ndarray]:
    layers = dict(zip(names, mapper.read(window, names), strict=True))
    return layers | {"ids": layers["ids"].astype(_dtype(to_ids(mapper.model.classes_)))}


@contextmanager
def class_file(
    path: Path, scene: Scene, colours: Mapping[int, str], names: Mapping[int, str]
) -> Iterator[Writer]:
    """Open a GeoTIFF or PNG for strips of class ids on the scene's grid. `colours` must list every class."""
    table: Colours = {value: ImageColor.getrgb(colours[value])[:3] for value in sorted(colours)}
    tags = {f"CLASS_{value}": names[value] for value in table if value in names}
    opener = _png if path.suffix.lower() == ".png" else _class_geotiff
    # A CRS that GeoTIFF's keys cannot express, such as a rotated pole, goes in a second file.
    with drafting(path, _SIDECARS) as draft, opener(draft, scene, table, tags) as write:
        yield write


def _dtype(classes: Iterable[int]) -> str:
    low, high = min(classes), max(classes)
    return "int32" if low < 0 or high >= 2**16 else "uint16" if high >= 2**8 else "uint8"


def _free_value(dtype: str, classes: Collection[int], *wanted: float | None) -> int:
    """Return a value for pixels without data: the first wanted that fits, or the highest that is no class."""
    info = np.iinfo(dtype)
    fitting = [int(n) for n in wanted if n is not None and info.min <= n <= info.max and n % 1 == 0]
    highest = range(info.max, info.max - len(classes) - 1, -1)
    return next(value for value in (*fitting, *highest) if value not in classes)


@contextmanager
def _png(path: Path, scene: Scene, colours: Colours, tags: dict[str, str]) -> Iterator[Writer]:
    # A palette has 256 entries, so larger values are replaced by their rank.
    small = _dtype(colours) == "uint8"
    entries = {value: value if small else rank for rank, value in enumerate(colours, 1)}
    clear = _free_value("uint8", entries.values(), 0)
    picture, palette = np.full(scene.shape, clear, np.uint8), np.zeros((256, 3), np.uint8)
    palette[list(entries.values())] = list(colours.values())

    def write(rows: slice, ids: np.ndarray) -> None:
        for value, entry in entries.items():
            picture[rows][ids == to_ids(value)] = entry

    yield write
    image, text = Image.fromarray(picture), PngImagePlugin.PngInfo()
    image.putpalette(palette.tobytes())
    for key, name in tags.items():
        text.add_text(key, name)
    image.save(path, transparency=clear, pnginfo=text)


@contextmanager
def _class_geotiff(path: Path, scene: Scene, colours: Colours, tags: dict[str, str]) -> Iterator[Writer]:
    dtype = _dtype(colours)
    nodata = _free_value(dtype, colours, scene.nodata, 0)
    with _geotiff(path, scene, dtype, nodata) as (file, write):
        if dtype != "int32":
            file.write_colormap(1, {nodata: (0, 0, 0, 0), **colours})
        file.update_tags(1, **tags)
        yield lambda rows, ids: write(rows, np.where(ids == 0, nodata, to_values(ids).astype(dtype)))


@contextmanager
def _geotiff(path: Path, scene: Scene, dtype: str, nodata: float) -> Iterator[tuple[Any, Writer]]:
    """Open a file of one band. Afterwards it is read back, as GDAL only logs a failure of its last writes."""
    height, width = scene.shape
    layout = {"tiled": True, "compress": "deflate", "zlevel": 1, "bigtiff": "if_safer"}
    place = scene.georeferencing | {"nodata": nodata}
    checksums: dict[tuple[int, int], int] = {}

    def write(rows: slice, band: np.ndarray) -> None:
        checksums[rows.start, rows.stop] = crc32(band.data)
        with _on_full_disk(path):
            file.write(band, 1, window=((rows.start, rows.stop), (0, width)))

    with rasterio.Env(GDAL_CACHEMAX=64 * 2**20):
        with _open(path, "w", "GTiff", width, height, 1, dtype=dtype, **place, **layout) as file:
            yield file, write
        with _on_full_disk(path), _open(path) as file:
            for rows, checksum in track(checksums.items(), "Checking the file"):
                if crc32(file.read(1, window=(rows, (0, width)))) != checksum:
                    raise rasterio.RasterioIOError("Some blocks are missing.")


@contextmanager
def _on_full_disk(path: Path) -> Iterator[None]:
    try:
        yield
    except rasterio.RasterioIOError as error:
        raise OSError(f"{path.name} could not be written. Is the disk full?") from error


def _open(*arguments: Any, **options: Any) -> Any:
    with without_georeferencing_warning():
        return rasterio.open(*arguments, **options)
