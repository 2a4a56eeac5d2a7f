"""The two views on the canvas: painting, and maps side by side."""

from collections import defaultdict
from functools import partial
from typing import Any, ClassVar

from qviz.data.scenes import shrink
from qviz.data.stroke_sources import reference_patches
from qviz.data.strokes import Painting
from qviz.pages.map import fitting, pictures
from qviz.pages.map.base import DETAILS, MODEL, MapView
from qviz.pages.map.fitting import Mapped, Task
from qviz.pages.map.pictures import Pictures
from qviz.pages.map.settings import DISPLAY_BANDS, LAYERS, MapSettings
from qviz.pages.map.source import SCREEN, Source, preview_shape
from qviz.runtime import last
from qviz.studies.accuracy import MapComparison
from qviz.studies.mapping import fit_stages, method_name
from qviz.svm.one_versus_one import one_versus_one
from qviz.widgets.text import Text, dim, toolbar

_SHOWN = (*DISPLAY_BANDS, "stretch")
_RIVALS = {"stacked": "stacked", "published": "published rule", "random": "random bits", "classical": "SVC"}


class CanvasView(MapView):
    uses_canvas = True

    def parts(self) -> list[Any]:
        self.dimmed = [self.page.frame]
        self.summary = Text()
        # `run` tells its requests apart by the function that draws them.
        self.slots: dict[str, Any] = defaultdict(lambda: partial(self._show))
        return [self.summary]

    def prepare(self, s: MapSettings, source: Source) -> None:
        page = self.page
        if page.canvas_user is not self:
            # The pictures on the canvas are another view's or another scene's.
            page.canvas_user = self
            self.forget()
        page.canvas.opacity = s.opacity
        page.canvas.suggestions = [{"id": value, "name": name[:80]} for value, name in source.names.items()]
        chosen = zip((s.red, s.green, s.blue), source.rgb, strict=True)
        bands = tuple(number - 1 if number else usual for number, usual in chosen)
        self.run(self.slots["image"], pictures.image, source, bands, s.stretch, None)
        if window := self._to_sharpen(source, len(bands)):
            self.run(self.slots["sharp image"], pictures.image, source, bands, s.stretch, window)

    def overlay(self, mapped: Mapped, layers: dict[str, tuple[str, Any]]) -> None:
        colours = self.page.painting.colours
        self.run(self.slots["overlays"], pictures.overlays, mapped, layers, colours, None)
        window = self._to_sharpen(mapped.task.source, len(mapped.task.bands))
        # Asking for nothing stops the sharpening of a map that is out of date.
        wanted = layers if window and self.final else {}
        self.run(self.slots["sharp overlays"], pictures.overlays, mapped, wanted, colours, window)

    def summarise(self, s: MapSettings) -> None:
        self.run(self._show_scores, fitting.compare, self.final, s.buffer)

    def _to_sharpen(self, source: Source, bands: int) -> Any:
        """Return the visible window if the preview shows it coarser than a picture of its own would."""
        if not (window := self.page.window):
            return None
        coarse = preview_shape(source.scene, bands)[0] / source.scene.shape[0]
        sharp = pictures.screen_shape(window)[0] / (window[0].stop - window[0].start)
        return window if sharp > 1.1 * coarse else None

    def _show(self, drawn: Pictures) -> None:
        if drawn.source is self.page.source:
            for name, png in drawn.pngs.items():
                self.page.canvas.show(name, png, drawn.window)

    def _show_scores(self, scores: MapComparison | str | None) -> None:
        dim(scores is None, self.summary)
        if scores is None:
            return self.summary.show(self.summary.text if self.mapped and self.mapped.fit else "")
        if isinstance(scores, str):
            return self.summary.show(scores)
        (_, own), *others = scores.entries.items()
        rivals = ", ".join(f"{_RIVALS[key]} {entry.score.overall:.1%}" for key, entry in others)
        accuracy = f"Accuracy {own.score.overall:.1%}, balanced {own.score.balanced:.1%}"
        self.summary.show(f"{accuracy} ({rivals or '…'}). {scores.split.protocol}{self.pruning}")


class PaintView(CanvasView):
    controls = ("scene", "image", "reference", "labels", "layer", "opacity", *MODEL, *_SHOWN, *DETAILS)
    hints: ClassVar = {
        "Show where it is unsure, then paint there": {"layer": "uncertainty"},
        "Swap the annealer for random bits": {"sampler": "random", "layer": "map"},
    }

    def parts(self) -> list[Any]:
        self.fill = self.button(
            "Fill from reference", self._fill, "Copy a tenth of each listed class, in patches."
        )
        buttons = toolbar(
            self.fill,
            self.button("Clear strokes", self._clear, "Undo brings them back."),
            self.button("Start over", self._start_over, "Return to the opening classes and strokes."),
            self.button("Export GeoTIFF", lambda: self._export("map.tif"), "The map at full resolution."),
            self.button("Export PNG", lambda: self._export("map.png"), "The map at full resolution."),
            self.button("Export labels", self._export_labels, "The strokes as a GeoTIFF, for qviz classify."),
        )
        return [*super().parts(), buttons]

    def present(self, s: MapSettings, task: Task) -> None:
        canvas, mapped, referenced = self.page.canvas, self.mapped, bool(task.source.names)
        fit = mapped and mapped.fit
        self.fill.disabled = not referenced
        title = f"{LAYERS[s.layer]}: {method_name(fit.model)}" if fit else ""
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
            canvas.editable, canvas.panels = True, [{"title": title, "overlay": "layer"}]
            canvas.legend = [{"name": name, "colour": colour} for name, colour in keys.items()]
            canvas.dots = fit.annealed.positions.tolist() if fit and s.layer == "annealed" else []
        if mapped:
            self.overlay(mapped, {"layer": (s.layer, mapped.model)})
        self.summarise(s)

    def _fill(self) -> None:
        source, painting = self.task.source, self.page.painting
        classes = [value for value in painting.names if value in source.names] or list(source.names)
        shape, seed = source.scene.shape, len(painting.strokes)
        reference = source.reference_preview(shrink(shape, SCREEN))
        self.page.add_strokes(reference_patches(reference, classes, shape, 0.1, seed))

    def _clear(self) -> None:
        self.page.painting = Painting(classes=self.page.painting.classes)

    def _start_over(self) -> None:
        self.page.painting = self.task.source.opening

    def _export(self, name: str) -> None:
        self.export(
            name, fitting.export_map, self.final or self.task, self.page.painting, name, self.page.folder
        )

    def _export_labels(self) -> None:
        self.export(
            "labels.tif", fitting.export_labels, self.task.source.scene, self.page.painting, self.page.folder
        )


class CompareView(CanvasView):
    """The report's Figure 9."""

    controls = ("scene", "opacity", *MODEL, *_SHOWN, *DETAILS)
    hints: ClassVar = {
        "See the published rule's map": {"method": "softmax"},
        "Hide the image": {"opacity": 1},
    }

    def parts(self) -> list[Any]:
        self.baseline: tuple[Mapped | None, Any] = None, None
        return super().parts()

    def present(self, s: MapSettings, task: Task) -> None:
        canvas, mapped = self.page.canvas, self.mapped
        self.run(self._fitted_baseline, _baseline, self.final)
        titles = {"reference": "Reference"} if task.source.names else {}
        drawn = self.baseline[0] and self.baseline[0].model
        titles |= {"classical": "One-versus-one SVC", "model": method_name(drawn) if drawn else ""}
        with canvas.hold_sync():
            canvas.editable, canvas.dots = False, []
            canvas.panels = [{"title": title, "overlay": name} for name, title in titles.items()]
            canvas.legend = [entry.model_dump() for entry in self.page.painting.classes]
        if mapped and (mapped is self.baseline[0] or not mapped.fit):
            svc = mapped.fit and self.baseline[1]
            self.overlay(
                mapped,
                {"reference": ("reference", None), "classical": ("map", svc), "model": ("map", mapped.model)},
            )
        self.summarise(s)

    def _fitted_baseline(self, baseline: tuple[Mapped | None, Any]) -> None:
        if baseline[0]:
            self.baseline = baseline
            self.page.refresh()


def _baseline(mapped: Mapped | None) -> tuple[Mapped | None, Any]:
    return mapped, mapped and mapped.fit and last(fit_stages(mapped.fit.pixels, one_versus_one())).model
