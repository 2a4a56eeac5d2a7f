"""The pictures on the canvas. Each covers a window at the screen's resolution, or else the whole preview."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from qviz.data.labels import to_ids
from qviz.data.rasters import Window
from qviz.data.scenes import shrink
from qviz.mapping.page.fitting import Mapped
from qviz.mapping.page.source import SCREEN, Reference, Source, preview_shape
from qviz.plotting.palette import RED, SKY
from qviz.plotting.pictures import classes_png, encode_png, stretched

# Pale where the model is sure. It darkens in order, so it reads without colour vision.
UNCERTAINTY = ("#FBFAF2", "#FDE3A7", "#FDB863", "#F1605D", "#B73779", "#5B1A72")
ERRORS = {"agrees with the reference": SKY, "differs from it": RED}
LEGENDS = {
    "uncertainty": {"sure": UNCERTAINTY[0], "leaning": UNCERTAINTY[3], "a tie": UNCERTAINTY[-1]},
    "errors": ERRORS,
}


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
    smooth: int,
    window: Window | None,
) -> Pictures:
    """Draw each named (layer, model). A layer whose model or reference is missing is empty."""
    task = mapped.task
    shape = screen_shape(window) if window else preview_shape(task.source.scene, len(task.bands))

    def read(model: Any, layer: str) -> np.ndarray:
        if window:
            return task.mapper(model, smooth).read(window, [layer], shape)[0]
        if layer == "ids" and model is mapped.model:
            return mapped.ids(smooth)
        return getattr(task.preview(model, smooth), layer)

    pngs = dict.fromkeys(layers, b"")
    for name, (layer, model) in layers.items():
        if layer in ("map", "annealed") and model:
            pngs[name] = classes_png(read(model, "ids"), colours)
        elif layer == "uncertainty" and model:
            level = np.minimum(read(model, layer) * len(UNCERTAINTY), len(UNCERTAINTY) - 1)
            pngs[name] = encode_png(np.nan_to_num(level + 1), UNCERTAINTY)
        elif layer == "errors" and model and reference:
            found, truth = read(model, "ids"), reference.read(window, shape)
            judged = (found != 0) & np.isin(truth, to_ids(model.classes_))
            pngs[name] = encode_png(np.where(judged, 1 + (found != truth), 0), list(ERRORS.values()))
        elif layer == "reference" and reference and colours:
            pngs[name] = classes_png(reference.read(window, shape), colours)
    return Pictures(pngs, window)
