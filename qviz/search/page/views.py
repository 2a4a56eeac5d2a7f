"""The views that replay searches: one step by step, and every predictor against the simple rivals."""

from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from qviz.data.curves import Curves, as_curves
from qviz.data.datasets import load_curves
from qviz.search import figures
from qviz.search.methods import METHODS, PREDICTORS, label
from qviz.search.page.settings import MOST_EXAMPLES, MOST_FINISHED, SearchSettings
from qviz.search.workflow import SearchComparison, Workflow, comparison_study, numeric_hyperparameters
from qviz.ui.plot import Plot
from qviz.ui.text import Table, Text, column, row
from qviz.ui.view import View

_EXPLAINED = (
    "The gap (or regret) is how far the chosen run ends from the best of all. The simple rivals predict "
    "nothing. Last value seen finishes the runs that lead early, successive halving keeps the best third "
    "again and again, and random search finishes runs in any order."
)
_built_in = lru_cache(load_curves)


class SearchView(View):
    main = "comparison"
    search_controls: tuple[str, ...] = ()
    page: Any

    @property
    def controls(self) -> tuple[str, ...]:  # type: ignore[override]
        own = ("score", "better", "ended_early") if self.page.uses_own else ()
        return ("fraction", "train", "finish", *self.search_controls, "dataset", "table", *own)

    def declare(self, draw: Any, *parts: Any) -> None:
        """Have `draw` show the comparison in `parts`. Call this in `build`."""
        self.results.add("curves", None)
        self.results.add("comparison", draw, *parts)

    def compare(self, seeds: int, predictors: tuple[str, ...]) -> None:
        """Ask for `predictors` against the rivals, for a number of seeds."""
        settings = self.page.settings
        self.page.describe("sampler", hidden=not {"qsvr", "ensemble"} & set(predictors))
        self.page.describe("num_reads", hidden=not {"qsvr", "ensemble", "random-bits"} & set(predictors))
        if (curves := self._curves(settings)) is None:
            return
        self._describe(curves)
        plan = settings.model_dump(include=set(Workflow.__dataclass_fields__) - {"predictor"})
        names = numeric_hyperparameters(curves).columns
        self.page.describe("use_hyperparameters", note=", ".join(map(str, names[:12])), hidden=names.empty)
        plan["use_hyperparameters"] &= not names.empty
        each = range(settings.seed, settings.seed + seeds)
        self.results["comparison"].ask(comparison_study, curves, Workflow(**plan), each, predictors)

    def _curves(self, settings: Any) -> Curves | None:
        """Ask for the curves that `settings` select, and return them once they are read."""
        curves = self.results["curves"]
        if (table := self.page.table) is None:
            curves.ask(_built_in, settings.dataset)
        else:
            scores = self.page.contents(table).scores
            only = settings.score in ("", *scores) and len(scores) == 1
            self.page.describe("score", choices={name: name for name in scores}, hidden=only, folded=False)
            # An error may send the user to these two.
            self.page.describe("better", folded=False)
            self.page.describe("ended_early", folded=False)
            minimize = None if settings.better == "auto" else settings.better == "lower"
            curves.ask(as_curves, table, minimize, **self.page.columns())
        return curves.value

    def _describe(self, curves: Curves) -> None:
        runs, failed = len(curves.scores), np.isinf(curves.losses[:, -1]).sum()
        better = "lower" if curves.minimize else "higher"
        note = f"{runs:,} runs of {curves.epochs[-1]:,} {curves.unit}s; {better} is better."
        note += f" Failed, by stopping early or diverging: {failed:,}." if failed else ""
        note += f" {curves.credit}." if curves.credit else ""
        self.page.describe("dataset", note=note)
        self.page.describe("train", high=min(runs - 1, MOST_EXAMPLES))
        self.page.describe("finish", high=min(max(runs, self.page.settings.finish), MOST_FINISHED))


class ReplayView(SearchView):
    search_controls = ("predictor", "sampler", "use_hyperparameters", "num_reads", "seed")
    leading = ("fraction", "train", "finish", "predictor", "dataset", "table")
    hints: ClassVar = {
        "Judge after one epoch": {"fraction": 0.01},
        "Trust the predictor's first choice": {"finish": 1},
        "Swap the annealer for random bits": {"predictor": "random-bits"},
    }

    def build(self) -> Any:
        self.curves, self.prediction, self.progress = Plot(height=290), Plot(height=290), Plot(height=230)
        self.chosen = Text(kind="lead")
        self.declare(self.draw, self.chosen, self.curves, self.prediction, self.progress)
        return column(self.chosen, row(self.curves, self.prediction), self.progress)

    def update(self, settings: SearchSettings) -> None:
        self.compare(1, (settings.predictor,))

    def draw(self, comparison: SearchComparison) -> None:
        self.chosen.show(comparison.first.summary)
        self.curves.show(figures.curves_figure(comparison.first))
        self.prediction.show(figures.prediction_figure(comparison.first))
        self.progress.show(figures.regret_figure(comparison))


class MethodsView(SearchView):
    search_controls = ("sampler", "use_hyperparameters", "num_reads", "seeds", "seed")
    leading = ("fraction", "train", "finish", "seeds", "dataset", "table")
    hints: ClassVar = {
        "Give every method few epochs": {"fraction": 0.02, "train": 4, "finish": 3},
        "See a simple rival win on CERN's networks": {
            "dataset": "mlpf",
            "fraction": 0.01,
            "train": 5,
            "finish": 2,
        },
    }

    def build(self) -> Any:
        self.regret, self.table = Plot(height=390), Table()
        self.declare(self.draw, self.regret, self.table)
        return column(self.regret, self.table)

    def update(self, settings: SearchSettings) -> None:
        self.compare(settings.seeds, PREDICTORS)

    def draw(self, comparison: SearchComparison) -> None:
        self.regret.show(figures.regret_figure(comparison))
        standings, unit = comparison.standings, comparison.first.curves.unit
        forms = {
            "median_regret": ("Median gap", ".3g"),
            "mean_regret": ("Mean gap", ".3g"),
            "top_three": ("Chose a top-three run", ".0%"),
            "found_at": (f"Found after ({unit}s)", ",.0f"),
            "epochs": (f"{unit.capitalize()}s spent", ",.0f"),
        }
        rows = [
            [label(method), *(format(values[name], form) for name, (_, form) in forms.items())]
            for method, values in standings.iterrows()
        ]
        self.table.show(
            ["Method", *(heading for heading, _ in forms.values())],
            [*rows, *([label(name), why] for name, why in comparison.skipped.items())],
            title=f"Every method with the same {unit}s to spend, best first",
            caption=_EXPLAINED,
            colours=[METHODS[name][1] for name in (*standings.index, *comparison.skipped)],
        )
