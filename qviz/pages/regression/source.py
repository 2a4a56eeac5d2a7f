"""From the page's table and settings to rows and splits."""

from typing import Any

import numpy as np
import pandas as pd

from qviz.data.datasets import load_table
from qviz.pages.regression.settings import RegressionSettings
from qviz.studies.columns import Rows, choose_columns, doubtful_columns, numeric_columns
from qviz.studies.splits import Splits

UNGROUPED = "(nothing)"
_COLUMNS = ("data", "target", "features", "group")
FRESH = (*_COLUMNS, "train_size", "protocol", "scale", "K", "B", "P", "epsilon", "gamma")
"""The settings that a new table decides."""


class SplitCache:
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
    """Return one table, and the names of `y` and `groups`."""
    frame = pd.DataFrame(X).rename(columns=lambda name: name.strip() if isinstance(name, str) else f"x{name}")
    if not frame.columns.is_unique:
        raise ValueError("Two columns have the same name. Rename one.")
    named = {}
    for setting, values in (("target", y), ("group", groups)):
        if values is not None:
            if np.shape(values) != (len(frame),):
                raise ValueError(f"The {setting} must hold one value for each of the {len(frame):,} rows.")
            name = str(getattr(values, "name", None) or setting).strip()
            while name in frame:
                name += "_"
            codes = pd.factorize(pd.Series(values))[0] if setting == "group" else np.asarray(values)
            frame[name], named[setting] = codes, name
    for name in numeric_columns(frame):
        if frame[name].dtype.kind not in "iu":
            frame[name] = pd.to_numeric(frame[name], errors="coerce").astype(float)
    return frame, named


def opening_settings(frame: pd.DataFrame, **given: Any) -> dict[str, Any]:
    """Return the settings that open a new table, `given` among them, or raise if it cannot be used.

    What suited other data may not suit this table, so the model starts from `QSVR`'s defaults.
    """
    numeric = numeric_columns(frame)
    if len(numeric) < 2:
        raise ValueError(f"A table needs two numeric columns or more, and this one has {len(numeric)}.")
    doubts = doubtful_columns(frame)
    target = max(reversed(numeric), key=lambda name: (frame[name].nunique() > 1, name not in doubts))
    settings = RegressionSettings().replace(**{"data": "own", "target": target} | given)
    rows = choose_columns(frame, **columns(settings))
    size = min(settings.train_size, max(len(rows.y) // 2, 4))
    settings = settings.replace(features=tuple(rows.X), train_size=given.get("train_size", size))
    Splits.of(rows.X, rows.y, rows.groups, **settings.dividing())
    return given | {name: getattr(settings, name) for name in FRESH}


def settings_for_upload(frame: pd.DataFrame, settings: RegressionSettings) -> dict[str, Any]:
    """Keep the present settings if they name this table's columns, as those of a link do."""
    named = {settings.target, *settings.features, *{settings.group} - {"", UNGROUPED}}
    same = settings.data == "own" and named <= set(frame)
    return opening_settings(frame, **{name: getattr(settings, name) for name in FRESH if same})
