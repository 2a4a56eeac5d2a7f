"""World files, `.prj` and `.aux.xml` that are handed over with an image.

GDAL never sees these, since an `.aux.xml` can tell it to open any other file.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from qviz import limits

if TYPE_CHECKING:
    from qviz.data.rasters import Raster

_WORLD = (".tfw", ".tifw", ".tiffw", ".pgw", ".pngw", ".jgw", ".jpgw", ".jpegw", ".wld")
ENDINGS = (*_WORLD, ".prj", ".aux.xml")
SUFFIXES = (*_WORLD, ".prj", ".xml")
"""For a browser's file chooser, which goes by the last dot."""
_MOST_BYTES = 2**24


def belongs(sidecar: Path, image: Path) -> bool:
    """Return whether `sidecar` is named after `image`, as a.pgw and a.png.aux.xml are after a.png."""
    return sidecar.stem.lower().removesuffix(".aux") in (image.stem.lower(), image.name.lower())


def apply(sidecar: Path, raster: "Raster") -> "Raster":
    """Return `raster` with what `sidecar` says. As in GDAL, only an `.aux.xml` overrules the image."""
    from rasterio.crs import CRS
    from rasterio.transform import Affine

    limits.check(sidecar.stat().st_size, _MOST_BYTES, f"bytes in {sidecar.name}")
    grid, suffix = raster.grid, sidecar.suffix.lower()
    try:
        text = sidecar.read_text("utf-8-sig", errors="replace")
        if suffix == ".xml":
            raster = _with_aux(ElementTree.fromstring(text), raster)
        elif suffix == ".prj":
            raster = replace(raster, grid=replace(grid, crs=grid.crs or CRS.from_wkt(text)))
        else:
            a, d, b, e, x, y = map(float, text.replace(",", ".").split())
            # A world file gives the centre of the first pixel, and a transform its corner.
            transform = Affine(a, b, x - (a + b) / 2, d, e, y - (d + e) / 2)
            raster = replace(raster, grid=replace(grid, transform=grid.transform or transform))
        if raster.grid.transform and not 0 < abs(raster.grid.transform.determinant) < float("inf"):
            raise ValueError("Its pixels have no size.")
    except (ValueError, TypeError, KeyError, ElementTree.ParseError) as error:
        raise ValueError(f"{sidecar.name} is damaged. Export it again, or leave it out.") from error
    return replace(raster, files=(*raster.files, str(sidecar.resolve())))


def _with_aux(root: ElementTree.Element, raster: "Raster") -> "Raster":
    from rasterio.control import GroundControlPoint
    from rasterio.crs import CRS
    from rasterio.transform import Affine

    grid, names, nodata = raster.grid, dict(raster.bands), dict(raster.nodata)
    scales = dict(raster.scales)
    # ArcGIS keeps the CRS in an element of its own.
    if wkt := root.findtext("SRS") or root.findtext(".//SpatialReference/WKT"):
        grid = replace(grid, crs=CRS.from_wkt(wkt))
    if numbers := root.findtext("GeoTransform"):
        grid = replace(grid, transform=Affine.from_gdal(*map(float, numbers.split(","))))
    elif (ties := root.find("GCPList")) is not None:
        points = [[float(tie.attrib[key]) for key in ("Line", "Pixel", "X", "Y")] for tie in ties]
        crs = CRS.from_wkt(ties.attrib["Projection"]) if ties.get("Projection") else CRS()
        grid = replace(grid, ties={"gcps": [GroundControlPoint(*point) for point in points], "crs": crs})
    for entry in root.iterfind("PAMRasterBand"):
        if (band := int(entry.attrib["band"])) in names:
            names[band] = entry.findtext("Description") or names[band]
            scale, offset = scales[band]
            scales[band] = float(entry.findtext("Scale", scale)), float(entry.findtext("Offset", offset))
            if value := entry.findtext("NoDataValue"):
                nodata[band] = float(value)
    return replace(raster, grid=grid, bands=names, nodata=nodata, scales=scales)
