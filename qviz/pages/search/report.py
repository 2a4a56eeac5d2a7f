"""The RAISE report's own test of its predictors: Figures 3 and 4."""

from typing import Any, ClassVar

from qviz.figures import extrapolation as figures
from qviz.figures.search import METHODS, label
from qviz.pages.search.settings import SearchSettings
from qviz.pages.view import View
from qviz.studies.extrapolation import Extrapolation, extrapolation_study
from qviz.widgets.plot import Plot
from qviz.widgets.text import Table, column, row


class ReportView(View):
    controls = ("sampler", "num_reads", "splits", "seed")
    hints: ClassVar = {"Emulate the report's QPU": {"sampler": "emulator", "splits": 10}}

    def build(self) -> Any:
        self.split, self.splits, self.table = Plot(height=300), Plot(height=300), Table()
        return column(row(self.split, self.splits), self.table)

    def update(self, settings: SearchSettings) -> None:
        self.page.describe("sampler", note="")
        chosen = settings.splits, settings.sampler, settings.num_reads, settings.seed
        self.run(self.draw, extrapolation_study, *chosen, dim=[self.split, self.splits, self.table])

    def draw(self, result: Extrapolation) -> None:
        self.split.show(figures.split_figure(result))
        self.splits.show(figures.splits_figure(result))
        summary = result.summary
        self.table.show(
            ["Predictor", "Mean R²", "Median R²", "Best R²", "Lowest energy, mean", "The report's mean R²"],
            [
                [label(name), *(f"{value:.2f}".replace("nan", "–") for value in row)]
                for name, row in summary.iterrows()
            ],
            title="20 runs each to train, validate and test",
            caption="The report's figures come from other curves, so compare the order, not the values.",
            colours=[METHODS[name][1] for name in summary.index],
        )
