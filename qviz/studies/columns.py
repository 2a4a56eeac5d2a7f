"""From a table and a choice of its columns to the arrays that a regression needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from qviz.data.datasets import Table
from qviz.data.tables import numeric_rows


class Rows(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    groups: np.ndarray | None
    description: str
    """What was used and what was left out."""


def numeric_columns(frame: pd.DataFrame) -> list[str]:
    """Return the columns in which most filled cells are numbers, so that one typing slip loses no column."""

    def numeric(column: pd.Series) -> bool:
        numbers = pd.to_numeric(column, errors="coerce").count()
        return column.dtype.kind not in "mM" and 2 * numbers > column.count()

    return [name for name in frame if numeric(frame[name])]


def choose_columns(
    table: Table | pd.DataFrame,
    target: str | None = None,
    features: Sequence[str] | None = None,
    group: Sequence[str] | None = None,
) -> Rows:
    """Return the complete rows of a table.

    `features` defaults to a built-in table's own, or else to every other numeric column. Rows that agree in
    the `group` columns form a group; an empty list makes each row its own.
    """
    frame: pd.DataFrame = table.frame if isinstance(table, Table) else table
    usual, groups = None, None
    if isinstance(table, Table):
        usual, groups, target = table.features, table.groups, target or table.target
    missing = [name for name in (target, *(group or ())) if name not in frame]
    if missing or target is None:
        problem = "Name the target column" if target is None else f"The table has no column {missing[0]!r}"
        raise ValueError(f"{problem}. Its columns are: {', '.join(map(str, frame.columns[:30]))}.")
    text = []
    if not features:
        numeric = usual or numeric_columns(frame)
        features = [name for name in numeric if name != target and name not in (group or ())]
        text = [] if usual else [name for name in frame if name not in (*numeric, target, *(group or ()))]
    if not features or target in features:
        raise ValueError("The features must be one or more numeric columns other than the target.")
    if group is not None:
        groups = frame.groupby(list(group), dropna=False).ngroup() if group else np.arange(len(frame))
    kept, left_out = numeric_rows(frame.reset_index(drop=True), [*features, target])
    if kept.empty:
        raise ValueError("No row has a number in every chosen column. Choose fewer features.")
    description = f"Predicting {target} from {len(features):,} features in {len(kept):,} rows."
    if left_out:
        description += f" Rows left out for a missing or non-numeric value: {left_out:,}."
    if text:
        description += f" Columns left out as not numeric: {', '.join(map(str, text[:10]))}."
    groups = None if groups is None else np.asarray(groups)[kept.index]
    return Rows(kept[list(features)], kept[target], groups, description)
