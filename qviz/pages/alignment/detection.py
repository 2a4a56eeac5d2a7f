"""The trained quantum kernel in an SVM, on clouds or any two classes."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.figures.alignment_detection import accuracy_figure, ascent_figure, mask_figure, tradeoff_figure
from qviz.pages.alignment.pixels import PixelsView
from qviz.studies.alignment_detection import Detection, detections
from qviz.widgets.plot import Plot
from qviz.widgets.text import column, reveal, row


class MaskPlot(Plot):
    """The maps are drawn as pictures, so the values to download are computed when asked for."""

    table: Callable[[], Any]

    def to_csv(self) -> bytes:
        from qviz.data.tables import to_csv

        return to_csv(self.table())


class DetectionView(PixelsView):
    own_controls = ("scale", "pixels", "steps")
    hints: ClassVar = {
        "Turn too far: the kernel wraps round": {"scale": 8.0},
        "Hardly turn. Does accuracy fall?": {"scale": 1 / 16},
    }

    def build(self) -> widgets.Widget:
        self.results[self.draw] = None  # the first entry is the page's result
        self.mask = MaskPlot(height=260)
        self.ascent, self.accuracy, self.tradeoff = (Plot(height=210) for _ in range(3))
        self.maps = column(self.mask)
        return self.frame(self.maps, row(self.ascent, self.accuracy, self.tradeoff))

    def update(self, settings: Any) -> None:
        if pair := self.pair(settings):
            plots = [self.mask, self.ascent, self.accuracy, self.tradeoff]
            self.run(self.draw, detections, pair, settings.pixels, settings.steps, settings.seed, dim=plots)
            if (result := self.results[self.draw]) and result.pixels is pair:
                self._draw_scaled(result, settings.scale)

    def draw(self, result: Detection) -> None:
        self.ascent.show(ascent_figure(result))
        self.accuracy.show(accuracy_figure(result))
        self._draw_scaled(result, self.page.settings.scale)

    def _draw_scaled(self, result: Detection, scale: float) -> None:
        reveal(self.maps, result.pixels.image is not None)
        if result.pixels.image is not None:
            self.mask.table = partial(result.mask_table, scale)
            self.run(self.mask.show, mask_figure, result, scale)
        self.run(self.tradeoff.show, tradeoff_figure, result, scale)
