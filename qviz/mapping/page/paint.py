"""The two views on the canvas: painting, and maps side by side."""

from typing import Any, ClassVar

from qviz.data.scenes import shrink
from qviz.mapping.fitting import fit_stages, method_name
from qviz.mapping.page import fitting, pictures
from qviz.mapping.page.base import DATA, DETAILS, MODEL, MapView
from qviz.mapping.page.fitting import Mapped, Task
from qviz.mapping.page.pictures import Pictures
from qviz.mapping.page.settings import DISPLAY_BANDS, LAYERS, MapSettings
from qviz.mapping.page.source import SCREEN, Source, preview_shape
from qviz.mapping.stroke_sources import reference_patches
from qviz.mapping.strokes import Painting
from qviz.runtime import last
from qviz.svm.one_versus_one import one_versus_one
from qviz.ui.text import Text, toolbar

_SHOWN = (*DISPLAY_BANDS, "stretch")
_RIVALS = {"stacked": "stacked", "published": "published rule", "random": "random bits", "classical": "SVC"}


class CanvasView(MapView):
    uses_canvas = True
    editable = False

    def parts(self) -> list[Any]:
        self.summary, frame = Text(), self.page.frame
        self.map.parts += (frame,)
        self.pictures = {
            name: self.results.add(name, self._show, *([] if "sharp" in name else [frame]))
            for name in ("image", "overlays", "sharp image", "sharp overlays")
        }
        self.scores = self.results.add("scores", None, self.summary)
        return [self.summary]

    def prepare(self, s: MapSettings, source: Source) -> None:
        page, canvas, reference = self.page, self.page.canvas, self.page.reference
        if page.canvas_user is not self:
            # What the canvas shows is another view's or another scene's.
            page.canvas_user = self
            for result in self.pictures.values():
                result.forget()
            with canvas.hold_sync():
                canvas.editable, canvas.panels = self.editable, [{"title": "", "overlay": "layer"}]
                canvas.notes, canvas.dots, canvas.legend = {}, [], []
        canvas.opacity = s.opacity
        names, colours = (reference.names, reference.colours) if reference else ({}, {})
        canvas.suggestions = [{"id": n, "name": name, "colour": colours.get(n)} for n, name in names.items()]
        chosen = zip((s.red, s.green, s.blue), source.rgb, strict=True)
        bands = tuple(number - 1 if number else usual for number, usual in chosen)
        self.pictures["image"].ask(pictures.image, source, bands, s.stretch, None)
        if window := self._to_sharpen(source, len(bands)):
            self.pictures["sharp image"].ask(pictures.image, source, bands, s.stretch, window)

    def overlay(self, mapped: Mapped, layers: dict[str, tuple[str, Any]]) -> None:
        canvas = self.page.canvas
        canvas.notes = {str(label): f"{count:,} px" for label, count in mapped.coverage.counts().items()}
        checks = any(layer in ("reference", "errors") for layer, _ in layers.values())
        if checks and self.page.reference_pending:
            return
        drawn = mapped, self.page.reference if checks else None, layers, canvas.painting.colours
        self.pictures["overlays"].ask(pictures.overlays, *drawn, None)
        if self.map.complete and (window := self._to_sharpen(mapped.task.source, len(mapped.task.bands))):
            self.pictures["sharp overlays"].ask(pictures.overlays, *drawn, window)

    def summarise(self, s: MapSettings) -> None:
        # Without a reference each rival costs several fits, so they are left to the Accuracy view.
        scores = self.score(self.scores, s, None if self.page.reference else 1)
        if isinstance(scores, str):
            self.summary.show(scores)
        elif scores:
            (_, own), *others = scores.entries.items()
            rivals = [f"{_RIVALS[key]} {entry.score.overall:.1%}" for key, entry in others]
            if self.page.reference and not self.scores.complete:
                rivals.append("…")
            accuracy = f"Accuracy {own.score.overall:.1%}, balanced {own.score.balanced:.1%}"
            beside = f" ({', '.join(rivals)})" if rivals else ""
            self.summary.show(f"{accuracy}{beside}. {scores.split.protocol}{self.pruning}")

    def _to_sharpen(self, source: Source, bands: int) -> Any:
        """Return the visible window if the preview shows it coarser than a picture of its own would."""
        if not (window := self.page.window):
            return None
        coarse = preview_shape(source.scene, bands)[0] / source.scene.shape[0]
        sharp = pictures.screen_shape(window)[0] / (window[0].stop - window[0].start)
        return window if sharp > 1.1 * coarse else None

    def _show(self, drawn: Pictures) -> None:
        for name, png in drawn.pngs.items():
            self.page.canvas.show(name, png, drawn.window)


class PaintView(CanvasView):
    editable = True
    controls = (
        *("scene", "image", "reference", "reference_unlabelled", "labels", "unlabelled"),
        *("layer", "opacity", *MODEL, *_SHOWN, *DETAILS),
    )
    hints: ClassVar = {
        "Show where it is unsure, then paint there": {"layer": "uncertainty"},
        "Swap the annealer for random bits": {"sampler": "random", "layer": "map"},
    }

    def parts(self) -> list[Any]:
        self.fill = self.button(
            "Fill from reference", self._fill, "Copy a tenth of each listed class, in patches."
        )
        edits = (
            self.fill,
            self.button("Clear strokes", self._clear, "Undo brings them back."),
            self.button("Start over", self._start_over, "Return to the opening classes and strokes."),
        )
        for button in edits:
            button.add_class("qviz-edits-painting")
        exports = (
            self.button("Export GeoTIFF", lambda: self._export("map.tif"), "The map at full resolution."),
            self.button("Export PNG", lambda: self._export("map.png"), "The map at full resolution."),
        )
        self.map.parts += exports
        labels = self.button(
            "Export labels", self._export_labels, "The strokes as a GeoTIFF, for qviz classify."
        )
        return [*super().parts(), toolbar(*edits, *exports, labels)]

    def present(self, s: MapSettings, task: Task) -> None:
        canvas, mapped, referenced = self.page.canvas, self.map.value, bool(self.page.reference)
        self.fill.disabled = not referenced
        if not mapped:
            return
        fit, draft = mapped.fit, "" if self.map.complete else " (draft)"
        title = f"{LAYERS[s.layer]}{draft}: {method_name(fit.model)}" if fit else ""
        if s.layer in ("reference", "errors") and not referenced:
            title = "This layer needs a reference map"
        elif s.layer == "reference":
            title = "Reference, for the listed classes"
        ends = {
            "sure": pictures.UNCERTAINTY[0],
            "leaning": pictures.UNCERTAINTY[3],
            "a tie": pictures.UNCERTAINTY[-1],
        }
        keys = {"uncertainty": ends, "errors": pictures.ERRORS}.get(s.layer, {})
        with canvas.hold_sync():
            canvas.panels = [{"title": title, "overlay": "layer"}]
            canvas.legend = [{"name": name, "colour": colour} for name, colour in keys.items()]
            canvas.dots = fit.annealed.positions.tolist() if fit and s.layer == "annealed" else []
        self.overlay(mapped, {"layer": (s.layer, mapped.model)})
        self.summarise(s)

    @property
    def _source(self) -> Source:
        assert self.page.source
        return self.page.source

    def _fill(self) -> None:
        painting, reference = self.page.painting, self.page.reference
        if not reference:
            raise ValueError("This scene has no reference to fill from.")
        classes = [label for label in painting.names if label in reference.names] or list(reference.names)
        shape, seed = self._source.scene.shape, len(painting.strokes)
        labels = reference.preview(shrink(shape, SCREEN))
        self.page.add_strokes(reference_patches(labels, classes, shape, 0.1, seed))

    def _clear(self) -> None:
        self.page.painting = Painting(classes=self.page.painting.classes)

    def _start_over(self) -> None:
        self.page.painting = self._source.opening

    def _export(self, name: str) -> None:
        page = self.page
        page.export(name, fitting.export_map, self.map.finished(), page.painting, name, page.folder)

    def _export_labels(self) -> None:
        page = self.page
        page.export("labels.tif", fitting.export_labels, self._source.scene, page.painting, page.folder)


class CompareView(CanvasView):
    """The report's Figure 9."""

    controls = (*DATA, "opacity", *MODEL, *_SHOWN, *DETAILS)
    hints: ClassVar = {
        "See the published rule's map": {"method": "softmax"},
        "Hide the image": {"opacity": 1},
    }

    def parts(self) -> list[Any]:
        self.baseline = self.results.add("baseline", None, self.page.frame)
        return super().parts()

    def present(self, s: MapSettings, task: Task) -> None:
        canvas, mapped = self.page.canvas, self.map.value
        if self.map.complete:
            self.baseline.ask(_baseline, mapped)
        if self.baseline.complete:
            titles = {"reference": "Reference"} if self.page.reference else {}
            titles |= {
                "classical": "One-versus-one SVC",
                "model": method_name(mapped.model) if mapped.fit else "",
            }
            with canvas.hold_sync():
                canvas.panels = [{"title": title, "overlay": name} for name, title in titles.items()]
                canvas.legend = [entry.model_dump() for entry in canvas.painting.classes]
            maps = {"classical": ("map", self.baseline.value), "model": ("map", mapped.model)}
            self.overlay(mapped, {"reference": ("reference", None), **maps})
        self.summarise(s)


def _baseline(mapped: Mapped) -> Any:
    return mapped.fit and last(fit_stages(mapped.fit.pixels, one_versus_one())).model
