"""The two views on the canvas: painting, and maps side by side."""

from typing import Any, ClassVar

import ipywidgets as widgets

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
from qviz.svm.one_versus_one import OneVersusOne
from qviz.ui.text import Text, toolbar

_SHOWN = (*DISPLAY_BANDS, "stretch")
_SEE_RIVALS = " The Accuracy tab shows what random bits and classical methods score."
_EXPORTS = {
    "Map (GeoTIFF)": "map.tif",
    "Map (PNG)": "map.png",
    "Confidence (GeoTIFF)": "confidence.tif",
    "Areas and accuracy (CSV)": "report.csv",
    "Strokes as a raster (GeoTIFF)": "labels.tif",
    "Strokes as polygons (GeoPackage)": "labels.gpkg",
    "Strokes as polygons (GeoJSON)": "labels.geojson",
}


class CanvasView(MapView):
    uses_canvas = True

    def parts(self) -> list[Any]:
        self.summary, self.protocol, frame = Text(kind="lead"), Text(), self.page.frame
        self.map.parts += (frame,)
        self.pictures = {
            name: self.results.add(name, self._show, *([] if "sharp" in name else [frame]))
            for name in ("image", "overlays", "sharp image", "sharp overlays")
        }
        self.scores = self.results.add("scores", None, self.summary, self.protocol)
        return [self.summary, self.protocol]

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
        page = self.page
        page.canvas.notes = {str(n): f"{count:,} px" for n, count in mapped.coverage.counts().items()}
        checks = any(layer in ("reference", "errors") for layer, _ in layers.values())
        if checks and page.reference_pending:
            return
        drawn = mapped, page.reference if checks else None, layers, page.legend.colours, page.settings.smooth
        self.pictures["overlays"].ask(pictures.overlays, *drawn, None)
        if self.map.complete and (window := self._to_sharpen(mapped.task.source, len(mapped.task.bands))):
            self.pictures["sharp overlays"].ask(pictures.overlays, *drawn, window)

    def summarise(self, s: MapSettings) -> None:
        # The rivals would cost every stroke several more fits, so they are left to the Accuracy view.
        scores = self.score(self.scores, s, 1)
        if isinstance(scores, str):
            self.summary.show(scores)
            self.protocol.show(self.caveats.strip())
        elif scores:
            overall, balanced = scores.score.overall, scores.score.balanced
            self.summary.show(f"Accuracy {overall:.1%}, or {balanced:.1%} with classes counted equally.")
            rivals = "" if s.keep_model else _SEE_RIVALS
            self.protocol.show(scores.split.protocol + self.caveats + rivals)

    def headline(self) -> str:
        return self.summary.text if self.scores.complete else ""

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
    controls = ("smooth", "layer", "opacity", *DATA, *MODEL, *_SHOWN, *DETAILS)
    leading = ("smooth", "layer", *MapView.leading)
    hints: ClassVar = {
        "Show where it is unsure, then paint there": {"layer": "uncertainty"},
        "Map each pixel on its own": {"smooth": 0, "layer": "map"},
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
        self.format = widgets.Dropdown(options=_EXPORTS, tooltip="What to export")
        self.format.observe(self.guard(self._choose_export), "value")
        self.export = self.button("Export", self._export, "Download it, at the scene's full resolution.")
        self.map.parts += (self.export,)
        return [toolbar(*edits, self.format, self.export).add_class("qviz-map-actions"), *super().parts()]

    def present(self, s: MapSettings, task: Task) -> None:
        canvas, mapped, referenced = self.page.canvas, self.map.value, bool(self.page.reference)
        self.fill.disabled = not referenced
        if not mapped:
            return
        fit, draft = mapped.fit, "" if self.map.complete else " (draft)"
        title = f"{LAYERS[s.layer]}{draft}: {method_name(fit.model)}" if fit else ""
        if fit and s.smooth and s.layer != "annealed":
            title += ", smoothed classically"
        if task.kept:
            title += " (the last scene's model)"
        if s.layer in ("reference", "errors") and not referenced:
            title = "This layer needs a reference map"
        elif s.layer == "reference":
            title = "Reference, for the listed classes"
        keys = pictures.LEGENDS.get(s.layer, {})
        if task.kept and not keys:
            keys = {entry.name: entry.colour for entry in task.kept.classes}
        dotted = fit and s.layer == "annealed" and not task.kept
        with canvas.hold_sync():
            canvas.panels = [{"title": title, "overlay": "layer"}]
            canvas.legend = [{"name": name, "colour": colour} for name, colour in keys.items()]
            canvas.dots = fit.annealed.positions.tolist() if dotted else []
        self.overlay(mapped, {"layer": (s.layer, mapped.model)})
        self.summarise(s)

    def _fill(self) -> None:
        painting, reference = self.page.painting, self.page.reference
        if not reference:
            raise ValueError("This scene has no reference to fill from.")
        classes = [label for label in painting.names if label in reference.names] or list(reference.names)
        shape, seed = self.page.open_source().scene.shape, len(painting.strokes)
        labels = reference.preview(shrink(shape, SCREEN))
        self.page.add_strokes(reference_patches(labels, classes, shape, 0.1, seed))

    def _clear(self) -> None:
        self.page.painting = Painting(classes=self.page.painting.classes)

    def _start_over(self) -> None:
        self.page.painting = self.page.open_source().opening

    def _choose_export(self, _: Any) -> None:
        """Let the strokes be exported at any time. Any other export waits for the finished map."""
        others = tuple(part for part in self.map.parts if part is not self.export)
        self.map.parts = others if self.format.value.startswith("labels") else (*others, self.export)
        self.export.disabled = False
        self.results.show_status()

    def _export(self) -> None:
        page, name = self.page, self.format.value
        if name.startswith("labels"):
            scene = page.open_source().scene
            return page.export(name, fitting.export_labels, name, scene, page.painting, page.folder)
        if name == "report.csv" and page.reference_pending:
            raise ValueError("The report needs the reference, which has not been read yet.")
        state = self.map.finished(), page.legend, page.settings, page.reference
        page.export(name, fitting.export_map, name, *state, page.folder)


class CompareView(CanvasView):
    """The RAISE report's Figure 9."""

    controls = ("smooth", "opacity", *DATA, *MODEL, *_SHOWN, *DETAILS)
    leading = ("smooth", "opacity", *MapView.leading)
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
            titles["classical"] = "Classical SVM (one-versus-one SVC)"
            titles["model"] = method_name(mapped.model) if mapped.fit else ""
            with canvas.hold_sync():
                canvas.panels = [{"title": title, "overlay": name} for name, title in titles.items()]
                canvas.legend = [entry.model_dump() for entry in self.page.legend.classes]
            maps = {"classical": ("map", self.baseline.value), "model": ("map", mapped.model)}
            self.overlay(mapped, {"reference": ("reference", None), **maps})
        self.summarise(s)


def _baseline(mapped: Mapped) -> Any:
    return mapped.fit and last(fit_stages(mapped.fit.pixels, OneVersusOne())).model
