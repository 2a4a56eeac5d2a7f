"""From a table and a choice of its columns to the arrays that a regression needs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from qviz.data.datasets import NamedTable
from qviz.data.tables import numeric_rows

TEXT, EMPTY, LABELS, COPY = "not numeric", "mostly empty", "row numbers or ids", "the target in another form"
_ID = re.compile(r"(?i:index|row|column 1|unnamed.*|(.*[\W_])?id)|.*[a-z]I[Dd]")


class Rows(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    groups: np.ndarray | None
    description: str
    """What was used and what was left out."""
    warning: str
    """What may give the answer away."""


def numeric_columns(frame: pd.DataFrame) -> list[str]:
    """Return the columns in which most filled cells are numbers, so that one typing slip loses no column."""

    def numeric(column: pd.Series) -> bool:
        cells = column.dropna()[:10_000]
        dates = column.dtype.kind in "mM"
        return not dates and 2 * pd.to_numeric(cells, errors="coerce").count() > len(cells)

    return [name for name in frame if numeric(frame[name])]


def doubtful_columns(frame: pd.DataFrame, target: str | None = None) -> dict[str, str]:
    """Return the columns that are no features unless someone names them, each with the reason.

    An id makes repeats look like different rows, and in a sorted table it gives the target's rank away.
    """
    numbers = frame[numeric_columns(frame)].apply(pd.to_numeric, errors="coerce").astype(float)
    sample = numbers.iloc[:: len(frame) // 2_000 + 1]
    reasons = {name: TEXT for name in frame if name not in numbers}
    for name in numbers.columns.drop(target, errors="ignore"):
        values = numbers[name].dropna()
        counts_rows = values.max() - values.min() + 1 == len(values) and values.is_unique
        if 2 * len(values) < len(frame):
            reasons[name] = EMPTY
        elif (counts_rows or _ID.fullmatch(str(name))) and values.equals(values.round()):
            reasons[name] = LABELS
        elif target in sample and sample[[name, target]].corr("spearman", 20).abs().iat[0, 1] > 0.9999:
            reasons[name] = COPY
    return reasons


def choose_columns(
    table: NamedTable | pd.DataFrame,
    target: str | None = None,
    features: Sequence[str] | None = None,
    group: Sequence[str] | None = None,
) -> Rows:
    """Return the complete rows of a table.

    `features` defaults to a built-in table's own, or else to the other columns that are not doubtful. Rows
    that agree in the `group` columns form a group; an empty list makes each row its own.
    """
    frame: pd.DataFrame = table.frame if isinstance(table, NamedTable) else table
    usual, groups = None, None
    if isinstance(table, NamedTable):
        usual, groups, target = table.features, table.groups, target or table.target
    named = (target, *(group or ()))
    if missing := [name for name in named if name not in frame]:
        problem = "Name the target column" if target is None else f"The table has no column {missing[0]!r}"
        raise ValueError(f"{problem}. Its columns are: {', '.join(map(str, frame.columns[:30]))}.")
    others = [name for name in usual or frame if name not in named]
    doubts = {} if usual else doubtful_columns(frame, target)
    # Where every number is in doubt, as for y = x², the table can mean nothing else.
    sound = [name for name in others if name not in doubts] or [n for n in others if doubts[n] != TEXT]
    features = list(dict.fromkeys(features or sound))
    if target is None or not features or target in features:
        raise ValueError("The features must be one or more numeric columns other than the target.")
    if group is not None:
        groups = frame.groupby(list(group), dropna=False).ngroup() if group else np.arange(len(frame))
    kept, left_out = numeric_rows(frame.reset_index(drop=True), [*features, target])
    if kept.empty:
        raise ValueError("No row has a number in every chosen column. Choose fewer features.")
    description = f"Predicting {target} from {len(features):,} features in {len(kept):,} rows."
    if left_out:
        description += f" Rows left out for a missing or non-numeric value: {left_out:,}."
    for reason in (TEXT, EMPTY, LABELS, COPY):
        if names := [str(name) for name in others if doubts.get(name) == reason and name not in features]:
            description += f" Columns left out as {reason}: {', '.join(names[:10])}{'…' * (len(names) > 10)}."
    leaks = [f"{name} looks like {doubts[name]}" for name in features if doubts.get(name) in (LABELS, COPY)]
    if group is None:
        ids = (name for name in others if _ID.fullmatch(str(name)) and not frame[name].dropna().is_unique)
        leaks += [f"rows of one {name} can fall on both sides of a split, so group by it" for name in ids]
    warning = f"The scores may be flattered: {'; '.join(leaks[:3])}." if leaks else ""
    groups = None if groups is None else np.asarray(groups)[kept.index]
    return Rows(kept[features], kept[target], groups, description, warning)
