"""The regression lab: Q-SVR across samplers, beside random bits and classical baselines."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any, ClassVar

from qviz.annealing import sampler_name
from qviz.regression.page.pins import RegressionWork
from qviz.regression.page.settings import OPENING, PRESETS, RegressionSettings, as_settings
from qviz.ui.state import FileControl
from qviz.ui.tables import TABLE_TYPES, Account, TablePage


class RegressionPage(TablePage):
    name = "regression"
    settings_type, work_type, presets = RegressionSettings, RegressionWork, PRESETS
    own: ClassVar = {"data": "own"}
    views: ClassVar = {
        "compare": ("Samplers", "qviz.regression.page.compare:SamplersView"),
        "qubo": ("QUBO", "qviz.regression.page.inside:QuboView"),
        "toy": ("Annealing", "qviz.regression.page.inside:WaveView"),
        "chains": ("Chains", "qviz.regression.page.chains:ChainsView"),
        "rules": ("Rules", "qviz.regression.page.compare:RulesView"),
        "sweep": ("Sweep", "qviz.regression.page.sweep:SweepView"),
        "history": ("History", "qviz.regression.page.history:HistoryView"),
    }
    uploads: ClassVar = {"table": FileControl("Upload a table…", TABLE_TYPES, "CSV, TSV or xlsx.")}

    def __init__(self, given: Any = None, path: str = "", /, **settings: Any) -> None:
        self._given_path = path
        self.given = given
        """The table that came from Python, if any."""
        self.offered: tuple[str, ...] | None = None
        """The features that the page itself ticked, which the next table does not inherit."""
        super().__init__(None if given is None else {"table": given}, **settings)

    @property
    def table_file(self) -> str:
        """What the user calls the file of their table. Empty for a DataFrame or arrays."""
        return self.file_names.get("table", [self._given_path])[0]

    def suit(self, frame: Any) -> dict[str, Any]:
        from qviz.regression.page.source import fitting_settings, opening_settings

        kept = fitting_settings(frame, self.settings, self.offered)
        decided = opening_settings(frame, **kept)
        self.offered = None if "features" in kept else decided["features"]
        return decided

    def columns(self) -> dict[str, Any]:
        return self.settings.columns()

    def account(self, frame: Any, **columns: Any) -> Account:
        from qviz.regression.page import source

        rows = source.rows(frame, columns)
        return Account(rows.roles, rows.description, rows.warning)

    def slots(self, work: RegressionWork) -> dict[str, str]:
        return work.slots()

    def restored(self, slots: Mapping[str, str | None]) -> RegressionWork:
        return self.work.with_slots(slots)

    def joined(self, opened: RegressionWork, replace: bool) -> RegressionWork:
        return opened if replace and opened.pins else self.work.with_pins(*opened.pins)


def regression_page(X: Any = None, y: Any = None, groups: Any = None, **settings: Any) -> RegressionPage:
    """Return the regression page, on built-in data or on your own.

    Parameters
    ----------
    X : path, DataFrame or array, optional
        A table whose columns the settings `target`, `features` and `group` name, or with `y` the features.
        It may hold categories and gaps.
    y, groups : array-like, optional
        As for `qviz.compare`.
    **settings
        The fields of `page.settings`. What `qviz.tune` found is taken too, such as `C` and `chain_factor`.

    Returns
    -------
    RegressionPage
        A widget. Its `result` is the present view's, and its `model` the first split's estimator.

    Examples
    --------
    >>> import qviz
    >>> page = qviz.regression_page(samplers=("anneal",), splits=1, K=2)
    >>> page.wait().model.K
    2
    >>> page.close()
    """
    settings = as_settings(settings)
    if "samplers" in settings:
        # Settings take any name, so that a link outlives a missing sampler. A typing slip is caught here.
        given = settings["samplers"]
        settings["samplers"] = tuple(map(sampler_name, given if isinstance(given, list | tuple) else [given]))
    if X is None:
        if y is not None or groups is not None:
            raise ValueError("y or groups came without X. Give the features first: regression_page(X, y).")
        return RegressionPage(**OPENING | settings)
    from qviz.data.columns import usable_columns
    from qviz.data.tables import read_table
    from qviz.regression.page.source import one_table, opening_settings

    path = fspath(X) if isinstance(X, str | PathLike) else ""
    table = read_table(path, **RegressionSettings.of(settings).reading()) if path else X
    frame, named = one_table(table, y, groups)
    if y is not None:
        # As in `qviz.compare`, all of X is meant.
        taken = (*named.values(), settings.get("group"))
        settings.setdefault("features", [name for name in usable_columns(frame) if name not in taken])
    # With y or groups, the file alone is not the table.
    return RegressionPage(frame, "" if named else path, **opening_settings(frame, **named | settings))
