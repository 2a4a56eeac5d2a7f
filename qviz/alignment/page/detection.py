"""The trained quantum kernel in an SVM, on clouds or any two classes."""

from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.alignment.detection import detections
from qviz.alignment.figures.detection import accuracy_figure, ascent_figure, mask_figure, tradeoff_figure
from qviz.alignment.page.pixels import PixelsView
from qviz.ui.plot import Plot
from qviz.ui.text import reveal, row


class DetectionView(PixelsView):
    own_controls = ("scale", "pixels", "steps")
    main = "detection"
    hints: ClassVar = {
        "Turn too far: the kernel wraps round": {"scale": 8.0},
        "Hardly turn. Does accuracy fall?": {"scale": 1 / 16},
    }

    def build(self) -> widgets.Widget:
        self.mask = Plot(height=260)
        self.ascent, self.accuracy, self.tradeoff = (Plot(height=210) for _ in range(3))
        self.detection = self.results.add(
            "detection", None, self.ascent, self.accuracy, self.mask, self.tradeoff
        )
        self.results.add("mask", self.mask.show, self.mask)
        self.results.add("tradeoff", self.tradeoff.show, self.tradeoff)
        return self.frame(self.mask, row(self.ascent, self.accuracy, self.tradeoff))

    def update(self, settings: Any) -> None:
        if not (pair := self.pair(settings)):
            return
        reveal(self.mask, pair.image is not None)
        self.detection.ask(detections, pair, settings.pixels, settings.steps, settings.seed)
        if result := self.detection.value:
            self.ascent.show(ascent_figure(result))
            self.accuracy.show(accuracy_figure(result))
            self.results["tradeoff"].ask(tradeoff_figure, result, settings.scale)
            if pair.image is not None:
                self.results["mask"].ask(mask_figure, result, settings.scale)
