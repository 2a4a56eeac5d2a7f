"""The files that the map page takes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qviz.data import sidecars
from qviz.data.labels import AmbiguousLabels, Labels
from qviz.data.scenes import Scene, read_scene
from qviz.mapping.page.source import Source
from qviz.mapping.strokes import Painting
from qviz.ui.state import FileControl

_RASTERS = ",".join([".tif", ".tiff", ".png", ".jpg", ".jpeg", *sidecars.SUFFIXES])
UPLOADS = {
    role: FileControl(label, _RASTERS, f"{what} Choose any world file or .aux.xml with it.", multiple=True)
    for role, label, what in [
        ("image", "Upload a scene…", "GeoTIFF, PNG or JPEG; or a file a band."),
        ("labels", "Import labels…", "Class values or colours, to add as strokes."),
        ("reference", "Upload its reference…", "Class values or colours to score against."),
    ]
}


def read_image(paths: list[Path]) -> Source:
    """Stack B2 before B10, whatever order the browser chose: the digest depends on it."""
    ordered = sorted(paths, key=lambda path: (len(path.name), path.name))
    return Source.own(read_scene(ordered, untrusted=True))


class LabelFile:
    """Uploaded labels, kept so that they can be read again with another answer to what is unlabelled.

    `make` turns the labels and their scene into what the page needs. A bad file is refused at once, and an
    ambiguous one leaves `value` None.
    """

    def __init__(
        self,
        paths: list[Path],
        make: Callable[[Labels, Scene], Any],
        source: Source,
        unlabelled: str,
        painting: Painting,
    ) -> None:
        self._paths, self._make = paths, make
        self.key, self.unlabelled = source.key, unlabelled
        self.in_colour = True
        self._latest: tuple[Any, Any] = None, None
        try:
            self.value = self.read(source.scene, unlabelled, self.known(painting))
        except AmbiguousLabels:
            self.value = None

    def known(self, painting: Painting) -> dict[int, str | None]:
        """Return those of the painting's classes that decide how the file's are numbered."""
        return self._deciding({entry.value: entry.colour for entry in painting.classes})

    def _deciding(self, classes: dict[int, str | None]) -> dict[int, str | None]:
        return classes if self.in_colour else {value: None for value in classes if value == 0}

    def read(self, scene: Scene, unlabelled: str, known: dict[int, str | None]) -> Any:
        request, value = self._latest
        if request != (scene, unlabelled, known):
            answer = unlabelled.strip() or None
            labels = Labels.open(self._paths, scene, unlabelled=answer, known=known, untrusted=True)
            self.in_colour, value = labels.in_colour, self._make(labels, scene)
            self._latest = (scene, unlabelled, self._deciding(known)), value
        return value
