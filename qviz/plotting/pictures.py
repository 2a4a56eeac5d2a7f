"""Scenes and maps as PNG pictures, for the canvas and for figures."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageColor


def encode_png(pixels: np.ndarray, colours: Sequence[str] = ()) -> bytes:
    """Return a PNG of RGB or RGBA bytes, or of indices into `colours` counted from 1, with 0 transparent."""
    image, file = Image.fromarray(pixels.astype(np.uint8, copy=False)), io.BytesIO()
    if colours:
        image.putpalette(b"".join(bytes(ImageColor.getrgb(colour)[:3]) for colour in ("black", *colours)))
        image.info["transparency"] = 0
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def classes_png(labels: np.ndarray, colours: Mapping[int, str]) -> bytes:
    """Return a map in its classes' colours. A class without a colour is transparent."""
    indices = np.zeros(labels.shape, np.uint8)
    for index, value in enumerate(colours, 1):
        indices[labels == value] = index
    return encode_png(indices, list(colours.values()))


def stretched(values: np.ndarray, sample: np.ndarray, clipped: float) -> np.ndarray:
    """Return bands from 0 to 1, such that `clipped` percent of the pixels in `sample` lie at each end."""
    low, high = np.nanpercentile(sample, [clipped, 100 - clipped], axis=0)
    return np.clip((values - low) / np.where(high > low, high - low, 1), 0, 1)
