"""From a GeoJSON file, a GeoPackage or a shapefile to shapes and their table.

GDAL (through pyogrio) picks its driver by a file's content, and some of its formats name other files and
hosts. So it is shown only a file that starts as a GeoPackage or a shapefile does, and an upload is first
copied to an empty folder. It never sees GeoJSON, whose CRS may be a link that it would follow.
"""

import json
import re
import sqlite3
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely

from qviz import limits
from qviz.data.layout import check_size

ASSUMED_CRS = "OGC:CRS84"
"""Longitude and latitude, for GeoJSON that names no CRS."""
_STARTS = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a\0"}
_MAIN = (".geojson", ".json", *_STARTS)
COMPANIONS = (".shx", ".dbf", ".prj", ".cpg")
_NOT_GEOJSON = (ValueError, LookupError, TypeError, AttributeError, RecursionError, shapely.GEOSException)
_FEWER = "Keep only the features that you need."


class Layer(NamedTuple):
    """Shapely geometries, with a row of `table` for each."""

    name: str
    shapes: np.ndarray
    table: pd.DataFrame
    crs: Any


def read_layers(paths: Sequence[Path], untrusted: bool) -> list[Layer]:
    """Return every layer of features in these files, and in the zip files among them."""
    try:
        with TemporaryDirectory(prefix="qviz-") as folder:
            files = _gathered(paths, Path(folder), untrusted)
            layers = [layer for file, name in files for layer in _layers(file, name, untrusted)]
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, sqlite3.Error) as error:
        raise ValueError(f"{paths[0].name} is damaged or cut short. Export it again.") from error
    if not (layers := [layer for layer in layers if len(layer.shapes)]):
        raise ValueError(f"{paths[0].name} holds no features in GeoJSON, a GeoPackage or a shapefile.")
    return layers


def _gathered(paths: Sequence[Path], folder: Path, untrusted: bool) -> list[tuple[Path, str]]:
    """Return each main file with its name. Uploads and zipped files are copied to `folder` under numbers."""
    files = []
    stems: dict[str, int] = {}

    def place(name: str, content: bytes) -> None:
        path = PurePosixPath(name)
        number = stems.setdefault(str(path.with_suffix("")).lower(), len(stems))
        copy = folder / f"{number}{path.suffix.lower()}"
        copy.write_bytes(content)
        files.append((copy, path.name))

    for path in paths:
        if not path.is_file():
            raise FileNotFoundError(f"There is no file {path}.")
        if path.suffix.lower() == ".zip":
            for name, content in _unzipped(path):
                place(name, content)
        elif not untrusted:
            files.append((path.resolve(), path.name))
        elif path.suffix.lower() in (*_MAIN, *COMPANIONS):
            place(path.name, path.read_bytes())
    return [(file, name) for file, name in files if file.suffix.lower() in _MAIN]


def _unzipped(path: Path) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(path) as archive:
        # macOS adds a hidden twin, "._name", of each file.
        wanted = [
            part
            for part in archive.infolist()
            if part.filename.lower().endswith((*_MAIN, *COMPANIONS))
            and not PurePosixPath(part.filename).name.startswith(".")
        ]
        limits.check(len(wanted), limits.UPLOAD_FILES, f"files in {path.name}", _FEWER)
        limits.check(sum(part.file_size for part in wanted), limits.UPLOAD_BYTES, "unpacked bytes", _FEWER)
        for part in wanted:
            if part.flag_bits & 1:
                raise ValueError(f"{path.name} has a password. Zip it again without one.")
            yield part.filename, archive.read(part)


def _layers(file: Path, name: str, untrusted: bool) -> Iterator[Layer]:
    import pyogrio

    suffix = file.suffix.lower()
    if suffix not in _STARTS:
        yield _geojson(file, name)
        return
    with file.open("rb") as stream:
        start = stream.read(28)
    if not start.startswith(_STARTS[suffix]):
        raise ValueError(f"{name} is not the kind of file that its name says. Export it again.")
    # GDAL would give the features of a missing end no shape. The header counts 16-bit words.
    if suffix == ".shp" and file.stat().st_size < 2 * int.from_bytes(start[24:]):
        raise EOFError
    beside = {each.suffix.lower() for each in file.parent.iterdir() if each.stem == file.stem}
    if suffix == ".shp" and not {".shx", ".dbf"} <= beside:
        raise ValueError(f"{name} needs its .shx, .dbf and .prj files. Give them together, or in one zip.")
    if suffix == ".gpkg" and untrusted:
        _check_plain_tables(file, name)
    try:
        for layer, geometry_type in pyogrio.list_layers(file):
            if geometry_type is not None:
                count = pyogrio.read_info(file, layer=layer, force_feature_count=True)["features"]
                limits.check(count, limits.TABLE_ROWS, "features", _FEWER)
                with warnings.catch_warnings(action="ignore"):  # That heights and measures are dropped.
                    about, _, shapes, columns = pyogrio.raw.read(file, layer=layer, force_2d=True)
                table = pd.DataFrame(dict(zip(about["fields"], columns, strict=True)), range(len(shapes)))
                title = layer if suffix == ".gpkg" else Path(name).stem
                yield Layer(title, shapely.from_wkb(shapes, on_invalid="fix"), table, about["crs"])
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, UnicodeError) as error:
        raise ValueError(f"{name} is damaged or cut short. Export it again.") from error


def _check_plain_tables(file: Path, name: str) -> None:
    """Refuse views, which may run for ever, and virtual tables, which may read other files."""
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
        # Neither has pages of its own. A spatial index is a virtual table too.
        query = "SELECT sql FROM sqlite_master WHERE type != 'trigger' AND NOT coalesce(rootpage, 0)"
        index = r"""(?i)CREATE VIRTUAL TABLE ("[^"]+"|'[^']+'|\w+) USING rtree\([\w, ]+\)"""
        if not all(re.fullmatch(index, str(sql)) for (sql,) in database.execute(query)):
            raise ValueError(f"{name} holds views or virtual tables. Export the layer to a new GeoPackage.")


def _geojson(file: Path, name: str) -> Layer:
    try:
        whole = json.loads(file.read_bytes())
        features = [whole] if whole["type"] == "Feature" else whole["features"]
        shapes = [each["geometry"] and json.dumps(each["geometry"]) for each in features]
        properties = [{**(each.get("properties") or {})} for each in features]
        geometries = shapely.force_2d(shapely.from_geojson(np.array(shapes, object)))
        declared = whole["crs"]["properties"].get("name", "") if whole.get("crs") else "CRS84"
        code = re.search(r"(EPSG|ESRI)\b.*\b(\d+)$|CRS:?84$", declared, re.I)
    except _NOT_GEOJSON as error:
        raise ValueError(f"{name} is not GeoJSON features, or is damaged. Export it again.") from error
    check_size(len(properties), len(set().union(*properties)))
    table = pd.DataFrame(properties, dtype=object)
    if not code:
        raise ValueError(f"{name} names no EPSG code as its CRS. Export it in longitude and latitude.")
    crs: str | None = f"{code[1].upper()}:{code[2]}" if code[1] else "EPSG:4326"
    if not whole.get("crs"):
        # Many programs write metres or pixels without saying so, though the standard asks for degrees.
        crs = ASSUMED_CRS if (np.abs(shapely.get_coordinates(geometries)) <= (360, 90)).all() else None
    return Layer(Path(name).stem, geometries, table, crs)
