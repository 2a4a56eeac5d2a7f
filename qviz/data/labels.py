"""A label raster or array: opened once, to decide what is a class, and then read by window.

Strokes and grids of labels name a class by its id, and keep 0 for "nothing here". An id is the class's value,
except that the value 0 has the id `ZERO`. Models, scores and files hold values: see `to_values` and `to_ids`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from qviz import limits
from qviz.data.fill import IN_ANY_BAND, is_number
from qviz.data.rasters import Grid, Raster, Window, open_rasters
from qviz.data.scenes import Scene, resample, resolve, strips
from qviz.runtime import track

Unlabelled = int | str | Iterable[int | str] | None

ZERO = -(2**31)
"""The id of the class whose value is 0."""

_WHITE = 0xFFFFFF
_GREY = 0x010101
_USUAL_BACKGROUNDS = (-1, -99, -128, -999, 99, 255, 999, 9999, 32767, 65535)
_HARD_EDGES = "Paint with a hard-edged pencil, and save as PNG: soft edges and JPEG mix colours."
_NOT_LABELS = "Is this a band of the scene, and not its labels?"


def to_ids(values: Any) -> Any:
    """Return the id of a class's value, or of each in an array."""
    ids = np.where(np.equal(values, 0), np.int32(ZERO), values)
    return ids if ids.ndim else int(ids)


def to_values(ids: Any) -> Any:
    """Return the value of a class's id, or of each in an array. Note where ids are 0 before this."""
    values = np.where(np.equal(ids, np.int32(ZERO)), 0, ids)
    return values if values.ndim else int(values)


class AmbiguousLabels(ValueError):
    """A value could be a class or the background. `choices` are the likely answers for `unlabelled`."""

    choices: tuple[str, ...] = ()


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
    note : str
        Says which classes were found, and what was taken as unlabelled.

    Examples
    --------
    >>> from qviz.data import Labels, Scene
    >>> scene = Scene.from_array([[1, 2, 3, 4]])
    >>> Labels.open([[0, 1, 255, 255]], scene, unlabelled=255).note
    'Classes: 0, 1. Unlabelled: 255.'
    """

    source: Raster | np.ndarray
    grid: Grid
    classes: dict[int, str | None] = field(default_factory=dict)
    values: dict[int, int] = field(default_factory=dict)
    note: str = ""

    @classmethod
    def open(
        cls,
        source: Any,
        scene: Scene,
        *,
        unlabelled: Unlabelled = None,
        known: Mapping[int, str | None] | None = None,
        untrusted: bool = False,
    ) -> "Labels":
        """Read through the labels once, and decide what is a class.

        Parameters
        ----------
        source : path, list of paths, array or Labels
            A raster on any grid (with its sidecars, in a list), or an array on the scene's. It holds whole
            numbers or colours.
        scene : Scene
            The scene that it labels.
        unlabelled : int, str or list, optional
            The values or "#rrggbb" colours that are no class, or "none". Nodata, NaN, masked and transparent
            pixels never are. By default the source decides, or `AmbiguousLabels` is raised.
        known : dict, optional
            The `classes` of labels that these will be compared with, so that both are numbered alike.
        untrusted : bool
            As for `read_scene`.

        Returns
        -------
        Labels
            Ready to be read by window.
        """
        if isinstance(source, Labels):
            return source
        labels, known = cls(_opened(source, scene, untrusted), scene.grid), known or {}
        counts, marked = labels._census()
        # Greys are numbers that were saved as a picture.
        step = _GREY if labels.in_colour and all(code % _GREY == 0 for code in counts) else 1
        painted = labels.in_colour and step == 1
        counts = {code // step: counts[code] for code in sorted(counts, reverse=painted)}
        palette = labels.source.palette if isinstance(labels.source, Raster) else None
        table = {code: int.from_bytes(colour[:3]) for code, colour in (palette or {}).items()}
        rgb = {code: table.get(code, code * step) for code in counts if labels.in_colour or code in table}
        census = _Census(labels.name, counts, marked, rgb, painted)
        if unlabelled is None:
            background = census.background(known, isinstance(labels.source, Raster))
        else:
            background = census.named(unlabelled)
        codes = [code for code in counts if code not in background]
        limits.check(len(codes), limits.CLASSES, "classes", _NOT_LABELS)
        colours = {code: f"#{rgb[code]:06x}" for code in codes if code in rgb and step == 1}
        values = _numbered(colours, known) if painted else {code: code for code in codes}
        found = [f"{values[code]} ({colours[code]})" if painted else str(code) for code in codes]
        left = [census.show(code) for code in background] + (["nodata"] if marked else [])
        return replace(
            labels,
            classes={values[code]: colours.get(code) for code in sorted(codes, key=values.__getitem__)},
            values={code * step: value for code, value in values.items()},
            note=f"Classes: {', '.join(found) or 'none'}. Unlabelled: {', '.join(left) or 'nothing'}.",
        )

    @property
    def name(self) -> str:
        return Path(self.source.path).name if isinstance(self.source, Raster) else "the label array"

    @property
    def files(self) -> tuple[str, ...]:
        return self.source.files if isinstance(self.source, Raster) else ()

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

    @property
    def in_colour(self) -> bool:
        return len(self.source.bands) == 3 if isinstance(self.source, Raster) else self.source.ndim == 3

    def _codes(self, grid: Grid, window: Window, out_shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """Return each pixel's code, and where the source does not mark it as empty."""
        source = self.source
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
            if len(found) > 2 * limits.CLASSES or len(counts) > 2 * limits.CLASSES:
                advice = _HARD_EDGES if self.in_colour else _NOT_LABELS
                limits.check(max(len(found), len(counts)), limits.CLASSES, "classes", advice)
            counts.update(dict(zip(map(int, found), map(int, pixels), strict=True)))
        kept = {code: pixels for code, pixels in counts.items() if code not in IN_ANY_BAND}
        return kept, prod(grid.shape) - sum(kept.values())


@dataclass(frozen=True)
class _Census:
    """What a label source holds, from which its background is decided."""

    name: str
    counts: dict[int, int]
    marked: int
    rgb: dict[int, int]
    painted: bool

    def background(self, known: Mapping[int, str | None], is_file: bool) -> list[int]:
        """Return the codes that are no class, or raise `AmbiguousLabels`. docs/own-data.md has the rules."""
        counts, zeros, zero_is_known = self.counts, self.counts.get(0, 0), 0 in known
        others = [pixels for code, pixels in counts.items() if code]
        if not others:
            return list(counts)
        commonest, filled = max(counts, key=counts.__getitem__), sum(counts.values())
        total = filled + self.marked
        if zeros and len(others) == 1:
            is_mask = max(counts) in (1, 255) and others[0] >= filled / 20
            if is_mask or zero_is_known or (self.marked > zeros and not self.painted):
                return []
            raise self._ask(0)
        if commonest and self.rgb.get(commonest) == 0 and list(self.rgb.values()).count(0) == 1:
            return [commonest]
        if self.marked + zeros < total / 2:
            for code in sorted(counts, key=counts.__getitem__, reverse=True):
                if not code or (self.show(code) in known.values() if self.painted else code in known):
                    continue
                white = self.rgb.get(code) == _WHITE and (self.painted or code == commonest)
                usual = code in _USUAL_BACKGROUNDS and not self.painted
                if white or usual or (len(counts) > 2 and counts[code] > 0.8 * total):
                    raise self._ask(code)
        if not zeros:
            return []
        if self.marked or zero_is_known:
            if self.painted or zeros > total / 2 or zeros > 0.9 * filled:
                raise self._ask(0)
            return []
        if is_file and 1 in counts and min(others) / 2 < zeros < 1.5 * max(others):
            raise self._ask(0)
        return [0]

    def named(self, unlabelled: Unlabelled) -> list[int]:
        """Return the codes that the user's answer names."""
        words = " ".join(map(str, np.ravel(np.array(unlabelled, object)))).lower().replace(",", " ").split()
        try:
            colours = [int(word[1:], 16) for word in words if word.startswith("#")]
            numbers = [float(word) for word in words if not word.startswith("#") and word != "none"]
        except ValueError:
            raise ValueError(
                f'unlabelled takes numbers, colours such as "#ffffff", or "none", not {unlabelled!r}.'
            ) from None
        if self.painted:
            colours += [int(grey) * _GREY for grey in numbers]
        return [code for code in self.counts if code in numbers or self.rgb.get(code) in colours]

    def show(self, code: int) -> str:
        return f"#{code:06x}" if self.painted else str(code)

    def _ask(self, code: int) -> AmbiguousLabels:
        shown, share = self.show(code), self.counts[code] / (sum(self.counts.values()) + self.marked)
        error = AmbiguousLabels(
            f"In {self.name}, {shown} covers {share:.0%} of the pixels, and could be a class or the "
            f'background. Set unlabelled to "{shown}" if it is the background, or to "none" if it is a class.'
        )
        error.choices = shown, "none"
        return error


def _opened(source: Any, scene: Scene, untrusted: bool) -> Raster | np.ndarray:
    first = source[0] if isinstance(source, list | tuple) and source else source
    if isinstance(first, str | PathLike | Raster):
        raster, *more = [source] if isinstance(source, Raster) else open_rasters(source, untrusted)
        bands = sum(len(each.bands) for each in (raster, *more))
        if more or not (bands == 1 or (bands == 3 and raster.dtype == "uint8")):
            raise ValueError(
                f"{Path(raster.path).name} has {bands} bands, but labels are one band of class numbers, "
                "or one picture in 8-bit colours."
            )
        raster.lies_on(scene.grid)
        return raster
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


def _numbered(colours: dict[int, str], known: Mapping[int, str | None]) -> dict[int, int]:
    """Give each colour the value of the known class of that colour, or else the next that is free."""
    taken = {colour.lower(): value for value, colour in known.items() if colour}
    free = (value for value in count(1) if value not in taken.values())
    return {code: taken[colour] if colour in taken else next(free) for code, colour in colours.items()}
