"""Gradient ascent on the toy, from many starts, with and without pre-training."""

from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.alignment.climbing import GROWTHS, Climb, climbs
from qviz.alignment.figures.training import climb_figure, success_figure
from qviz.ui.plot import Plot
from qviz.ui.text import column, row
from qviz.ui.view import View


class TrainingView(View):
    controls = ("training_n", "starts", "passes", "seed")
    main = "paths"
    hints: ClassVar = {
        "Is plain ascent enough at N = 6?": {"training_n": 6},
        "Does a larger budget rescue it?": {"training_n": 100, "passes": 200},
    }

    def build(self) -> widgets.Widget:
        self.paths, self.success = [Plot(height=270) for _ in GROWTHS], Plot(height=220)
        self.results.add("paths", self.draw_paths, *self.paths)
        self.results.add("success", self.draw_success, self.success)
        return column(row(*self.paths), self.success)

    def update(self, settings: Any) -> None:
        options = {"starts": settings.starts, "steps": settings.passes, "random_state": settings.seed}
        self.results["paths"].ask(climbs, (settings.training_n,), **options)
        self.results["success"].ask(climbs, (4, 8, 16, 32, 64, 128, 256), **options)

    def draw_paths(self, results: tuple[Climb, ...]) -> None:
        for plot, result in zip(self.paths, results, strict=True):
            plot.show(climb_figure(result))

    def draw_success(self, results: tuple[Climb, ...]) -> None:
        self.success.show(success_figure(results))
