"""The search page: stopping training runs early by predicting how they end."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from qviz.annealing import ReadCache
from qviz.pages.page import FileControl, Page
from qviz.pages.search.settings import MOST_FINISHED, SearchSettings
from qviz.widgets.files import new_file


class SearchPage(Page):
    """`data["table"]` holds the user's `Curves`, by the name of their score."""

    name = "search"
    settings_type = SearchSettings
    views: ClassVar = {
        "replay": ("One search", "qviz.pages.search.replay:ReplayView"),
        "methods": ("Against its rivals", "qviz.pages.search.methods:MethodsView"),
        "report": ("The report's test", "qviz.pages.search.report:ReportView"),
    }
    presets: ClassVar = {
        "The report's workflow": {"fraction": 0.25, "train": 20, "finish": 10, "use_hyperparameters": True},
        "Thrifty": {"fraction": 0.05, "train": 10, "finish": 20},
        "MLPF, 85% saved": {"dataset": "mlpf", "fraction": 0.05, "train": 10, "finish": 20},
    }
    uploads: ClassVar = {
        "table": FileControl(
            "Upload curves", ".csv,.tsv,.txt,.xlsx", "A row a run, with columns loss_1, loss_2, …"
        )
    }

    def read(self, role: str, paths: list[Path], data: dict[str, Any]) -> Any:
        from dataclasses import replace

        from qviz.data.curves import as_curves, table_curves
        from qviz.data.tables import read_table

        found = table_curves(read_table(paths[0]))
        return {name: as_curves(replace(curves, title=paths[0].name)) for name, curves in found.items()}

    def adopt(self, role: str) -> None:
        self.update(**_suited(self.data[role]), better="auto", use_hyperparameters=False)

    @cached_property
    def _reads(self) -> ReadCache:
        return ReadCache()

    def computing(self) -> Any:
        return self._reads.active()


def _suited(table: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that select the user's curves, with the default search for their number."""
    from qviz.studies.search import Workflow

    score, curves = next(iter(table.items()))
    _, train, finish = Workflow().sizes(*curves.scores.shape)
    return {"dataset": "own", "score": score, "train": train, "finish": min(finish, MOST_FINISHED)}


def search_page(
    curves: Any = None, minimize: bool | None = None, hyperparameters: Any = None, **settings: Any
) -> SearchPage:
    """Return the search page, on the user's `curves` if given: anything that `replay_search` takes.

    Other keywords are starting values of `SearchSettings`.
    """
    if curves is None:
        return SearchPage(**settings)
    from qviz.data.curves import as_curves, table_curves, to_table

    own = as_curves(curves, minimize, hyperparameters, score=settings.get("score"))
    # The curves go through a table, as an upload does, so that saved work holds them too.
    frame = to_table(own)
    table = table_curves(frame)
    start = _suited(table) | {"better": "lower" if own.minimize else "higher"}
    short = bool(frame.iloc[:, -1].isna().any())  # `to_table` marks failures, so this changes no run's fate.
    page = SearchPage({"table": table}, **start | {"ended_early": short} | settings)
    page.files["table"] = [new_file(page.folder, "curves.csv")]
    frame.to_csv(page.files["table"][0], index=False, na_rep="NaN")
    return page
