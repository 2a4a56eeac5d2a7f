"""From the page's table and settings to rows and splits, and from a new table to its settings.

A `table` is the user's DataFrame or the name of a built-in one, which may have to be downloaded. The last
rows and splits are remembered, since most knobs change neither.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from qviz.data.columns import Rows, choose_columns, default_target, numeric_columns
from qviz.data.datasets import load_table
from qviz.regression.experiment import Experiment
from qviz.regression.methods import configured, named_baselines, with_control
from qviz.regression.page.settings import COLUMNS, OPENING, RegressionSettings
from qviz.regression.protocols import CONTROL
from qviz.regression.splits import Splits
from qviz.svm.features import column_names

_MAY_NOT_FIT = (*COLUMNS, "protocol", "train_size")
_MODEL = ("scale", "K", "B", "P", "epsilon", "gamma", "rebalance")


@dataclass(frozen=True)
class _Call:
    """A table and keywords, as the key of a cache. Holding the table keeps another from getting its id."""

    key: str
    table: Any = field(compare=False)
    keywords: dict[str, Any] = field(compare=False)

    @classmethod
    def of(cls, table: Any, **keywords: Any) -> "_Call":
        return cls(repr((table if isinstance(table, str) else id(table), keywords)), table, keywords)


def targets(table: pd.DataFrame) -> list[str]:
    return _targets(_Call.of(table))


def rows(table: pd.DataFrame | str, columns: dict[str, Any]) -> Rows:
    return _rows(_Call.of(table, **columns))


def splits(table: pd.DataFrame | str, settings: RegressionSettings) -> Splits:
    return _splits(_Call.of(rows(table, settings.columns()), **settings.split_options()))


def experiment(table: pd.DataFrame | str, settings: RegressionSettings) -> Experiment:
    model = configured(**settings.model_options())
    samplers, baselines = with_control(settings.present or CONTROL), named_baselines(settings.baselines)
    return Experiment(model, splits(table, settings), samplers, baselines, tune=settings.tuning)


@lru_cache(2)
def _targets(call: _Call) -> list[str]:
    return numeric_columns(call.table)


@lru_cache(2)
def _rows(call: _Call) -> Rows:
    table = load_table(call.table) if isinstance(call.table, str) else call.table
    return choose_columns(table, **call.keywords)


@lru_cache(2)
def _splits(call: _Call) -> Splits:
    return Splits.of(call.table.X, call.table.y, call.table.groups, **call.keywords)


def one_table(X: Any, y: Any, groups: Any) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return X with `y` and `groups` as columns, and the names of those two."""
    frame = pd.DataFrame(X)
    frame = frame.set_axis(column_names(frame), axis=1)
    if not frame.columns.is_unique:
        raise ValueError("Two columns have the same name. Rename one.")
    frame, named = frame.reset_index(drop=True), {}
    for setting, values in (("target", y), ("group", groups)):
        if values is None:
            continue
        if np.shape(values) != (len(frame),):
            raise ValueError(f"The {setting} must hold one value for each of the {len(frame):,} rows.")
        column = pd.Series(values).reset_index(drop=True)
        name = str(column.name or setting).strip()
        # A target that is a column of X keeps that column's name, and so is no feature.
        while name in frame and not (setting == "target" and frame[name].equals(column)):
            name += "_"
        frame[name], named[setting] = pd.factorize(column)[0] if setting == "group" else column, name
    return frame, named


def opening_settings(frame: pd.DataFrame, **given: Any) -> dict[str, Any]:
    """Return the settings that open a table, `given` among them, or raise if it cannot be used.

    What suited other data may not suit this table, so the model starts from `QSVR`'s defaults.
    """
    settings = _opened(frame, given)[0]
    return given | {name: getattr(settings, name) for name in ("data", *_MAY_NOT_FIT, *_MODEL)}


def _opened(frame: pd.DataFrame, given: dict[str, Any]) -> tuple[RegressionSettings, Splits]:
    target = given.get("target") or default_target(frame)
    settings = RegressionSettings().replace(**{"data": "own"} | given | {"target": target})
    chosen = choose_columns(frame, **settings.columns())
    usual = {"features": tuple(chosen.X), "train_size": min(settings.train_size, max(len(chosen.y) // 2, 4))}
    settings = settings.replace(**{name: value for name, value in usual.items() if name not in given})
    return settings, Splits.of(chosen.X, chosen.y, chosen.groups, **settings.split_options())


def fitting_settings(
    frame: pd.DataFrame, present: RegressionSettings, offered: tuple[str, ...] | None
) -> dict[str, Any]:
    """Return those of the present settings that an upload keeps: all that fit, unless made for built-in data.

    Features that equal `offered` are chosen afresh.
    """
    if present.data != "own":
        return {}
    kept = {name: getattr(present, name) for name in _MODEL}
    doubtful = {name: getattr(present, name) for name in _MAY_NOT_FIT}
    if not present.target:  # No table has been named yet, so the opening values are the built-in one's.
        kept = {name: value for name, value in kept.items() if (name, value) not in OPENING.items()}
    if present.features == offered or not (present.target or present.features):
        del doubtful["features"]
    if _fits(frame, kept | doubtful):
        return kept | doubtful
    for name, value in doubtful.items():
        if value and _fits(frame, kept | {name: value}):
            kept[name] = value
    return kept


def _fits(frame: pd.DataFrame, given: dict[str, Any]) -> bool:
    try:
        _opened(frame, given)[1][0]
    except ValueError:
        return False
    return True
