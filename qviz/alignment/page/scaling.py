"""The paper's Figure 2: how the landscape flattens as data is added."""

from collections.abc import Iterator
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.alignment.figures.toy import overlay_figure
from qviz.alignment.figures.training import gradual_figure, scaling_figure
from qviz.alignment.page.pixels import PixelsView
from qviz.alignment.page.toy import ZoomPlot
from qviz.alignment.scaling import gradual_runs, mean_against_size
from qviz.ui.plot import Plot
from qviz.ui.text import column, row


class ScalingView(PixelsView):
    own_controls = ("overlay", "largest", "pool")
    main = "means"
    hints: ClassVar = {
        "Narrow the window. Do the two still agree?": {"pool": 100},
        "Fit up to N = 1,000": {"largest": 1000},
    }

    def build(self) -> widgets.Widget:
        self.overlay = ZoomPlot(self, "overlay", overlay_figure, height=215)
        self.means, self.gradual = Plot(height=215), Plot(height=230)
        self.results.add("means", self.draw_means, self.means)
        self.results.add("gradual", self.draw_gradual, self.gradual)
        return column(row(self.overlay, self.means), self.frame(self.gradual))

    def update(self, settings: Any) -> None:
        self.results["means"].ask(mean_against_size, range(2, settings.largest + 1, 2))
        self.overlay.draw(settings.overlay)
        if pair := self.pair(settings):
            self.results["gradual"].ask(self._both, pair, settings.pool, settings.seed)

    @staticmethod
    def _both(pair: Any, pool: int, seed: int) -> Iterator[Any]:
        return zip(*(gradual_runs(data, pool, random_state=seed) for data in (None, pair)), strict=True)

    def draw_means(self, result: Any) -> None:
        self.means.show(scaling_figure(result))

    def draw_gradual(self, results: Any) -> None:
        self.gradual.show(gradual_figure(results, self.page.settings.pool))
