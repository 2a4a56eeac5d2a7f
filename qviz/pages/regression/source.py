"""From the page's table and settings to rows and splits."""

from typing import Any

import numpy as np
import pandas as pd

from qviz.data.datasets import load_table
from qviz.pages.regression.settings import RegressionSettings
from qviz.studies.columns import Rows, choose_columns, numeric_columns
from qviz.studies.splits import Splits

UNGROUPED = "(nothing)"


class Source:
    """Remembers the last rows and splits, since most knobs change neither."""

    def __init__(self) -> None:
        self._rows: tuple[Any, ...] = (None, None, None)
        self._splits: tuple[Any, ...] = (None, None, None)

    def rows(self, table: pd.DataFrame | None, settings: RegressionSettings) -> Rows:
        own = settings.data == "own"
        if own and table is None:
            raise ValueError("These settings use your own table. Upload it under Data, or choose another.")
        key = settings.data, columns(settings)
        kept_table, kept_key, rows = self._rows
        if kept_table is not table or kept_key != key:
            rows = choose_columns(table if own else load_table(settings.data), **key[1])
            self._rows = table, key, rows
        return rows

    def splits(self, table: pd.DataFrame | None, settings: RegressionSettings) -> Splits:
        rows, dividing = self.rows(table, settings), settings.dividing()
        kept_rows, kept_dividing, splits = self._splits
        if kept_rows is not rows or kept_dividing != dividing:
            splits = Splits.of(rows.X, rows.y, rows.groups, **dividing)
            self._splits = rows, dividing, splits
        return splits


def columns(settings: RegressionSettings) -> dict[str, Any]:
    """Return the arguments of `choose_columns`. A built-in table brings its own."""
    if settings.data != "own":
        return {}
    group = {"": None, UNGROUPED: []}.get(settings.group, [settings.group])
    return {"target": settings.target or None, "features": list(settings.features), "group": group}


def joined(X: Any, y: Any, groups: Any) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return one table with text for column names, and the settings that name `y` and `groups` in it."""
    frame = pd.DataFrame(X).rename(columns=lambda name: name if isinstance(name, str) else f"x{name}")
    if not frame.columns.is_unique:
        raise ValueError("Two columns have the same name. Rename one.")
    named = {}
    for setting, values in (("target", y), ("group", groups)):
        if values is not None:
            if np.shape(values) != (len(frame),):
                raise ValueError(f"The {setting} must hold one value for each of the {len(frame):,} rows.")
            name = str(getattr(values, "name", None) or setting)
            while name in frame:
                name += "_"
            frame[name], named[setting] = np.asarray(values), name
    return frame, named


def opening_settings(
    frame: pd.DataFrame, settings: RegressionSettings, strict: bool = False
) -> dict[str, Any]:
    """Return the settings that open a table, or raise if it cannot be used.

    Unless `strict`, columns that the table lacks give way to defaults, and training rows to what it holds.
    """
    numeric = numeric_columns(frame)
    if len(numeric) < 2:
        raise ValueError(f"A table needs two numeric columns or more, and this one has {len(numeric)}.")
    changes: dict[str, Any] = {"data": "own"}
    if not strict:
        if not {settings.target, *settings.features} <= set(numeric):
            changes |= {"target": "", "features": (), "scale": True, "protocol": "fair"}
        if settings.group not in (UNGROUPED, *frame):
            changes["group"] = ""
    varying = [name for name in numeric if frame[name].nunique() > 1] or numeric
    changes["target"] = changes.get("target", settings.target) or varying[-1]
    rows = choose_columns(frame, **columns(settings.replace(**changes)))
    changes["features"] = tuple(rows.X)
    if len(rows.y) < 1.5 * settings.train_size and not (strict and settings.train_size < len(rows.y) - 5):
        changes["train_size"] = max(len(rows.y) // 2, 4)
    Splits.of(rows.X, rows.y, rows.groups, **settings.replace(**changes).dividing())
    return changes
