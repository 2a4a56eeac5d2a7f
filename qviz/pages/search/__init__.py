"""The search page: stopping training runs early by predicting how they end."""

from pathlib import Path
from typing import Any, ClassVar

from qviz.pages.page import Page
from qviz.pages.search.settings import MOST_FINISHED, SearchSettings
from qviz.pages.state import TABLE_TYPES, FileControl


class SearchPage(Page):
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
        "table": FileControl("Upload curves…", TABLE_TYPES, "A row a run, with columns loss_1, loss_2, …")
    }

    def read(self, role: str, paths: list[Path], data: dict[str, Any]) -> Any:
        from qviz.data.curves import as_curves, find_logs

        frame = super().read(role, paths, data)
        # Which way is better is left to a control, so an unclear trend does not refuse the file.
        as_curves(frame, minimize=True, score=next(iter(find_logs(frame))), ended_early=False)
        return frame

    def adopt(self, role: str) -> None:
        self.update(**_suited(self.data[role]), better="auto", ended_early=False, use_hyperparameters=False)


def _suited(frame: Any) -> dict[str, Any]:
    """Return the settings that select the user's curves, with the default search for their number."""
    from qviz.data.curves import as_curves, find_logs
    from qviz.studies.search import Workflow

    score = next(iter(find_logs(frame)))
    _, train, finish = Workflow().sizes(as_curves(frame, True, score=score, ended_early=False))
    return {"dataset": "own", "score": score, "train": train, "finish": min(finish, MOST_FINISHED)}


def search_page(
    curves: Any = None, minimize: bool | None = None, hyperparameters: Any = None, **settings: Any
) -> SearchPage:
    """Return the search page, on the user's `curves` if given: anything that `replay_search` takes.

    Other keywords are starting values of `SearchSettings`.
    """
    if curves is None:
        return SearchPage(**settings)
    import numpy as np

    from qviz.data.curves import as_curves, to_table

    own = as_curves(curves, minimize, hyperparameters, score=settings.get("score"))
    # The curves become a table, as an upload is, so that saved work holds them too.
    frame = to_table(own)
    start = {
        "better": "lower" if own.minimize else "higher",
        "ended_early": bool(np.any(own.ended_early)),
        "use_hyperparameters": hyperparameters is not None,
    }
    return SearchPage({"table": frame}, **_suited(frame) | start | settings)
