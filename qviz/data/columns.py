"""From a table to X and y: the one way for every page, command and notebook."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qviz.data import cells, kinds
from qviz.data.kinds import CATEGORY, DATES, EMPTY, NUMBER, TEXT
from qviz.data.summaries import other_rows
from qviz.data.unfit import COPY, ID_NAME, LABELS, unfit_columns

NOT_CHOSEN = "not chosen"
MOST_SENTINEL_ROWS = 0.25
"""Rows with a sentinel in a feature are left out up to this share. Beyond it, those cells are filled."""


@dataclass(frozen=True, eq=False)
class NamedTable:
    """A regression problem: `frame[features]` predicts `frame[target]`.

    Attributes
    ----------
    frame : DataFrame
        Every column.
    features : list of str
        The columns to predict from.
    target : str
        The column to predict.
    groups : ndarray or None
        An integer a row. Rows that share one are near copies, and belong on one side of a split.

    Examples
    --------
    >>> from qviz.data import load_table
    >>> table = load_table("curves")
    >>> table.frame[table.features].shape
    (300, 16)
    """

    frame: pd.DataFrame
    features: list[str]
    target: str
    groups: np.ndarray | None = None


class Rows(NamedTuple):
    """A table's cases, ready for a model. The index of `X` and `y` counts the table's rows from 0.

    Attributes
    ----------
    X : DataFrame
        The features: floats, and pandas categories. Either may have gaps.
    y : Series
        The target: floats, or the names of classes.
    groups : ndarray or None
        Equal for rows that belong on one side of a split.
    description : str
        What was used and what was left out.
    warning : str
        What may make the scores wrong.
    roles : dict
        For each column, "target", "number", "category", "group", or "left out: " and the reason.

    Examples
    --------
    >>> from qviz.data import choose_columns, load_table
    >>> choose_columns(load_table("curves")).description
    'Predicting accuracy_60 from 16 features in 300 rows.'
    """

    X: pd.DataFrame
    y: pd.Series
    groups: np.ndarray | None
    description: str
    warning: str
    roles: dict[str, str]


def choose_columns(
    table: NamedTable | pd.DataFrame,
    target: str | None = None,
    features: Sequence[str] | None = None,
    group: Sequence[str] | None = None,
    *,
    classes: bool = False,
    numbers_only: bool = False,
) -> Rows:
    """Return a table's cases as X and y, with an account of every row and column that is left out.

    Parameters
    ----------
    table : DataFrame or NamedTable
        As `qviz.read_table` or `load_table` returns it.
    target : str
        The column to predict. A built-in table brings its own.
    features : list of str, optional
        By default, a built-in table's own, or else every other column of numbers or categories that is not
        an id, mostly empty, or the target in another form.
    group : list of str, optional
        Rows that agree in these columns form a group. An empty list makes each row its own.
    classes : bool
        Whether the target names classes. Otherwise it is read as numbers.
    numbers_only : bool
        For a model that takes neither: leave out categories, and rows with a gap.

    Returns
    -------
    Rows
        `X` and `y`, and the `description` of what was left out.

    Examples
    --------
    >>> import pandas as pd
    >>> from qviz.data import choose_columns
    >>> table = pd.DataFrame({"plot": ["A", "B", "C", "Total"], "rain": [3, 9, 4, 16], "cost": [2, 7, 5, 14]})
    >>> rows = choose_columns(table, "cost")
    >>> rows.y.tolist()
    [2.0, 7.0, 5.0]
    >>> rows.roles
    {'plot': 'left out: names or free text', 'rain': 'number', 'cost': 'target'}
    """
    # A built-in table is known to be clean, so neither its rows nor its columns are judged.
    usual, groups = None, None
    if isinstance(table, NamedTable):
        usual, groups, target = table.features, table.groups, target or table.target
    frame = (table.frame if isinstance(table, NamedTable) else table).reset_index(drop=True)
    features = [] if features is None else _names(features)
    group = None if group is None else _names(group)
    check_names(frame, [target, *features, *(group or ())])
    if group is not None:
        keys = [cells.hashable(frame[name]) for name in group]
        groups = frame.groupby(keys, dropna=False).ngroup() if group else np.arange(len(frame))
    others = [name for name in usual or frame if name != target and name not in (group or ())]

    cases, remarks, doubts = (frame, [], []) if usual else _cases(frame)
    y = _target(cases[target], classes)
    known = cases[y.notna()]
    found = {name: kinds.kind_of(known[name]) for name in dict.fromkeys([*others, *features])}
    reasons = {} if usual else unfit_columns(cases, {name: found[name] for name in others}, y, numbers_only)
    # If no column is fit, as in a table of x and x², the numbers are used after all: nothing else is meant.
    sound = [name for name in others if name not in reasons] or [n for n in others if found[n] == NUMBER]
    features = features or sound
    if target in features:
        raise ValueError("The features must be columns other than the target.")
    if not features:
        why = "".join(_columns_left_out(reasons))
        raise ValueError(f"The table has no numbers to predict {target} from. Add a column of them.{why}")
    X = pd.DataFrame({name: _feature(cases[name], found[name], numbers_only) for name in features})
    X, y, gaps = _usable_rows(X, y, numbers_only)

    left_out = {n: reasons.get(n, NOT_CHOSEN) for n in others if n not in features}
    roles = {name: f"left out: {left_out.get(name, NOT_CHOSEN)}" for name in frame}
    roles |= dict.fromkeys(group or (), "group") | {target: "target"}
    for name in features:
        roles[name] = CATEGORY if X[name].dtype == "category" or kinds.is_boolean(cases[name]) else NUMBER
    description = f"Predicting {target} from {len(features):,} features in {len(y):,} rows."
    description += "".join([*remarks, *gaps, *_columns_left_out(left_out)])
    leaks = [f"{name} looks like {reasons[name]}" for name in features if reasons.get(name) in (LABELS, COPY)]
    if group is None:
        ids = [name for name in others if ID_NAME.fullmatch(str(name))]
        ids = [name for name in ids if not cells.hashable(cases[name]).dropna().is_unique]
        leaks += [f"rows of one {name} can fall on both sides of a split, so group by it" for name in ids]
    flattered = [f"The scores may be flattered: {'; '.join(leaks[:3])}."] if leaks else []
    groups = None if groups is None else np.asarray(groups)[y.index]
    return Rows(X, y, groups, description, " ".join(flattered + doubts), roles)


def cases_of(X: pd.DataFrame, y: Any, groups: Any = None) -> tuple[pd.DataFrame, pd.Series, Any]:
    """Do what `choose_columns` does for an X and a y that are given separately, and warn if anything goes.

    The caller chose the columns of `X`, so every one of its `usable_columns` is a feature.
    """
    y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) and y.shape[1] == 1 else y
    y = np.asarray(y)[:, 0] if np.shape(y) == (len(X), 1) else y
    for name, values in (("y", y), ("groups", groups)):
        if (name == "y" or values is not None) and np.shape(values) != (len(X),):
            raise ValueError(f"{name} must hold one value for each of the {len(X):,} rows.")
    check_names(X)
    target = "y"
    while target in X:
        target += "_"
    rows = choose_columns(X.assign(**{target: pd.Series(y).array}), target, usable_columns(X))
    if rows.X.shape != X.shape:
        warnings.warn(rows.description, stacklevel=4)
    return rows.X, rows.y, None if groups is None else pd.Series(groups).iloc[rows.y.index]


def usable_columns(frame: pd.DataFrame) -> list[str]:
    """Return the columns that could be features: all but dates, free text and empty ones."""
    return [name for name, column in frame.items() if kinds.kind_of(column) not in (DATES, TEXT, EMPTY)]


def numeric_columns(frame: pd.DataFrame) -> list[str]:
    """Return the columns in which most filled cells are numbers: those that could be a target."""
    return [name for name, column in frame.items() if kinds.is_numeric(column)]


def default_target(frame: pd.DataFrame) -> str:
    """Return the likeliest column to predict: the last one of numbers that vary and are no ids.

    Parameters
    ----------
    frame : DataFrame
        The table.

    Returns
    -------
    str
        The column's name.

    Examples
    --------
    >>> import pandas as pd
    >>> from qviz.data import default_target
    >>> default_target(pd.DataFrame({"rain": [3, 9, 4], "cost": [2, 7, 5], "id": [1, 2, 3]}))
    'cost'
    """
    cases = _cases(frame.reset_index(drop=True))[0]
    found = {name: kinds.kind_of(cases[name]) for name in numeric_columns(cases)}
    if not found:
        raise ValueError("The table has no column of numbers to predict. Check how it was read.")
    reasons = unfit_columns(cases, found, None, numbers_only=True)

    def merit(name: str) -> tuple[bool, ...]:
        return cases[name].nunique() > 1, name not in reasons, not kinds.is_boolean(cases[name])

    return max(reversed(found), key=merit)


def _names(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def check_names(frame: pd.DataFrame, names: Sequence[Any] = ()) -> None:
    """Refuse a table that lacks one of `names`, or has two columns of one name."""
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"Two columns are named {twice!r}. Rename one.")
    for name in names:
        if name not in frame:
            problem = "Name the target column" if name is None else f"The table has no column {name!r}"
            raise ValueError(f"{problem}. Its columns are: {_listed(frame.columns, 30)}.")


def _cases(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str], list[str]]:
    """Return the rows that are cases, sentences on those that are not, and warnings on doubtful ones."""
    notes, summaries, doubtful = other_rows(frame, kinds.numbers_in(frame))
    remarks = []
    if summaries:
        labels = dict.fromkeys(label or f"row {row + 1}" for row, label in summaries.items())
        remarks.append(f" Rows left out as summaries of other rows: {len(summaries):,} ({_listed(labels)}).")
    if notes:
        remarks.append(f" Rows left out as notes, units or names, with no numbers: {len(notes):,}.")
    doubts = [
        f"Row {row + 1} is named {label!r}, but its numbers are no summary of the others, so it is a case."
        for row, label in list(doubtful.items())[:3]
    ]
    return frame.drop([*notes, *summaries]), remarks, doubts


def _target(column: pd.Series, classes: bool) -> pd.Series:
    if classes:
        return kinds.as_labels(column)
    if not kinds.is_numeric(column):
        example = "".join(f", but cells such as {cell[:40]!r}" for cell in kinds.words_in(column)[:1])
        raise ValueError(f"Column {column.name!r} holds no numbers to predict{example}. Choose another.")
    return kinds.as_numbers(column)


def _feature(column: pd.Series, kind: str, numbers_only: bool) -> pd.Series:
    if kind in (CATEGORY, TEXT) and not numbers_only:
        return kinds.as_labels(column).astype("category")
    if kind in (DATES, EMPTY) or (numbers := kinds.as_numbers(column)).isna().all():
        raise ValueError(f"Column {column.name!r} holds no numbers. Choose another column.")
    return numbers


def _usable_rows(X: pd.DataFrame, y: pd.Series, complete: bool) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """Return the rows that a model can learn from, and sentences on their missing values."""
    numbers = pd.concat([X, y], axis=1).select_dtypes(float)
    marked, remarks = kinds.sentinels(numbers), []
    if marked.any(axis=None):
        codes = " or ".join(f"{code:g}" for code in np.unique(numbers.to_numpy()[marked]))
        remarks.append(f" In {_listed(numbers.columns[marked.any()])}, {codes} is taken as a missing value.")
        X = X.mask(marked.reindex(columns=X.columns, fill_value=False))
        y = y.mask(marked[y.name]) if y.name in marked else y
    lost = y.isna() | (X.isna().any(axis=1) & complete)
    in_features = marked.filter(X.columns).any(axis=1)
    if in_features.mean() <= MOST_SENTINEL_ROWS:
        lost |= in_features
    if lost.all():
        raise ValueError("No row has a value in every chosen column. Choose fewer features.")
    if lost.any():
        remarks.append(f" Rows left out for a missing or non-numeric value: {lost.sum():,}.")
    gaps = X[~lost].isna().sum()
    if gaps.any():
        names = _listed(X.columns[gaps > 0])
        remarks.append(f" Gaps filled from the training rows: {gaps.sum():,}, in {names}.")
    return X[~lost], y[~lost], remarks


def _columns_left_out(reasons: dict[str, str]) -> list[str]:
    return [
        f" Columns left out as {reason}: {_listed(name for name in reasons if reasons[name] == reason)}."
        for reason in dict.fromkeys(reasons.values())
    ]


def _listed(names: Iterable[object], most: int = 10) -> str:
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
