"""The RAISE report's own test of its predictors: Figures 3 and 4."""

from typing import Any, ClassVar

from qviz.regression.comparison import Comparison
from qviz.regression.figures import comparison as figures
from qviz.regression.protocols import FIGURE_4_REMARK
from qviz.search.page.settings import SearchSettings
from qviz.search.published import extrapolation_study
from qviz.ui.plot import Plot
from qviz.ui.text import Table, Text, column, row
from qviz.ui.view import View

_INTRODUCTION = (
    "CoE RAISE's report on quantum annealing (Figures 3 and 4) predicts a run's final accuracy from its "
    "first quarter. Its pQSVR recombines an annealer's reads; the hybrid solver searches piece by piece."
)


class ReportView(View):
    main = "comparison"
    controls = ("sampler", "num_reads", "splits", "seed")
    leading = ("splits", "sampler", "num_reads")
    hints: ClassVar = {"Emulate the report's quantum annealer": {"sampler": "emulator", "splits": 10}}

    def build(self) -> Any:
        self.split, self.splits, self.table = Plot(height=260), Plot(height=260), Table()
        self.results.add("comparison", self.draw, self.split, self.splits, self.table)
        return column(Text(_INTRODUCTION, kind="lead"), row(self.split, self.splits), self.table)

    def update(self, settings: SearchSettings) -> None:
        options = settings.model_dump(include={"splits", "num_reads"})
        self.results["comparison"].ask(
            extrapolation_study, samplers=(settings.sampler,), random_state=settings.seed, **options
        )

    def draw(self, result: Comparison) -> None:
        self.split.show(figures.predicted(result, "final accuracy"))
        self.splits.show(figures.scores(result))
        text = result.readable().drop(columns="Time")
        self.table.show(
            list(text),
            text.to_numpy().tolist(),
            title="20 runs each to train, validate and test",
            caption=" ".join([*result.failures.values(), FIGURE_4_REMARK]),
            colours=list(map(figures.method_colour, result.experiment.methods)),
        )
