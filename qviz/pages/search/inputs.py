"""What the views that replay a search share: from the settings to a comparison."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from qviz.data.curves import Curves, as_curves, find_logs
from qviz.data.datasets import load_curves
from qviz.pages.search.settings import MOST_FINISHED
from qviz.pages.view import View
from qviz.studies.search import SearchComparison, Workflow, comparison_study

_built_in = lru_cache(load_curves)


def _compare(source: Any, *study: Any, **reading: Any) -> Iterator[SearchComparison]:
    curves = _built_in(source) if isinstance(source, str) else as_curves(source, **reading)
    return comparison_study(curves, *study)


class SearchView(View):
    search_controls: tuple[str, ...] = ()

    @property
    def controls(self) -> tuple[str, ...]:  # type: ignore[override]
        own = ("score", "better", "ended_early") if self.page.settings.dataset == "own" else ()
        return ("fraction", "train", "finish", *self.search_controls, "dataset", "table", *own)

    def compare(self, draw: Any, seeds: int, predictors: tuple[str, ...], dim: list[Any]) -> None:
        """Have `draw` show `predictors` against the rivals, for a number of seeds."""
        settings, reading = self.page.settings, {}
        if (source := settings.dataset) == "own":
            if (source := self.page.data.get("table")) is None:
                raise ValueError("Upload your table of curves, or choose other learning curves.")
            self.page.describe("score", choices={name: name for name in find_logs(source)})
            minimize = None if settings.better == "auto" else settings.better == "lower"
            reading = {
                "minimize": minimize,
                "score": settings.score or None,
                "ended_early": settings.ended_early,
            }
        plan = Workflow(**settings.model_dump(include=set(Workflow.__dataclass_fields__) - {"predictor"}))
        each = range(settings.seed, settings.seed + seeds)
        self.run(draw, _compare, source, plan, each, predictors, dim=dim, **reading)
        annealed = {"qsvr", "ensemble"} & set(predictors)
        self.page.describe("sampler", note="" if annealed else "No effect on this predictor.")

    def describe_curves(self, curves: Curves) -> None:
        runs, epochs = curves.scores.shape
        failed = np.isinf(curves.losses[:, -1]).sum()
        notes: list[Any] = [
            f"{runs:,} runs of {epochs:,} epochs; {'lower' if curves.minimize else 'higher'} is better",
            failed and f"Failed, by stopping early or diverging: {failed:,}",
            curves.credit,
        ]
        self.page.describe("dataset", note=". ".join(filter(None, notes)) + ".")
        self.page.describe("train", high=min(runs - 1, 80))
        self.page.describe("finish", high=min(runs, MOST_FINISHED))
        names = ", ".join(map(str, curves.hyperparameters.columns[:12])) or "These curves have none."
        self.page.describe(
            "use_hyperparameters", note=names if self.page.settings.use_hyperparameters else ""
        )
