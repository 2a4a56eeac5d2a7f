"""The columns that would spoil a model, or flatter it, if they were features."""

import re

import numpy as np
import pandas as pd

from qviz.data import kinds
from qviz.data.kinds import CATEGORY, DATES, EMPTY, NUMBER, ODD, TEXT

LABELS, COPY = "row numbers or ids", "the target in another form"
CONSTANT, NOT_NUMERIC = "one value throughout", "not numeric"
ID_NAME = re.compile(r"(?i:index|row|column 1|unnamed.*|(.*[\W_])?id)|.*[a-z]I[Dd]")
_DATE_NAME = re.compile(r"(?i)(.*[\W_])?(date|timestamp)")
"""A spreadsheet may save dates as counts of days."""
_SERIAL = re.compile(r"(?i)#|№|(.*[\W_])?(no|nr)\.?|obs|case|record|serial|[fo]id|objectid|row.?num(ber)?")


def unfit_columns(
    cases: pd.DataFrame, found: dict[str, str], y: pd.Series | None, numbers_only: bool
) -> dict[str, str]:
    """Return the columns that are no features unless someone names them, each with the reason.

    `found` has the kind of each column to judge. An id makes repeats look like different rows, and in a
    sorted table it gives the target's rank away.
    """
    reasons = {}
    known = cases if y is None else cases[y.notna()]
    numbers = kinds.numbers_in(cases[list(found)])
    copies = set() if y is None else _copies(numbers, y)
    for name, kind in found.items():
        values = (numbers[name] if kind == NUMBER and name in numbers else cases[name]).dropna()
        if kind == ODD:
            reasons[name] = f"numbers mixed with {kinds.odd_cell(kinds.words_in(values))!r}"
        elif kind in (DATES, TEXT, EMPTY):
            reasons[name] = kind
        elif _DATE_NAME.fullmatch(str(name)):
            reasons[name] = DATES
        elif 2 * len(values) < len(cases):
            reasons[name] = EMPTY
        elif _is_id(str(name), values):
            reasons[name] = LABELS
        elif name in copies:
            reasons[name] = COPY
        elif kind == CATEGORY and (numbers_only or kinds.as_labels(known[name]).nunique(dropna=False) == 1):
            reasons[name] = NOT_NUMERIC if numbers_only else CONSTANT
    return reasons


def _is_id(name: str, values: pd.Series) -> bool:
    if values.dtype.kind != "f":
        # Text in an unnamed first column may well be a category.
        return bool(ID_NAME.fullmatch(name)) and name != "column 1"
    counts_rows = values.max() - values.min() + 1 == len(values) or _SERIAL.fullmatch(name)
    is_id = ID_NAME.fullmatch(name) or (counts_rows and values.is_unique)
    return bool(is_id) and values.equals(values.round())


def _copies(numbers: pd.DataFrame, y: pd.Series) -> set[str]:
    """Return the columns that rank the rows as the target does, or are codes for its classes."""
    step = len(y) // 2_000 + 1
    numbers, y = numbers.iloc[::step], y.iloc[::step]
    if y.count() < 20 or y.nunique() < 2:
        return set()
    if y.dtype.kind != "f":
        # A code has one value in each class, and a different one for each.
        codes = (numbers.groupby(y).nunique().max() == 1) & (numbers.nunique() == y.nunique())
        return set(numbers.columns[codes])
    numbers, y = numbers[y.notna()], y.dropna()
    # The target is ranked anew for each column, among the rows that the column fills.
    targets = pd.DataFrame(np.where(numbers.notna(), y.to_numpy()[:, None], np.nan), y.index, numbers.columns)
    correlation = numbers.rank().corrwith(targets.rank())
    return set(numbers.columns[(correlation.abs() > 0.9999) & (numbers.count() >= 20)])
