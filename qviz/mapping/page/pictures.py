"""The pictures on the canvas. Each covers a window at the screen's resolution, or else the whole preview."""

from collections.abc import Mapping
from itertools import pairwise
from math import ceil, prod
from typing import Any, NamedTuple

import numpy as np

from qviz.data.labels import to_ids
from qviz.data.rasters import Window
from qviz.data.scenes import shrink
from qviz.mapping.fitting import predict_block
from qviz.mapping.page.fitting import Mapped
from qviz.mapping.page.source import BLOCK_VALUES, SCREEN, Reference, Source, preview_shape
from qviz.plotting.palette import RED, SKY
from qviz.plotting.pictures import classes_png, encode_png, stretched
from qviz.runtime import track

# Matplotlib's magma, which reads in order without colour vision.
UNCERTAINTY = ("#000004", "#2c115f", "#721f81", "#b73779", "#f1605d", "#feb078", "#fcfdbf")
ERRORS = {"agrees with the reference": SKY, "differs from it": RED}


class Pictures(NamedTuple):
    pngs: Mapping[str, bytes]
    window: Window | None


def screen_shape(window: Window) -> tuple[int, int]:
    return shrink((window[0].stop - window[0].start, window[1].stop - window[1].start), SCREEN)


def image(source: Source, bands: tuple[int, ...], stretch: float, window: Window | None) -> Pictures:
    """Show three bands, each stretched between percentiles of the whole scene."""
    values, valid = source.preview(bands)
    sample = values[valid]
    sample = sample[:: len(sample) // 100_000 + 1] if len(sample) else np.zeros((1, 3))
    if window:
        values, valid = source.scene.read(window, screen_shape(window), bands)
    shades = stretched(values, sample, stretch)
    return Pictures({"image": encode_png(np.dstack([shades, valid]) * 255)}, window)


def overlays(
    mapped: Mapped,
    reference: Reference | None,
    layers: Mapping[str, tuple[str, Any]],
    colours: Mapping[int, str],
    window: Window | None,
) -> Pictures:
    """Draw each named (layer, model). A layer whose model or reference is missing is empty."""
    source, pngs = mapped.task.source, {}
    shape = screen_shape(window) if window else preview_shape(source.scene, len(mapped.task.bands))
    for name, (layer, model) in layers.items():
        mapping, checking = layer != "reference", layer in ("reference", "errors")
        if (mapping and model is None) or (checking and reference is None):
            pngs[name] = b""
            continue
        if mapping:
            labels, uncertainty = _classify(mapped, model, window, shape)
        if checking and reference:
            truth = reference.labels.read(window, shape) if window else reference.preview(shape)
        if layer == "uncertainty":
            level = np.minimum(uncertainty * len(UNCERTAINTY), len(UNCERTAINTY) - 1).astype(np.uint8)
            pngs[name] = encode_png((level + 1) * (labels != 0), UNCERTAINTY)
        elif layer == "errors":
            judged = (labels != 0) & np.isin(truth, to_ids(mapped.trained))
            pngs[name] = encode_png(judged * (1 + (labels != truth)), list(ERRORS.values()))
        else:
            pngs[name] = classes_png(labels if mapping else truth, colours) if colours else b""
    return Pictures(pngs, window)


def _classify(
    mapped: Mapped, model: Any, window: Window | None, shape: tuple[int, int]
) -> tuple[np.ndarray, ...]:
    task = mapped.task
    if not window:
        return predict_block(model, *task.source.preview(task.bands))
    rows, columns = window
    count = min(shape[0], ceil(prod(shape) * len(task.bands) / BLOCK_VALUES))
    cuts = [shape[0] * n // count for n in range(count + 1)]
    strips = []
    for top, bottom in track(list(pairwise(cuts)), "Sharpening"):
        part = slice(*(rows.start + cut * (rows.stop - rows.start) // shape[0] for cut in (top, bottom)))
        strips.append(predict_block(model, *task.scene.read((part, columns), (bottom - top, shape[1]))))
    return tuple(map(np.concatenate, zip(*strips, strict=True)))
