"""One search, step by step."""

from typing import Any, ClassVar

from qviz.figures import search as figures
from qviz.pages.search.inputs import SearchView, open_curves, workflow
from qviz.pages.search.settings import SearchSettings
from qviz.studies.replay import Search
from qviz.studies.search import SearchComparison, Workflow, rivals
from qviz.widgets.plot import Plot
from qviz.widgets.text import column, row


def _search(source: Any, plan: Workflow, seed: int) -> Search:
    return plan.run(open_curves(*source), seed)


class ReplayView(SearchView):
    search_controls = ("predictor", "sampler", "use_hyperparameters", "num_reads", "seed")
    hints: ClassVar = {
        "Judge after one epoch": {"fraction": 0.01},
        "Trust the predictor's first choice": {"finish": 1},
        "Swap the annealer for random bits": {"predictor": "random-bits"},
    }

    def build(self) -> Any:
        self.curves, self.prediction, self.progress = Plot(height=230), Plot(height=230), Plot(height=190)
        return column(row(self.curves, self.prediction), self.progress)

    def update(self, settings: SearchSettings) -> None:
        annealed = settings.predictor in ("qsvr", "ensemble")
        self.page.describe("sampler", note="" if annealed else "No effect on this predictor.")
        plots = [self.curves, self.prediction, self.progress]
        self.run(self.draw, _search, self.source(settings), workflow(settings), settings.seed, dim=plots)

    def draw(self, search: Search) -> None:
        settings = self.page.settings
        found = {settings.predictor: search} | rivals(search, settings.seed)
        self.describe_curves(search.curves)
        self.curves.show(figures.curves_figure(search))
        self.prediction.show(figures.prediction_figure(search))
        self.progress.show(
            figures.progress_figure(SearchComparison({name: (one,) for name, one in found.items()}))
        )
