"""One search, step by step."""

from typing import Any, ClassVar

from qviz.search import figures
from qviz.search.page.inputs import SearchView
from qviz.search.page.settings import SearchSettings
from qviz.search.workflow import SearchComparison
from qviz.ui.plot import Plot
from qviz.ui.text import Text, column, row


class ReplayView(SearchView):
    search_controls = ("predictor", "sampler", "use_hyperparameters", "num_reads", "seed")
    hints: ClassVar = {
        "Judge after one epoch": {"fraction": 0.01},
        "Trust the predictor's first choice": {"finish": 1},
        "Swap the annealer for random bits": {"predictor": "random-bits"},
    }

    def build(self) -> Any:
        self.curves, self.prediction, self.progress = Plot(height=290), Plot(height=290), Plot(height=220)
        self.chosen = Text(kind="lead")
        self.declare(self.draw, self.chosen, self.curves, self.prediction, self.progress)
        return column(self.chosen, row(self.curves, self.prediction), self.progress)

    def update(self, settings: SearchSettings) -> None:
        self.compare(1, (settings.predictor,))

    def draw(self, comparison: SearchComparison) -> None:
        self.chosen.show(comparison.first.summary)
        self.curves.show(figures.curves_figure(comparison.first))
        self.prediction.show(figures.prediction_figure(comparison.first))
        self.progress.show(figures.progress_figure(comparison))
