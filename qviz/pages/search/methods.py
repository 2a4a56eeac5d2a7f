"""Every predictor against the simple rivals, over many seeds."""

from typing import Any, ClassVar

from qviz.figures import search as figures
from qviz.pages.search.inputs import SearchView
from qviz.pages.search.settings import SearchSettings
from qviz.studies.curve_predictor import PREDICTORS
from qviz.studies.search import SearchComparison
from qviz.widgets.plot import Plot
from qviz.widgets.text import Table, column


class MethodsView(SearchView):
    search_controls = ("sampler", "use_hyperparameters", "num_reads", "seeds", "seed")
    hints: ClassVar = {
        "Give everyone few epochs": {"fraction": 0.02, "train": 5, "finish": 3},
        "See the last value win on MLPF": {"dataset": "mlpf", "fraction": 0.01, "train": 5, "finish": 2},
    }

    def build(self) -> Any:
        self.regret, self.table = Plot(height=310), Table()
        return column(self.regret, self.table)

    def update(self, settings: SearchSettings) -> None:
        self.compare(self.draw, settings.seeds, PREDICTORS, [self.regret, self.table])

    def draw(self, comparison: SearchComparison) -> None:
        self.describe_curves(comparison.first.curves)
        self.regret.show(figures.regret_figure(comparison))
        standings = comparison.standings
        rows = [
            [
                figures.label(row.Index),
                f"{row.median_regret:.3g}",
                f"{row.mean_regret:.3g}",
                f"{row.top_three:.0%}",
                f"{row.found_at:,.0f}",
                f"{row.epochs:,.0f}",
            ]
            for row in standings.itertuples()
        ]
        self.table.show(
            ["Method", "Median regret", "Mean regret", "Among the best three", "Found after", "Epochs spent"],
            [*rows, *([figures.label(name), why] for name, why in comparison.skipped.items())],
            title="At equal epochs, from the best",
            caption="Regret is how far the chosen run ends from the best of all. Every epoch counts, "
            "and a line starts when its method first finishes a run.",
            colours=[figures.METHODS[name][1] for name in (*standings.index, *comparison.skipped)],
        )
