"""The map page's state: the open scene, its reference, and its painting on the canvas."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from qviz.data.labels import ZERO, to_values
from qviz.data.rasters import Window
from qviz.mapping.canvas import Canvas
from qviz.mapping.page.fitting import Kept
from qviz.mapping.page.settings import BAND_FIELDS, SAMPLER_LABELS, SCENE_TITLES, MapSettings, all_bands
from qviz.mapping.page.source import Imported, Reference, Source, add_strokes
from qviz.mapping.page.uploads import ANSWERS, UPLOADS, Answers, LabelFile, read_image
from qviz.mapping.page.work import MapWork
from qviz.mapping.strokes import Painting, Stroke
from qviz.ui.archive import SavedPage
from qviz.ui.page import Page
from qviz.ui.text import column, reveal


class MapPage(Page):
    """`painting` holds the classes and strokes, and `model` is fitted to them. All views share one canvas."""

    name = "map"
    settings_type, work_type = MapSettings, MapWork
    views: ClassVar = {
        "paint": ("Paint", "qviz.mapping.page.paint:PaintView"),
        "compare": ("Side by side", "qviz.mapping.page.paint:CompareView"),
        "accuracy": ("Accuracy", "qviz.mapping.page.scores:AccuracyView"),
        "reads": ("Reads", "qviz.mapping.page.scores:ReadsView"),
        "size": ("Training size", "qviz.mapping.page.scores:SizeView"),
    }
    presets: ClassVar = {
        "The published rule, without stacking": {"method": "softmax", "subset_size": 60, "num_reads": 1000},
        "What fits an emulated annealer chip": {"sampler": "emulator", "rounds": 3},
        "Land cover in North Carolina": {"scene": "north-carolina"},
        "Clouds, by two-class Q-SVMs": {"scene": "38-cloud", "method": "qsvc"},
        "A quantum kernel in place of RBF": {"kernel": "angle"},
    }
    uploads: ClassVar = UPLOADS

    def build(self) -> list[Any]:
        self.source: Source | None = None
        """The scene on the canvas, which is the last one chosen that has opened."""
        self.reference: Reference | None = None
        self.reference_pending = False
        """Whether an uploaded reference is still being read, or waits for the user's answer."""
        self.imported: Imported | None = None
        self.latest: Kept | None = None
        """The last finished model."""
        self.carried: Kept | None = None
        """The one that was on show before the scene changed."""
        self.window: Window | None = None
        """The part of the scene that the canvas shows."""
        self.canvas_user: object = None
        """The view whose pictures are on the canvas."""
        self.samplers = dict(SAMPLER_LABELS)
        self._built_in: dict[str, Source] = {}
        self._in_browser: dict[str, Painting] = {}
        """By scene, the painting that the browser is known to hold. Any other must override its copy."""
        self._shown_work: MapWork | None = None
        # Every stroke poses new problems, so only the last few fits' reads are ever asked for again.
        self.cache.max_bytes = 4 * 2**20
        self.canvas = Canvas(self._painted, self._zoomed, self.lock)
        self.frame = column(self.canvas)
        for name in ("scene", "labels", "reference"):
            self.shared.add(name, None)
        return [self.frame]

    @property
    def painting(self) -> Painting:
        """The chosen scene's classes and strokes. Assigning it is a step that the browser can undo."""
        with self.lock:
            source = self.open_source()
            return self.work.painting(source) or source.opening

    @painting.setter
    def painting(self, painting: Painting) -> None:
        with self.lock:
            source, painting = self.open_source(), Painting.model_validate(painting)
            self.work = self.work.with_painting(source.key, painting).without_waiting(source)

    @property
    def legend(self) -> Painting:
        """The painting whose classes the map has: another scene's, without strokes, if its model is kept."""
        kept = self.carried if self.settings.keep_model else None
        return Painting(classes=kept.classes) if kept else self.canvas.painting

    @property
    def labels(self) -> np.ndarray:
        """The painted class of each pixel, with 0 for unlabelled. If 0 is a class, those are masked."""
        with self.lock:
            painting, shape = self.painting, self.open_source().scene.shape
        ids = painting.cover(shape).raster()
        return np.ma.masked_array(to_values(ids), ids == 0) if ZERO in painting.names else ids

    def add_strokes(
        self,
        strokes: list[Stroke],
        colours: Mapping[int, str] | None = None,
        names: Mapping[int, str] | None = None,
    ) -> None:
        """Paint on top. A new class takes its colour and name from these, by id, or from the reference."""
        with self.lock:
            if self.reference:
                colours = {**self.reference.colours, **(colours or {})}
                names = {**self.reference.names, **(names or {})}
            self.painting = add_strokes(self.painting, strokes, names or {}, colours)

    def preset(self, name: str) -> dict[str, Any]:
        changes = super().preset(name)
        # A preset for the model is tried on the scene at hand.
        kept = ("scene", *BAND_FIELDS) if changes and "scene" not in changes else ()
        return {field: getattr(self.settings, field) for field in (*kept, *ANSWERS["reference"])} | changes

    def read(self, role: str, paths: list[Path], data: dict[str, Any], settings: Any) -> Any:
        if role == "image":
            return read_image(paths)
        if role == "labels":
            answers = Answers.of(settings, role)
            return LabelFile(paths, Imported.of, self.open_source(), answers, self.painting)
        if not (source := data.get("image")):
            raise ValueError("A reference belongs to a scene of your own. Upload that first.")
        # The settings' answers were about any earlier reference. With none, a link gave them for this.
        answers = Answers() if "reference" in data else Answers.of(settings, role)
        return LabelFile(paths, Reference.of, source, answers, self.work.painting(source) or source.opening)

    def adopt(self, role: str) -> dict[str, Any]:
        upload, s = self.data[role], self.settings
        if role == "reference":
            return {"scene": "own", **upload.answers.settings(role)}
        if role == "labels":
            if upload.key != self.open_source().key:
                raise ValueError("The scene changed while its labels were being read. Import them again.")
            if upload.value:
                self._import(upload.value)
            return Answers().settings(role)
        decided = s.bands_within(len(upload.scene.band_names)) if s.scene == "own" else all_bands()
        if "reference" in self.data and not self.data["reference"].key.startswith(upload.scene.digest):
            self._drop("reference")
            decided |= Answers().settings("reference")
        return {"scene": "own", "keep_model": False, **decided}

    def _import(self, imported: Imported) -> None:
        """Imported labels live on as strokes, so neither their file nor the answers about it are kept."""
        self._drop("labels")
        self._set(self.settings.replace(**Answers().settings("labels")))
        self.add_strokes(imported.strokes, imported.colours, imported.names)
        self.imported = imported

    def _drop(self, role: str) -> None:
        for held in (self.data, self.files, self.file_names):
            held.pop(role, None)

    def _label_file(self, role: str) -> LabelFile | None:
        """Return an upload of labels if it is for the chosen scene."""
        file, source = self.data.get(role), self.chosen_source()
        return file if file and source and file.key.startswith(source.scene.digest) else None

    def slots(self, work: MapWork) -> dict[str, str]:
        return work.slots()

    def restored(self, slots: Mapping[str, str | None]) -> MapWork:
        work = self.work.with_slots(slots)
        before = self.work.paintings
        self._in_browser |= {key: each for key, each in work.paintings.items() if each is not before.get(key)}
        return work

    def joined(self, opened: MapWork, replace: bool) -> MapWork:
        own = [self.data["image"]] if "image" in self.data else []
        return self.work.joined(opened, [*self._built_in.values(), *own], replace)

    def snapshot(self) -> SavedPage:
        """Include the painting on show even if it is the opening one, but no labels not yet imported."""
        with self.lock:
            saved, work, source = super().snapshot(), self.work, self.chosen_source()
            if source and work.painting(source) is None:
                work = work.with_painting(source.key, source.opening)
            files = {role: entries for role, entries in saved.files.items() if role != "labels"}
            return SavedPage(saved.settings, work.model_dump(mode="json"), files)

    def prepare(self, saved: SavedPage) -> Callable[[bool], None]:
        if saved.files.get("reference"):  # In format 1, which has no such setting, 0 was unlabelled.
            saved = SavedPage({"reference_unlabelled": "0"} | saved.settings, saved.work, saved.files)
        open_it = super().prepare(saved)
        source = self.data.get("image")
        needs_ours = source and saved.settings.get("scene") == "own" and not saved.files.get("image")
        if not (source and needs_ours) or MapWork.of(saved.work).keys_on(source):
            return open_it

        def open_and_warn(replace: bool) -> None:
            open_it(replace)
            warning = "Those strokes are for another scene. Open it to see them."
            self.status.fail("action", ValueError(warning))

        return open_and_warn

    def update_shared(self) -> None:
        s, loading = self.settings, self.shared["scene"]
        own = {"own": "Your scene"} if "image" in self.data or s.scene == "own" else {}
        self.describe("scene", choices=SCENE_TITLES | own)
        self.describe("reference", hidden=s.scene != "own", folded=False)
        self.describe("labels", folded=s.scene != "own")
        self._describe_answers()
        self.canvas.owner = self.storage.owner
        if s.scene not in ("own", *self._built_in):
            loading.ask(Source.built_in, s.scene)
            if loading.complete:
                self._built_in[s.scene] = loading.value
        source, self.reference, self.reference_pending = self.chosen_source(), None, False
        reveal(self.frame, source and self.view.uses_canvas)
        reveal(self.view.content, source)
        if source:
            self.describe("scene", note=source.note)
            self._follow_scene(source)
            self._follow_label_files(source)
        elif s.scene == "own":
            raise ValueError("This uses a scene of your own. Upload it again, and its strokes come back.")

    def _follow_scene(self, source: Source) -> None:
        """Put a scene and its painting on the canvas."""
        if source is self.source and self.work is self._shown_work:
            return
        painting, moved = self.painting, not self.source or self.source.key != source.key
        if moved:
            self.window = self.canvas_user = None
            self.carried = self.latest if self.latest and self.latest.key != source.key else None
        if moved or painting != self.canvas.painting:
            is_news = painting != self._in_browser.get(source.key, source.opening)
            self.canvas.open_scene(source.key, source.scene.shape, painting, is_news)
        self.source, self._shown_work, self._in_browser[source.key] = source, self.work, painting

    def _describe_answers(self) -> None:
        """Show the controls that settle what an uploaded file of labels leaves unclear."""
        for role, (field, unlabelled) in ANSWERS.items():
            file = self._label_file(role)
            columns = [*file.columns, getattr(self.settings, field)] if file and file.is_vector else []
            choices = {name: name or "Choose…" for name in ("", *columns)}
            self.describe(field, hidden=not any(columns), folded=False, choices=choices)
            self.describe(unlabelled, hidden=not file or file.is_vector, folded=bool(file and file.value))

    def _follow_label_files(self, source: Source) -> None:
        painting, read = self.canvas.painting, {}
        for role in ANSWERS:
            if file := self._label_file(role):
                classes = (self.legend if role == "reference" else painting).classes
                self.shared[role].ask(file.read, Answers.of(self.settings, role), file.deciding(classes))
                read[role] = self.shared[role].value
        self.reference = read.get("reference", source.reference)
        self.reference_pending = "reference" in read and not self.reference
        if read.get("reference"):
            name = self.file_names["reference"][0]
            self.describe("reference", note=f"{name}. {read['reference'].labels.note}")
        elif self.reference_pending and not self.shared["reference"].error:
            self.describe("reference", note="")
        if read.get("labels"):
            self._import(read["labels"])
        elif "labels" not in read and self.imported and self.imported.strokes[0] in painting.strokes:
            self.describe("labels", note=self.imported.note)

    def chosen_source(self) -> Source | None:
        """Return the scene that the settings name, or None until it is open."""
        scene = self.settings.scene
        return self.data.get("image") if scene == "own" else self._built_in.get(scene)

    def open_source(self) -> Source:
        """Like `chosen_source`, but raise if the scene is not open."""
        if (source := self.chosen_source()) is None:
            raise ValueError("The chosen scene is not open yet. Wait for it, or choose another.")
        return source

    def _painted(self, painting: Painting) -> None:
        """Record an edit that the browser has stored. Its scene may no longer be the chosen one."""
        assert self.source
        self._in_browser[self.source.key] = painting
        with self._all_or_nothing():
            self.record(self.work.with_painting(self.source.key, painting))
            if (alone := self.work.without_waiting(self.source)) != self.work:
                self.work = alone

    def _zoomed(self, window: Window) -> None:
        if window != self.window:
            self.window = window
            self.refresh()
