"""The regression lab: Q-SVR across samplers, beside random bits and classical baselines."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

from qviz.annealing import sampler_name
from qviz.pages.page import Page
from qviz.pages.regression.settings import PRESETS, RegressionSettings, RegressionWork
from qviz.pages.state import TABLE_TYPES, FileControl

if TYPE_CHECKING:
    from qviz.studies.experiment import Experiment

OPENING = {"B": 2.0, "P": 0.0}
"""The built-in curves have little noise, and suit a larger C than `QSVR`'s default."""


class RegressionPage(Page):
    name = "regression"
    settings_type, work_type, presets = RegressionSettings, RegressionWork, PRESETS
    views: ClassVar = {
        "compare": ("Samplers", "qviz.pages.regression.compare:SamplersView"),
        "rules": ("Rules", "qviz.pages.regression.compare:RulesView"),
        "qubo": ("QUBO", "qviz.pages.regression.inside:QuboView"),
        "chains": ("Chains", "qviz.pages.regression.chains:ChainsView"),
        "toy": ("1-D toy", "qviz.pages.regression.inside:WaveView"),
        "sweep": ("Sweep", "qviz.pages.regression.sweep:SweepView"),
        "history": ("History", "qviz.pages.regression.history:HistoryView"),
    }
    uploads: ClassVar = {"table": FileControl("Upload a table…", TABLE_TYPES, "CSV, TSV or xlsx.")}

    def __init__(self, data: dict[str, Any] | None = None, work: Any = None, /, **settings: Any) -> None:
        from qviz.pages.regression.source import SplitCache

        self.source = SplitCache()
        self.given = (data or {}).get("table")
        """The table that came from Python, if any."""
        super().__init__(data, work, **settings)

    def experiment(self, settings: RegressionSettings) -> Experiment:
        """Return what `settings` ask for on this page's data. It may download, so call it in a study."""
        from qviz.studies.experiment import Experiment

        return Experiment.on(self.source.splits(self.data.get("table"), settings), **settings.options())

    def adopt(self, role: str) -> None:
        from qviz.pages.regression.source import settings_for_upload

        self.update(**settings_for_upload(self.data[role], self.settings))


def regression_page(X: Any = None, y: Any = None, groups: Any = None, **settings: Any) -> RegressionPage:
    """Return the regression page, on built-in data or on your own.

    `X` is a path or a DataFrame, with the settings `target`, `features` and `group` naming its columns; or
    `X`, `y` and `groups` are as for `qviz.compare`. The other settings are the fields of `page.settings`.
    """
    if "samplers" in settings:
        # Settings take any name, so that a link outlives a missing sampler. A typing slip is caught here.
        given = settings["samplers"]
        settings["samplers"] = tuple(map(sampler_name, given if isinstance(given, list | tuple) else [given]))
    if X is None:
        return RegressionPage(**OPENING | settings)
    from qviz.data.tables import read_table
    from qviz.pages.regression.source import joined, opening_settings
    from qviz.studies.columns import numeric_columns

    frame, named = joined(read_table(X) if isinstance(X, str | PathLike) else X, y, groups)
    if y is not None:
        # As in `qviz.compare`, all of X is meant.
        taken = (*named.values(), settings.get("group"))
        settings.setdefault("features", [name for name in numeric_columns(frame) if name not in taken])
    return RegressionPage({"table": frame}, **opening_settings(frame, **named | settings))
