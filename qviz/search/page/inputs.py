"""What the views that replay a search share: from the settings to a comparison."""

from functools import lru_cache
from typing import Any

import numpy as np

from qviz.data.curves import Curves, as_curves
from qviz.data.datasets import load_curves
from qviz.search.page.settings import MOST_FINISHED
from qviz.search.workflow import Workflow, comparison_study
from qviz.ui.view import View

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
        if not {"qsvr", "ensemble"} & set(predictors):
            self.page.describe("sampler", note="No effect on this predictor.")
        if (curves := self._curves(settings)) is None:
            return
        self._describe(curves)
        plan = settings.model_dump(include=set(Workflow.__dataclass_fields__) - {"predictor"})
        if settings.use_hyperparameters:
            names = curves.hyperparameters.select_dtypes(["number", "bool"]).columns
            note = ", ".join(map(str, names[:12])) or "No effect: these curves have none that are numbers."
            self.page.describe("use_hyperparameters", note=note)
            plan["use_hyperparameters"] = not names.empty
        each = range(settings.seed, settings.seed + seeds)
        self.results["comparison"].ask(comparison_study, curves, Workflow(**plan), each, predictors)

    def _curves(self, settings: Any) -> Curves | None:
        """Ask for the curves that `settings` select, and return them once they are read."""
        curves = self.results["curves"]
        if (table := self.page.table) is None:
            curves.ask(_built_in, settings.dataset)
        else:
            self.page.describe("score", choices={name: name for name in self.page.contents(table).scores})
            minimize = None if settings.better == "auto" else settings.better == "lower"
            curves.ask(as_curves, table, minimize, **self.page.columns())
        return curves.value

    def _describe(self, curves: Curves) -> None:
        runs, failed = len(curves.scores), np.isinf(curves.losses[:, -1]).sum()
        notes: list[Any] = [
            f"{runs:,} runs of {curves.epochs[-1]:,} {curves.unit}s; "
            f"{'lower' if curves.minimize else 'higher'} is better",
            failed and f"Failed, by stopping early or diverging: {failed:,}",
            curves.credit,
        ]
        self.page.describe("dataset", note=". ".join(filter(None, notes)) + ".")
        self.page.describe("train", high=min(runs - 1, 80))
        self.page.describe("finish", high=min(max(runs, self.page.settings.finish), MOST_FINISHED))
