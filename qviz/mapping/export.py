"""Writing a map: a scene of any size is classified by window, and the file appears whole or not at all."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from PIL import Image, ImageColor

from qviz.data.labels import to_ids, to_values
from qviz.data.rasters import Window, without_georeferencing_warning
from qviz.data.scenes import Scene
from qviz.mapping.fitting import predict_block
from qviz.outputs import check_output, drafting
from qviz.parallel import spread
from qviz.plotting.palette import class_colour
from qviz.runtime import checkpoint, track
from qviz.svm.classifier import AnnealedClassifier

Blocks = Iterable[tuple[Window, np.ndarray]]
Colours = dict[int, tuple[int, ...]]
_SIDECARS = (".ovr", ".msk", ".aux.xml")
"""GDAL would take an earlier map's overviews, mask and statistics for a new one's, so they are removed."""


def check_map_output(output: str | Path, scene: Scene, *inputs: str) -> Path:
    """Refuse, before any work, a path that cannot take a map or whose writing would destroy an input."""
    files = (*scene.files, *inputs)
    path = check_output(output, (".tif", ".png", ".tiff"), files)
    for sidecar in _SIDECARS:
        check_output(f"{path}{sidecar}", inputs=files)
    return path


def write_map(
    scene: Scene,
    model: Any,
    output: str | Path,
    colours: Mapping[int, str] | None = None,
    names: Mapping[int, str] | None = None,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
) -> dict[int, int]:
    """Classify the whole scene into a GeoTIFF or a PNG, and return the number of pixels in each class.

    `colours` ("#rrggbb") and `names` go by class value. `jobs` and `scheduler` are as for `parallel.spread`.
    """
    classes = model.classes_
    if classes.dtype.kind not in "iuf" or not np.array_equal(classes, classes.astype(np.int32)):
        raise ValueError("A map's classes must be whole numbers.")
    counts = dict.fromkeys(map(int, classes), 0)
    chosen = {value: (colours or {}).get(value) or class_colour(n) for n, value in enumerate(counts)}
    windows = list(scene.windows())
    work = partial(_classify, scene, model.compact() if isinstance(model, AnnealedClassifier) else model)

    def blocks() -> Blocks:
        results = spread(work, windows, jobs=jobs, scheduler=scheduler)
        for window, block in track(results, "Classifying", len(windows)):
            for value in counts:
                counts[value] += int(np.count_nonzero(block == to_ids(value)))
            yield window, block

    write_blocks(scene, blocks(), output, chosen, names)
    return counts


def write_blocks(
    scene: Scene,
    blocks: Blocks,
    output: str | Path,
    colours: Mapping[int, str],
    names: Mapping[int, str] | None = None,
) -> None:
    """Write strips of class ids, in any order, on the scene's grid. `colours` must list every class."""
    path = check_map_output(output, scene)
    table: Colours = {value: ImageColor.getrgb(colours[value])[:3] for value in sorted(colours)}
    # A CRS that GeoTIFF's keys cannot express, such as a rotated pole, goes in a second file.
    with drafting(path) as draft:
        if path.suffix.lower() == ".png":
            _write_png(draft, scene, blocks, table)
        else:
            try:
                _write_geotiff(draft, scene, blocks, table, names or {})
            except rasterio.RasterioIOError as error:
                raise OSError(f"{path} could not be written. Is the disk full?") from error
        for sidecar in _SIDECARS:
            Path(f"{path}{sidecar}").unlink(missing_ok=True)


def _classify(scene: Scene, model: Any, window: Window) -> np.ndarray:
    return predict_block(model, *scene.read(window))[0].astype(_dtype(to_ids(model.classes_)))


def _dtype(classes: Iterable[int]) -> str:
    low, high = min(classes), max(classes)
    return "int32" if low < 0 or high >= 2**16 else "uint16" if high >= 2**8 else "uint8"


def _free_value(dtype: str, classes: Collection[int], *wanted: float | None) -> int:
    """Return a value for pixels without data: the first wanted that fits, or the highest that is no class."""
    info = np.iinfo(dtype)
    fitting = [int(n) for n in wanted if n is not None and info.min <= n <= info.max and n % 1 == 0]
    highest = range(info.max, info.max - len(classes) - 1, -1)
    return next(value for value in (*fitting, *highest) if value not in classes)


def _write_png(path: Path, scene: Scene, blocks: Blocks, colours: Colours) -> None:
    # A palette has 256 entries, so larger values are replaced by their rank.
    small = _dtype(colours) == "uint8"
    entries = {value: value if small else rank for rank, value in enumerate(colours, 1)}
    clear = _free_value("uint8", entries.values(), 0)
    picture, palette = np.full(scene.shape, clear, np.uint8), np.zeros((256, 3), np.uint8)
    palette[list(entries.values())] = list(colours.values())
    for window, block in blocks:
        for value, entry in entries.items():
            picture[window][block == to_ids(value)] = entry
    image = Image.fromarray(picture)
    image.putpalette(palette.tobytes())
    image.save(path, transparency=clear)


def _write_geotiff(
    path: Path, scene: Scene, blocks: Blocks, colours: Colours, names: Mapping[int, str]
) -> None:
    dtype, (height, width) = _dtype(colours), scene.shape
    nodata = _free_value(dtype, colours, scene.nodata, 0)
    layout = {"tiled": True, "compress": "deflate", "zlevel": 1, "bigtiff": "if_safer"}
    place = scene.georeferencing | {"nodata": nodata}
    written = found = 0
    with rasterio.Env(GDAL_CACHEMAX=64 * 2**20):
        with _open(path, "w", "GTiff", width, height, 1, dtype=dtype, **place, **layout) as file:
            if dtype != "int32":
                file.write_colormap(1, {nodata: (0, 0, 0, 0), **colours})
            file.update_tags(1, **{f"CLASS_{value}": names[value] for value in colours if value in names})
            for (rows, _), block in blocks:
                written += int(np.count_nonzero(block))
                block = np.where(block == 0, nodata, to_values(block).astype(dtype))
                file.write(block, 1, window=((rows.start, rows.stop), (0, width)))
        # GDAL only logs a failure to flush the last blocks, as on a full disk.
        with _open(path) as file:
            for rows, _ in scene.windows():
                checkpoint()
                block = file.read(1, window=((rows.start, rows.stop), (0, width)))
                found += int(np.count_nonzero(block != nodata))
    if found != written:
        raise rasterio.RasterioIOError("Some blocks are missing.")


def _open(*arguments: Any, **options: Any) -> Any:
    with without_georeferencing_warning():
        return rasterio.open(*arguments, **options)
