"""The map page: paint classes on a scene, and an annealed SVM maps the rest."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from qviz.data.builtin_scenes import SCENES
from qviz.data.rasters import Raster, Window
from qviz.data.scenes import as_scene, read_scene
from qviz.data.stroke_sources import import_strokes
from qviz.data.strokes import Painting, Stroke
from qviz.pages.map.settings import BAND_FIELDS, SAMPLER_LABELS, MapSettings, MapWork, all_bands
from qviz.pages.map.source import Source, add_strokes
from qviz.pages.page import Page
from qviz.pages.state import FileControl
from qviz.widgets.canvas import Canvas
from qviz.widgets.text import column

_RASTERS = ".tif,.tiff,.png,.jpg,.jpeg"


class MapPage(Page):
    """`painting` holds the classes and strokes, and `model` is fitted to them.

    All views share one canvas. It is always in the document, shown or not, because it is what restores
    the browser's strokes.
    """

    name = "map"
    settings_type, work_type = MapSettings, MapWork
    views: ClassVar = {
        "paint": ("Paint", "qviz.pages.map.paint:PaintView"),
        "compare": ("Side by side", "qviz.pages.map.paint:CompareView"),
        "accuracy": ("Accuracy", "qviz.pages.map.scores:AccuracyView"),
        "reads": ("Reads", "qviz.pages.map.scores:ReadsView"),
        "size": ("Training size", "qviz.pages.map.scores:SizeView"),
    }
    presets: ClassVar = {
        "QMSVM as published": {"method": "softmax", "subset_size": 60, "num_reads": 1000},
        "On the QPU emulator": {"sampler": "emulator", "rounds": 3},
        "Land cover in North Carolina": {"scene": "north-carolina"},
        "Cloud mask by Q-SVM": {"scene": "38-cloud", "method": "qsvc"},
    }
    uploads: ClassVar = {
        "image": FileControl(
            "Upload a scene…", _RASTERS, "GeoTIFF, PNG or JPEG; or a file a band.", "Data", True
        ),
        "labels": FileControl(
            "Import labels…", _RASTERS, "A raster to add as strokes; 0 is unlabelled.", "Data"
        ),
        "reference": FileControl("Upload its reference…", _RASTERS, "Class values to score against.", "Data"),
    }

    def build(self) -> list[Any]:
        self.built_in: dict[str, Source] = {}
        self.source: Source | None = None
        self.window: Window | None = None
        self.canvas_user: object = None
        self.samplers = dict(SAMPLER_LABELS)
        self._known: dict[str, Painting] = {}
        # Every stroke poses new problems, so only the last few fits' reads are ever asked for again.
        self.cache.max_bytes = 4 * 2**20
        self.canvas = Canvas(self._painted, self._zoomed, self.lock)
        self.frame = column(self.canvas)
        return [self.frame]

    @property
    def painting(self) -> Painting:
        """The open scene's classes and strokes. Assigning it is a step that the browser can undo."""
        return self.canvas.painting

    @painting.setter
    def painting(self, painting: Painting) -> None:
        with self.lock:
            self._keep(self._open_source(), painting)

    @property
    def labels(self) -> np.ndarray:
        """The painted class of each pixel, with 0 for unlabelled."""
        return self.painting.cover(self._open_source().scene.shape).raster()

    @property
    def result(self) -> Any:
        return self.view.mapped

    def add_strokes(self, strokes: list[Stroke]) -> None:
        with self.lock:
            self.painting = add_strokes(self.painting, strokes, self._open_source().names)

    def preset(self, name: str) -> dict[str, Any]:
        changes = super().preset(name)
        # A preset for the model is tried on the scene at hand.
        kept = ("scene", *BAND_FIELDS) if changes and "scene" not in changes else ()
        return {field: getattr(self.settings, field) for field in kept} | changes

    def read(self, role: str, paths: list[Path], data: dict[str, Any]) -> Any:
        if role == "image":
            return Source.own(read_scene(sorted(paths, key=_in_number_order), untrusted=True))
        raster = Raster.inspect(paths[0], untrusted=True)
        if role == "labels":
            source = self._open_source()
            return source, *import_strokes(raster, source.scene)
        if "image" not in data:
            raise ValueError("A reference belongs to a scene of your own. Upload that first.")
        return data["image"].with_reference(raster)

    def adopt(self, role: str) -> None:
        if role == "image":
            self.data.pop("reference", None)
            self.files.pop("reference", None)
        if role != "labels":
            return self.update(scene="own", **all_bands() if role == "image" else {})
        # Imported labels live on as strokes, so their file is not kept.
        (source, strokes, share), _ = self.data.pop(role), self.files.pop(role)
        if source is not self.source:
            raise ValueError("The scene changed while its labels were being read. Import them again.")
        self.add_strokes(strokes)
        self.describe("labels", note=_share_note(share))

    def follow_scene(self) -> Source | None:
        """Put the chosen scene and its painting on the canvas. Returns None if it must be loaded first."""
        if (source := self._chosen_source()) is None:
            return None
        digest = source.scene.digest
        known = self._known.get(digest)
        if source is self.source and self.settings.scene == "own" and digest not in self.work.paintings:
            self.status.fail(
                "action", ValueError("Those strokes are for another scene. Open it to see them.")
            )
        painting = self.work.paintings.get(digest, known or source.opening)
        replaced = painting is not (known or source.opening)
        if replaced or source is not self.source:
            if not self.source or self.source.scene.digest != digest:
                self.window = self.canvas_user = None
            self.source = source
            self.canvas.open_scene(digest + source.variant, source.scene.shape, painting, replaced)
        if replaced or digest not in self.work.paintings:
            self._painted(painting)
        return source

    def _chosen_source(self) -> Source | None:
        if self.settings.scene != "own":
            return self.built_in.get(self.settings.scene)
        if "image" not in self.data:
            raise ValueError("This uses a scene of your own. Upload it again, and its strokes come back.")
        return self.data.get("reference", self.data["image"])

    def _open_source(self) -> Source:
        if (source := self._chosen_source()) is None:
            raise ValueError("The chosen scene is not open yet. Wait for it, or choose another.")
        return source

    def _keep(self, source: Source, painting: Painting) -> None:
        self.work = MapWork(paintings=self.work.paintings | {source.scene.digest: painting})

    def _painted(self, painting: Painting) -> None:
        """Record what the canvas shows. Its scene may no longer be the chosen one."""
        assert self.source
        self._known[self.source.scene.digest] = painting
        self._keep(self.source, painting)

    def _zoomed(self, window: Window) -> None:
        if window != self.window:
            self.window = window
            # A zoom must not restart work that was cancelled.
            if not self.interrupted:
                self.refresh()


def _in_number_order(path: Path) -> tuple[int, str]:
    """Sort B2 before B10, whatever order the browser chose: the digest depends on it."""
    return len(path.name), path.name


def _share_note(share: float) -> str:
    return (
        "" if share == 1 else f"Too detailed to keep whole: a random {share:.1%} of the labels were imported."
    )


def map_page(
    scene: Any = None,
    labels: Any = None,
    reference: Any = None,
    class_names: Mapping[int, str] | None = None,
    **settings: Any,
) -> MapPage:
    """Return the map page. Other keywords are starting values of `MapSettings`.

    Parameters
    ----------
    scene : a raster's path, a path for each band, a rows × columns × bands array, a `Scene`, or the name
        of a built-in scene.
    labels : a raster or array to start painting from. 0 and nodata mean unlabelled.
    reference : a raster or array to score against. Without `labels`, starter strokes are computed from it.
    class_names : by the classes' values in those two.
    """
    if scene is None or (isinstance(scene, str) and scene in SCENES):
        if labels is not None or reference is not None or class_names:
            raise ValueError("labels, reference and class_names go with a scene of your own. Give that too.")
        return MapPage(**({"scene": scene} if scene else {}), **settings)
    scene = as_scene(scene)
    source, share = Source.own(scene), 1.0
    if reference is not None:
        source = source.with_reference(reference, class_names)
    if labels is not None:
        strokes, share = import_strokes(labels, scene)
        opening = add_strokes(Painting(), strokes, class_names or {})
        variant = hashlib.sha256(opening.model_dump_json().encode()).hexdigest()[:16]
        source = replace(source, opening=opening, variant=variant)
    elif reference is not None:
        source = source.with_starters(source.names)
    page = MapPage({"image": source}, scene="own", **settings)
    page.describe("labels", note=_share_note(share))
    return page
