"""EXIF orientation: how a photo's stored pixels are turned to stand upright."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin

# Unlike `Image.open`, these read a header of any size of picture without complaint.
_READERS: dict[str, Any] = {
    "JPEG": JpegImagePlugin.JpegImageFile,
    "PNG": PngImagePlugin.PngImageFile,
    "GTiff": TiffImagePlugin.TiffImageFile,
    "WEBP": WebPImagePlugin.WebPImageFile,
}


class Turn(NamedTuple):
    """Swap rows with columns, and then reverse either."""

    swap: bool = False
    flip_rows: bool = False
    flip_columns: bool = False

    @classmethod
    def of(cls, path: str, driver: str) -> "Turn":
        """Return the turn that a file asks for. As in a viewer, an unreadable tag asks for none."""
        tag = None
        with suppress(KeyError, SyntaxError, OSError, ValueError), _READERS[driver](path) as image:
            # A PNG's own method would decode the whole picture.
            tag = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        return cls(tag in (5, 6, 7, 8), tag in (3, 4, 7, 8), tag in (2, 3, 6, 7))

    def shape(self, shape: tuple[int, int]) -> tuple[int, int]:
        """Return the upright shape for a stored one, or the reverse."""
        return (shape[1], shape[0]) if self.swap else shape

    def stored_window(self, window: tuple[slice, slice], shape: tuple[int, int]) -> tuple[Any, ...]:
        """Return the stored rows and columns behind a window of the upright picture of `shape`."""
        spans = [
            (size - axis.stop, size - axis.start) if flip else (axis.start, axis.stop)
            for axis, size, flip in zip(window, shape, (self.flip_rows, self.flip_columns), strict=True)
        ]
        return tuple(spans[::-1] if self.swap else spans)

    def upright(self, planes: np.ndarray) -> np.ndarray:
        """Turn an array whose last two axes are the stored rows and columns."""
        planes = planes.swapaxes(-1, -2) if self.swap else planes
        return planes[..., :: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1]
