"""The search page: stopping training runs early by predicting how they end."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from qviz.search.page.settings import MOST_FINISHED, SearchSettings
from qviz.ui.state import FileControl
from qviz.ui.tables import TABLE_TYPES, Account, TablePage

_PRESET_RUNS = 300
"""The number of runs that the presets are made for."""


class Contents(NamedTuple):
    """What a table of curves holds, whatever the settings."""

    table: Any
    scores: list[str]
    runs: int


class SearchPage(TablePage):
    name = "search"
    settings_type = SearchSettings
    own: ClassVar = {"dataset": "own"}
    views: ClassVar = {
        "replay": ("One search", "qviz.search.page.views:ReplayView"),
        "methods": ("Against its rivals", "qviz.search.page.views:MethodsView"),
        "report": ("RAISE's test", "qviz.search.page.report:ReportView"),
    }
    presets: ClassVar = {
        "Judge after a quarter, as the RAISE report does": {
            "fraction": 0.25,
            "train": 20,
            "finish": 10,
            "use_hyperparameters": True,
        },
        "Judge early and save most epochs": {"fraction": 0.05, "train": 10, "finish": 20},
        "Save 85% on CERN's networks": {"dataset": "mlpf", "fraction": 0.05, "train": 10, "finish": 20},
    }
    uploads: ClassVar = {
        "table": FileControl(
            "Upload curves…",
            TABLE_TYPES,
            "A row a run (loss_1, loss_2, …), a column a run, or run, step, value.",
        )
    }
    _contents = Contents(None, [], 0)

    def contents(self, table: Any) -> Contents:
        """Return what `table` holds, or say why it holds no curves."""
        from qviz.data.curve_tables import find_logs

        if self._contents.table is not table:
            logs = find_logs(table)
            self._contents = Contents(table, list(logs), len(next(iter(logs.values()))().scores))
        return self._contents

    def suit(self, frame: Any) -> dict[str, Any]:
        from qviz.data.curves import as_curves

        now, scores = self.settings, self.contents(frame).scores
        score = now.score if now.score in scores else scores[0]
        # Controls decide the direction and whether short runs are complete, so neither may refuse the file.
        curves = as_curves(frame, minimize=True, score=score, ended_early=False)
        default = SearchSettings()
        untouched = not self.uses_own and (now.train, now.finish) == (default.train, default.finish)
        fits = now.train < len(curves.scores) and not untouched
        sizes = {"train": now.train, "finish": now.finish} if fits else _default_sizes(curves)
        return sizes | {"score": score, "better": now.better, "ended_early": now.ended_early}

    def _install(self, role: str, data: Any, paths: list[Path], names: Sequence[str]) -> None:
        with self._all_or_nothing():
            # What was better in the table before may be worse in this one.
            if role in self.data and self.file_names.get(role) != list(names):
                self._settings = self._settings.replace(better="auto")
            super()._install(role, data, paths, names)

    def columns(self) -> dict[str, Any]:
        return {"score": self.settings.score or None, "ended_early": self.settings.ended_early}

    def account(self, frame: Any, **columns: Any) -> Account:
        from qviz.data.curves import as_curves, short_runs

        curves = as_curves(frame, minimize=True, **columns)
        roles = dict.fromkeys(frame, "not used") | curves.roles
        logged = [f"{epoch:,}" for epoch in curves.epochs]
        if len(logged) > 5:
            logged[2:-2] = ["…"]
        note = f"{len(curves.scores):,} runs, with a score after {', '.join(logged)} {curves.unit}s."
        if curves.left_out:
            note += f" Left out as summaries of the runs: {', '.join(curves.left_out)}."
        return Account(roles, note, short_runs(curves))

    def preset(self, name: str) -> dict[str, Any]:
        """Return a preset, with fewer runs finished if the user's table has fewer to choose from."""
        changes, table = super().preset(name), self.data.get("table")
        if "train" in changes and changes.get("dataset", self._opening.dataset) == "own":
            with suppress(ValueError):  # The view says why the table holds no curves.
                share = min(self.contents(table).runs / _PRESET_RUNS, 1) if hasattr(table, "columns") else 1
                train, finish = (round(share * changes[count]) for count in ("train", "finish"))
                return changes | {"train": max(train, 2), "finish": max(finish, 1)}
        return changes


def _default_sizes(curves: Any) -> dict[str, int]:
    from qviz.search.workflow import Workflow

    _, train, finish = Workflow().sizes(curves)
    return {"train": train, "finish": min(finish, MOST_FINISHED)}


def search_page(
    curves: Any = None, minimize: bool | None = None, hyperparameters: Any = None, **settings: Any
) -> SearchPage:
    """Return the search page.

    Parameters
    ----------
    curves : optional
        Anything that `replay_search` takes. By default the page opens on the built-in curves.
    minimize : bool, optional
        Whether a lower score is better in your curves, given here or uploaded later.
    hyperparameters : DataFrame or array, optional
        A row for each run of `curves`, to use as features.
    **settings
        Starting values of the controls, under the names that the page's link gives them.

    Returns
    -------
    SearchPage
        After `wait()`, `result.first` is the search on show.

    Examples
    --------
    >>> import qviz
    >>> page = qviz.search_page([[run + 1, run + 0.5, run] for run in range(12)], predictor="svr")
    >>> page.wait().result.first.name
    'run 0'
    >>> page.close()
    """
    if curves is None:
        return SearchPage(**_without_curves(minimize, hyperparameters, settings.get("dataset")) | settings)
    import numpy as np

    from qviz.data.curve_tables import find_logs
    from qviz.data.curves import as_curves, to_table

    reading = {name: settings.pop(name, None) for name in ("score", "ended_early")}
    own = as_curves(curves, minimize, hyperparameters, **reading)
    # The curves become a table, as an upload is, so that saved work holds them too.
    frame = to_table(own)
    start = {
        "dataset": "own",
        "score": next(iter(find_logs(frame))),
        "better": "lower" if own.minimize else "higher",
        "ended_early": bool(np.any(own.ended_early)),
        "use_hyperparameters": hyperparameters is not None,
    }
    return SearchPage({"table": frame}, **_default_sizes(own) | start | settings)


def _without_curves(minimize: bool | None, hyperparameters: Any, dataset: str | None) -> dict[str, Any]:
    """Return the settings for arguments that describe curves which were not given, or refuse them."""
    if hyperparameters is not None:
        raise ValueError("hyperparameters describe your own runs. Pass their curves too.")
    if minimize is None:
        return {}
    lower_is_better = dataset == "mlpf"  # Its curves are losses, and the built-in ones accuracies.
    if dataset != "own" and minimize != lower_is_better:
        raise ValueError(
            f"minimize={minimize} is the wrong way for the curves that the page would open on. "
            'Pass your own curves, or dataset="own" to upload them.'
        )
    return {"better": "lower" if minimize else "higher"}
