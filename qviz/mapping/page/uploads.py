"""The files that the map page takes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from qviz.data import sidecars, vectors
from qviz.data.labels import AmbiguousLabels, Labels, to_values
from qviz.data.scenes import Scene, read_scene
from qviz.mapping.page.source import Source
from qviz.mapping.strokes import LabelClass, Painting
from qviz.ui.state import FileControl

_RASTERS = ",".join([".tif", ".tiff", ".png", ".jpg", ".jpeg", *sidecars.SUFFIXES])
_LABELS = ",".join([_RASTERS, *vectors.SUFFIXES])
_KINDS = "Polygons or points (GeoJSON, GeoPackage, zipped shapefile), or a raster of classes,"
UPLOADS = {
    role: FileControl(label, accept, f"{what} Choose any world file or .aux.xml with it.", multiple=True)
    for role, label, accept, what in [
        ("image", "Upload a scene…", _RASTERS, "GeoTIFF, PNG or JPEG; or a file a band."),
        ("labels", "Import labels…", _LABELS, f"{_KINDS} to add as strokes."),
        ("reference", "Upload its reference…", _LABELS, f"{_KINDS} to score against."),
    ]
}
ANSWERS = {"labels": ("field", "unlabelled"), "reference": ("reference_field", "reference_unlabelled")}
"""For each upload of labels, the settings that hold its `Answers`."""


class Answers(NamedTuple):
    """What a file of labels may leave unclear. If one is empty, the file decides."""

    field: str = ""
    unlabelled: str = ""

    @classmethod
    def of(cls, settings: Any, role: str) -> "Answers":
        return cls(*(getattr(settings, name) for name in ANSWERS[role]))

    def settings(self, role: str) -> dict[str, str]:
        return dict(zip(ANSWERS[role], self, strict=True))


def read_image(paths: list[Path]) -> Source:
    """Stack B2 before B10, whatever order the browser chose: the digest depends on it."""
    ordered = sorted(paths, key=lambda path: (len(path.name), path.name))
    return Source.own(read_scene(ordered, untrusted=True))


class LabelFile:
    """Uploaded labels, kept so that they can be read again with other `Answers`.

    `make` turns the labels and their scene into what the page needs. A bad file is refused at once, and an
    ambiguous one leaves `value` None.
    """

    def __init__(
        self,
        paths: list[Path],
        make: Callable[[Labels, Scene], Any],
        source: Source,
        answers: Answers,
        painting: Painting,
    ) -> None:
        self._paths, self._make, self._source = paths, make, source
        self.key, self.answers = source.key, answers
        self.is_vector = any(path.suffix.lower() in vectors.MAIN_SUFFIXES for path in paths)
        self.columns: tuple[str, ...] = ()
        """Those to choose the class column from, if the file has had to ask."""
        self._in_colour = True
        self._latest: tuple[Any, Any] = None, None
        try:
            self.value = self.read(answers, self.deciding(painting.classes))
        except AmbiguousLabels as error:
            self.value, self.columns = None, tuple(error.choices) if error.keyword == "field" else ()

    def deciding(self, classes: tuple[LabelClass, ...]) -> tuple[LabelClass, ...]:
        """Return those of the painting's classes that decide how the file's are numbered."""
        if self.is_vector or self._in_colour:
            return classes
        return tuple(entry for entry in classes if entry.value == 0)

    def read(self, answers: Answers, classes: tuple[LabelClass, ...]) -> Any:
        # Only the first reading shows which classes decide, so a cache by arguments would read twice.
        request, value = self._latest
        if request != (answers, classes):
            scene, reference = self._source.scene, self._source.reference
            colours, names = Painting(classes=classes).by_value
            if reference:
                names = {to_values(label): name for label, name in reference.names.items()} | names
            given = {name: answer.strip() or None for name, answer in answers._asdict().items()}
            labels = Labels.open(self._paths, scene, **given, known=colours, names=names, untrusted=True)
            self._in_colour, value = labels.in_colour, self._make(labels, scene)
            self._latest = (answers, self.deciding(classes)), value
        return value
