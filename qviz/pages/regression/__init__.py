"""The regression lab: Q-SVR across samplers, beside random bits and classical baselines."""

from __future__ import annotations

from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from qviz.annealing import ReadCache
from qviz.pages.page import FileControl, Page
from qviz.pages.regression.settings import PRESETS, RegressionSettings, RegressionWork
from qviz.widgets.files import new_file

if TYPE_CHECKING:
    from qviz.studies.experiment import Experiment

OPENING = {"B": 2.0, "P": 0.0}
"""The built-in curves have little noise, and suit a larger C than `QSVR`'s default."""


class RegressionPage(Page):
    name = "regression"
    settings_type, work_type, presets = RegressionSettings, RegressionWork, PRESETS
    views: ClassVar = {
        "compare": ("Samplers", "qviz.pages.regression.compare:Compare"),
        "rules": ("Rules", "qviz.pages.regression.compare:Rules"),
        "qubo": ("QUBO", "qviz.pages.regression.inside:Qubo"),
        "chains": ("Chains", "qviz.pages.regression.chains:Chains"),
        "toy": ("1-D toy", "qviz.pages.regression.inside:Toy"),
        "sweep": ("Sweep", "qviz.pages.regression.sweep:Sweeping"),
        "history": ("History", "qviz.pages.regression.history:History"),
    }
    uploads: ClassVar = {"table": FileControl("Upload a table…", ".csv,.tsv,.txt,.xlsx", "CSV, TSV or xlsx.")}

    def __init__(self, data: dict[str, Any] | None = None, work: Any = None, /, **settings: Any) -> None:
        from qviz.pages.regression.source import Source

        self.cache, self.source = ReadCache(), Source()
        self.given = (data or {}).get("table")
        """The table that came from Python, if any."""
        super().__init__(data, work, **settings)

    def computing(self) -> AbstractContextManager[Any]:
        return self.cache.active()

    def experiment(self, settings: RegressionSettings) -> Experiment:
        """Return what `settings` ask for on this page's data. It may download, so call it in a study."""
        from qviz.studies.experiment import Experiment

        return Experiment.on(self.source.splits(self.data.get("table"), settings), **settings.options())

    def read(self, role: str, paths: list[Path], data: dict[str, Any]) -> Any:
        from qviz.data.tables import read_table
        from qviz.pages.regression.source import settings_for_upload

        frame = read_table(paths[0])
        settings_for_upload(frame, self.settings)
        return frame

    def adopt(self, role: str) -> None:
        from qviz.pages.regression.source import settings_for_upload

        self.update(**settings_for_upload(self.data[role], self.settings))

    def _packed(self) -> bytes:
        # Saved work holds files, so a table from Python becomes one. That can take seconds, so not before.
        if self.given is not None and "table" not in self.files:
            path = new_file(self.folder, "table.csv")
            self.given.to_csv(path, index=False)
            with self.lock:
                self.files = {"table": [path]} | self.files
        return super()._packed()


def regression_page(X: Any = None, y: Any = None, groups: Any = None, **settings: Any) -> RegressionPage:
    """Return the regression page, on built-in data or on your own.

    `X` is a path or a DataFrame, with the settings `target`, `features` and `group` naming its columns; or
    `X`, `y` and `groups` are as for `qviz.compare`. The other settings are the fields of `page.settings`.
    """
    if X is None:
        return RegressionPage(**OPENING | settings)
    from qviz.data.tables import read_table
    from qviz.pages.regression.source import joined, opening_settings

    frame, named = joined(read_table(X) if isinstance(X, str | PathLike) else X, y, groups)
    return RegressionPage({"table": frame}, **opening_settings(frame, **named | settings))
