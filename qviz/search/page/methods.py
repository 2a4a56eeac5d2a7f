"""Every predictor against the simple rivals, over many seeds."""

from typing import Any, ClassVar

from qviz.search import figures
from qviz.search.page.inputs import SearchView
from qviz.search.page.settings import SearchSettings
from qviz.search.predictor import PREDICTORS
from qviz.search.workflow import SearchComparison
from qviz.ui.plot import Plot
from qviz.ui.text import Table, column


class MethodsView(SearchView):
    search_controls = ("sampler", "use_hyperparameters", "num_reads", "seeds", "seed")
    hints: ClassVar = {
        "Give everyone few epochs": {"fraction": 0.02, "train": 4, "finish": 3},
        "See the last value win on MLPF": {"dataset": "mlpf", "fraction": 0.01, "train": 5, "finish": 2},
    }

    def build(self) -> Any:
        self.regret, self.table = Plot(height=310), Table()
        self.declare(self.draw, self.regret, self.table)
        return column(self.regret, self.table)

    def update(self, settings: SearchSettings) -> None:
        self.compare(settings.seeds, PREDICTORS)

    def draw(self, comparison: SearchComparison) -> None:
        self.regret.show(figures.regret_figure(comparison))
        standings, unit = comparison.standings, comparison.first.curves.unit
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
            [
                "Method",
                "Median regret",
                "Mean regret",
                "Among the best three",
                "Found after",
                f"{unit.capitalize()}s spent",
            ],
            [*rows, *([figures.label(name), why] for name, why in comparison.skipped.items())],
            title=f"At equal {unit}s, from the best",
            caption=f"Regret is how far the chosen run ends from the best of all. Every {unit} counts, "
            "and a line starts when its method first finishes a run.",
            colours=[figures.METHODS[name][1] for name in (*standings.index, *comparison.skipped)],
        )
