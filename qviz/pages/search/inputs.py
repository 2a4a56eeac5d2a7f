"""What the views that replay a search share: from the settings to a comparison."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from qviz.data.curves import Curves, as_curves, scores_fall
from qviz.data.datasets import load_curves
from qviz.pages.search.settings import MOST_FINISHED, SearchSettings
from qviz.pages.view import View
from qviz.studies.search import SearchComparison, Workflow, comparison_study

_built_in = lru_cache(load_curves)


def _compare(source: str | Curves, better: str, ended_early: bool, *study: Any) -> Iterator[SearchComparison]:
    if isinstance(source, str):
        return comparison_study(_built_in(source), *study)
    minimize = scores_fall(source.scores) if better == "auto" else better == "lower"
    return comparison_study(as_curves(source, minimize, ended_early=ended_early), *study)


class SearchView(View):
    search_controls: tuple[str, ...] = ()

    @property
    def controls(self) -> tuple[str, ...]:  # type: ignore[override]
        own = ("score", "better", "ended_early") if self.page.settings.dataset == "own" else ()
        return ("fraction", "train", "finish", *self.search_controls, "dataset", "table", *own)

    def compare(self, draw: Any, seeds: int, predictors: tuple[str, ...], dim: list[Any]) -> None:
        """Have `draw` show `predictors` against the rivals, for a number of seeds."""
        settings = self.page.settings
        plan = Workflow(**settings.model_dump(include=set(Workflow.__dataclass_fields__) - {"predictor"}))
        source = self._source(settings), settings.better, settings.ended_early
        self.run(
            draw, _compare, *source, plan, range(settings.seed, settings.seed + seeds), predictors, dim=dim
        )
        annealed = {"qsvr", "ensemble"} & set(predictors)
        self.page.describe("sampler", note="" if annealed else "No effect on this predictor.")

    def _source(self, settings: SearchSettings) -> str | Curves:
        if settings.dataset != "own":
            return settings.dataset
        table = self.page.data.get("table")
        if not table:
            raise ValueError("Upload your table of curves, or choose other learning curves.")
        self.page.describe("score", choices={name: name for name in table})
        if settings.score not in table:
            raise ValueError(f"Choose a score: your table has {', '.join(table)}.")
        return table[settings.score]

    def describe_curves(self, curves: Curves) -> None:
        runs, epochs = curves.scores.shape
        failed = np.isinf(curves.losses[:, -1]).sum()
        notes: list[Any] = [
            f"{runs:,} runs of {epochs:,} epochs; {'lower' if curves.minimize else 'higher'} is better",
            failed and f"{failed:,} stop early or diverge, and count as failed",
            curves.credit,
        ]
        self.page.describe("dataset", note=". ".join(filter(None, notes)) + ".")
        self.page.describe("train", high=min(runs - 1, 80))
        self.page.describe("finish", high=min(runs, max(100, runs // 3), MOST_FINISHED))
        names = ", ".join(map(str, curves.hyperparameters.columns[:12])) or "These curves have none."
        self.page.describe(
            "use_hyperparameters", note=names if self.page.settings.use_hyperparameters else ""
        )
