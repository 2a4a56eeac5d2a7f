"""Labels from a raster, an array or vector features: opened once, and then read by window."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from qviz import limits
from qviz.data import vectors
from qviz.data.classes import GREY, Census, named_as_background, numbered
from qviz.data.classes import ZERO as ZERO
from qviz.data.classes import AmbiguousLabels as AmbiguousLabels
from qviz.data.classes import Unlabelled as Unlabelled
from qviz.data.classes import to_ids as to_ids
from qviz.data.classes import to_values as to_values
from qviz.data.fill import IN_ANY_BAND, is_number
from qviz.data.rasters import Grid, Raster, Window, open_rasters
from qviz.data.scenes import Scene, resample, resolve, strips
from qviz.data.vectors import Features
from qviz.runtime import track

_HARD_EDGES = "Paint with a hard-edged pencil, and save as PNG: soft edges and JPEG mix colours."
_NOT_LABELS = "Is this a band of the scene, and not its labels?"


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """Classes on a scene's grid. Make one with `Labels.open`.

    Attributes
    ----------
    source : file or array
        What the labels are read from. A pixel's code is its number there, or its colour as 0xRRGGBB.
    grid : Grid
        Where the scene's pixels lie.
    classes : dict
        Each class's value, with its colour as "#rrggbb" if the source gives one.
    values : dict
        The value of each code that is a class.
    names : dict
        The name of each class that the source names.
    note : str
        Says which classes were found, and what was left out.

    Examples
    --------
    >>> from qviz.data import Labels, Scene
    >>> scene = Scene.from_array([[1, 2, 3, 4]])
    >>> Labels.open([[0, 1, 255, 255]], scene, unlabelled=255).note
    'Classes: 0, 1. Unlabelled: 255.'
    """

    source: Raster | Features | np.ndarray
    grid: Grid
    classes: dict[int, str | None]
    values: dict[int, int]
    names: dict[int, str]
    note: str = ""

    @classmethod
    def open(
        cls,
        source: Any,
        scene: Scene,
        *,
        field: str | None = None,
        unlabelled: Unlabelled = None,
        known: Mapping[int, str | None] | None = None,
        names: Mapping[int, str] | None = None,
        untrusted: bool = False,
    ) -> "Labels":
        """Read through the labels once, and decide what is a class.

        Parameters
        ----------
        source : path, list of paths, array or Labels
            A raster on any grid (with its sidecars, in a list), or an array on the scene's. It holds whole
            numbers or colours. Or polygons and points in any CRS: GeoJSON, a GeoPackage or a shapefile.
        scene : Scene
            The scene that it labels.
        field : str, optional
            The features' column of classes, as numbers or text. By default "class", or the only column.
        unlabelled : int, str or list, optional
            The values or "#rrggbb" colours that are no class, or "none". Nodata, NaN, masked and transparent
            pixels never are. By default the source decides, or `AmbiguousLabels` is raised.
        known, names : dict, optional
            The `classes` and `names` of labels that these will be compared with, so that a colour or a name
            gets the same value in both.
        untrusted : bool
            As for `read_scene`.

        Returns
        -------
        Labels
            Ready to be read by window.
        """
        if isinstance(source, Labels):
            return source
        known = known or {}
        given = source if isinstance(source, list | tuple) else [source]
        paths = [path for path in given if isinstance(path, str | PathLike)]
        if any(Path(path).suffix.lower() in vectors.MAIN_SUFFIXES for path in paths):
            named = {**dict.fromkeys(known), **(names or {})}
            features = vectors.open_features([*map(Path, paths)], scene.grid, field, named, untrusted)
            return cls._of_features(features, scene.grid, unlabelled)
        pixels = _raster(source, scene, untrusted) if paths else _array(source, scene)
        return cls(pixels, scene.grid, {}, {}, {})._of_pixels(unlabelled, known)

    @classmethod
    def _of_features(cls, features: Features, grid: Grid, unlabelled: Unlabelled) -> "Labels":
        drawn = to_values(np.setdiff1d(features.ids[features.numbers], 0)).tolist()
        background, _ = named_as_background(unlabelled)
        values = [value for value in sorted(drawn) if value not in background]
        names = {value: features.names[value] for value in values if value in features.names}
        found = [f"{value} ({names[value]})" if value in names else str(value) for value in values]
        note = f"Classes: {', '.join(found) or 'none'}. {features.note}"
        return cls(features, grid, dict.fromkeys(values), {to_ids(v): v for v in values}, names, note)

    def _of_pixels(self, unlabelled: Unlabelled, known: Mapping[int, str | None]) -> "Labels":
        counts, marked = self._census()
        # Greys are numbers that were saved as a picture.
        step = GREY if self.in_colour and all(code % GREY == 0 for code in counts) else 1
        painted = self.in_colour and step == 1
        counts = {code // step: counts[code] for code in sorted(counts, reverse=painted)}
        palette = self.source.palette if isinstance(self.source, Raster) else None
        table = {code: int.from_bytes(colour[:3]) for code, colour in (palette or {}).items()}
        rgb = {code: table.get(code, code * step) for code in counts if self.in_colour or code in table}
        census = Census(self.name, counts, marked, rgb, painted)
        if painted and census.has_soft_edges():
            raise ValueError(f"{self.name} has blends of its colours, which are no classes. {_HARD_EDGES}")
        if unlabelled is None:
            background = census.background(known, isinstance(self.source, Raster))
        else:
            background = census.named(unlabelled)
        codes = [code for code in counts if code not in background]
        limits.check(len(codes), limits.CLASSES, "classes", _NOT_LABELS)
        colours = {code: f"#{rgb[code]:06x}" for code in codes if code in rgb and step == 1}
        values = {code: code for code in codes}
        if painted:
            known_colours = {colour.lower(): value for value, colour in known.items() if colour}
            numbers = numbered(colours.values(), known_colours, known_colours.values())
            values = {code: numbers[colours[code]] for code in codes}
        found = [f"{values[code]} ({colours[code]})" if painted else str(code) for code in codes]
        left = [census.show(code) for code in background] + (["nodata"] if marked else [])
        tagged = self.source.class_names if isinstance(self.source, Raster) else {}
        return replace(
            self,
            classes={values[code]: colours.get(code) for code in sorted(codes, key=values.__getitem__)},
            values={code * step: value for code, value in values.items()},
            names={code: name for code, name in tagged.items() if code in codes and not painted},
            note=f"Classes: {', '.join(found) or 'none'}. Unlabelled: {', '.join(left) or 'nothing'}.",
        )

    @property
    def name(self) -> str:
        if isinstance(self.source, np.ndarray):
            return "the label array"
        return self.source.name if isinstance(self.source, Raster) else Path(self.files[0]).name

    @property
    def files(self) -> tuple[str, ...]:
        return () if isinstance(self.source, np.ndarray) else self.source.files

    @property
    def colours(self) -> dict[int, str]:
        return {value: colour for value, colour in self.classes.items() if colour}

    def read(self, window: Window | None = None, out_shape: tuple[int, int] | None = None) -> np.ndarray:
        """Return the id of each pixel's class, with 0 for unlabelled.

        A file on another grid is reprojected, and `out_shape` resamples, both to the nearest pixel.
        """
        codes, valid = self._codes(self.grid, *resolve(self.grid.shape, window, out_shape))
        ids = np.zeros(codes.shape, np.int32)
        for code, value in self.values.items():
            ids[codes == code] = to_ids(value)
        return np.where(valid, ids, 0)

    def features(self, window: Window | None = None) -> np.ndarray | None:
        """Return the number of each pixel's polygon or point (0 for none), or None for a raster or array."""
        source = self.source
        return source.read(*resolve(self.grid.shape, window, None)) if isinstance(source, Features) else None

    @property
    def in_colour(self) -> bool:
        if isinstance(self.source, Raster):
            return len(self.source.bands) == 3
        return isinstance(self.source, np.ndarray) and self.source.ndim == 3

    def _codes(self, grid: Grid, window: Window, out_shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """Return each pixel's code, and where the source does not mark it as empty."""
        source = self.source
        if isinstance(source, Features):
            ids = source.ids[source.read(window, out_shape)]
            return ids, ids != 0
        if isinstance(source, Raster):
            # Overviews are usually averaged, which makes up classes where two meet.
            planes, valid = source.read(grid, list(source.bands), window, out_shape, OVERVIEW_LEVEL="NONE")
            if self.in_colour and source.nodata and not source.alpha:
                # Pure red has 0 in two bands, and is not nodata 0.
                valid = (planes != source.nodata.get(1)).any(axis=0)
            if clear := [code for code, colour in (source.palette or {}).items() if not colour[3]]:
                valid = valid & ~np.isin(planes[0], clear)
        else:
            part = np.moveaxis(np.atleast_3d(resample(source[window], out_shape)), 2, 0)
            planes, valid = np.asarray(part), ~np.ma.getmaskarray(part)[0] & np.all(part[3:] != 0, axis=0)
        if self.in_colour:
            red, green, blue = planes[:3].astype(np.int32)
            return red << 16 | green << 8 | blue, np.asarray(valid)
        return planes[0], np.asarray(valid) & is_number(planes[0])

    def _census(self) -> tuple[dict[int, int], int]:
        """Return the number of pixels with each code, and of those marked as empty."""
        grid = self.source.grid if isinstance(self.source, Raster) else self.grid
        # Beyond a file's edge nothing is marked, so it is counted on its own grid unless that is vast.
        vast = prod(grid.shape) > max(4 * prod(self.grid.shape), 2 * 10**8)
        grid = self.grid if vast else grid
        counts: Counter[int] = Counter()
        for window in track(list(strips(grid.shape, 4_000_000)), "Reading labels"):
            codes, valid = self._codes(grid, *resolve(grid.shape, window, None))
            found, pixels = _count(codes[valid])
            if (found % 1).any() or (found < -(2**31)).any() or (found >= 2**31).any():
                raise ValueError(f"Labels must be whole numbers within ±2³¹. {_NOT_LABELS}")
            # Some codes may yet prove to be the background, so only far too many are refused here.
            if (distinct := max(len(found), len(counts))) > 2 * limits.CLASSES:
                advice = _HARD_EDGES if self.in_colour else _NOT_LABELS
                raise ValueError(limits.refusal(distinct, limits.CLASSES, "classes", advice))
            counts.update(dict(zip(map(int, found), map(int, pixels), strict=True)))
        kept = {code: pixels for code, pixels in counts.items() if code not in IN_ANY_BAND}
        return kept, prod(grid.shape) - sum(kept.values())


def _raster(paths: Any, scene: Scene, untrusted: bool) -> Raster:
    raster, *more = open_rasters(paths, untrusted)
    bands = sum(len(each.bands) for each in (raster, *more))
    if more or not (bands == 1 or (bands == 3 and raster.dtype == "uint8")):
        raise ValueError(
            f"{raster.name} has {bands} bands, but labels are one band of class numbers, "
            "or one picture in 8-bit colours."
        )
    raster.lies_on(scene.grid)  # It refuses a file that cannot be reprojected.
    return raster


def _array(source: Any, scene: Scene) -> np.ndarray:
    array = np.asanyarray(source)
    in_colour = array.shape[2:] in ((3,), (4,)) and array.dtype == np.uint8
    if (array.shape[:2] if in_colour else array.shape) != scene.shape:
        raise ValueError(f"The labels have shape {array.shape}, but the scene has {scene.shape}.")
    if array.dtype.kind not in "buif":
        raise ValueError(f"Labels must be whole numbers, one for each class, not {array.dtype}.")
    return array


def _count(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct codes and their counts. Labels come in long runs, so only the runs are sorted."""
    starts = np.flatnonzero(np.r_[len(codes) > 0, codes[1:] != codes[:-1]])
    found, which = np.unique(codes[starts], return_inverse=True)
    return found.astype(float), np.bincount(which, np.diff(starts, append=len(codes)))
