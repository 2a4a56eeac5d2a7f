"""The rows of a table that are no cases: totals, means and the like, notes, units and repeated names.

A label alone does not make a summary, since a village can be called Mean and SD is a state. The row's numbers
must also be that statistic of the cases, or of the run of cases just above or below it.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from qviz.data.cells import forms

_LABELS = {
    "sum": r"(sub-?)?total\w{0,2}|totaux|sum|summe|somme|suma|(ins)?gesamt|all|overall"
    "|итого|всего|合計|合计|小計",
    "mean": r"means?|averages?|avg|mittel(wert)?|durchschnitt|moyenne|m[eé]dia|promedio|среднее|平均値?",
    "std": r"s\.?d|std?\.? ?dev\w*|std|standard deviation|standardabweichung|[eé]cart[- ]type",
    "sem": r"s\.?e\.?m?|std?\.? ?err\w*|standard error",
    "var": r"var|variance",
    "median": r"median",
    "min": r"min|minimum",
    "max": r"max|maximum",
    "count": r"^n$|count",
    "other": r"c\.?v|range|iqr|q[13]|^(25|50|75)(?=%$)|(lower|upper) quartile",
}
"""The words for each of pandas' statistics. The others are known only by standing beside one of those."""
_LABEL = re.compile("|".join(rf"\b(?P<{name}>{words})\b" for name, words in _LABELS.items()), re.I)
_LONGEST_LABEL = 40
_AGREEING = 2 / 3
"""The share of a row's numbers that must fit. A total often has a year or a ratio beside its sums."""
_MOST_CHECKED = 30
"""A label on more rows than this, such as each group's "Total", is judged by the first ones."""
_MOST_UNLABELLED = 3


class OtherRows(NamedTuple):
    """Row numbers, counted from 0."""

    notes: list[int]
    summaries: dict[int, str]
    """With the label of each, which may be empty."""
    doubtful: dict[int, str]
    """Cases that are labelled like a summary, though their numbers are none."""


def other_rows(frame: pd.DataFrame, numbers: pd.DataFrame) -> OtherRows:
    """Find the rows that are no cases. `numbers` has the columns of `frame` that are mostly numbers."""
    words = frame.select_dtypes(["object", "string", "category"]).astype("str")
    notes = _notes(frame, words, numbers)
    numbers = numbers.where(np.isfinite(numbers)).drop(notes)
    labelled = _labelled(words.drop(notes), numbers)
    named = pd.Index(sorted({row for rows in labelled.values() for row in rows}), int)
    summaries: dict[int, str] = {}
    lone = {}  # The rows whose label is only the name of a statistic, and is on no other row.
    for (column, label, statistic), rows in labelled.items():
        fits = [_summarises(row, statistic, numbers, named) for row in rows[:_MOST_CHECKED]]
        # Among years or row numbers, such a word can be no case's name.
        if np.mean(fits) > 0.5 or (column in numbers and statistic in ("sum", "mean", "std")):
            summaries |= dict.fromkeys(rows, label)
        if len(rows) == 1 and not re.search(r"\w", _LABEL.sub("", label)):
            lone[rows[0]] = label, statistic
    # A block of statistics round a mean is one, even if rows have since been added or deleted.
    for row, (_, statistic) in lone.items():
        block = _run_at(pd.Index(sorted(lone)), row)
        beside_mean = len(block) > 1 and any(lone[other][1] == "mean" for other in block)
        if beside_mean or (statistic == "other" and block.isin(list(summaries)).any()):
            summaries[row] = lone[row][0]
    summaries |= dict.fromkeys(_unlabelled(numbers.drop(list(summaries))), "")
    doubtful = {row: label for row, (label, statistic) in lone.items() if statistic in ("sum", "mean")}
    return OtherRows(notes, summaries, {row: doubtful[row] for row in doubtful if row not in summaries})


def _notes(frame: pd.DataFrame, words: pd.DataFrame, numbers: pd.DataFrame) -> list[int]:
    """Return the rows of footnotes, units and repeated names. A row of "<0.1" is a case."""
    if words.empty or numbers.empty:
        return []
    repeated = (words == words.columns.map(str)).all(axis=1) & (words.shape[1] > 1)
    bare = words[numbers.isna().all(axis=1)]
    misplaced = bare[[name for name in bare if name in numbers]]
    worded = misplaced.map(lambda cell: isinstance(cell, str) and not re.match(r"[<>≤≥~]? ?[-+]?\d", cell))
    alone = frame.loc[bare.index].notna().sum(axis=1) == 1
    return list(words.index[repeated].union(bare.index[worded.any(axis=1) | alone]))


def _labelled(words: pd.DataFrame, numbers: pd.DataFrame) -> dict[tuple[str, str, str], pd.Index]:
    """Return the rows whose text names a statistic, by column, text and statistic."""
    found = {}
    for name in words:
        column = words[name][numbers[name].isna()] if name in numbers else words[name]
        short = [label for label in column.dropna().unique().tolist() if len(label) <= _LONGEST_LABEL]
        # Ids differ in their digits, so few forms are left to search.
        if not any(map(_LABEL.search, forms(short))):
            continue
        statistics = {label: str(match.lastgroup) for label in short if (match := _LABEL.search(label))}
        labels = column[column.isin(list(statistics))]
        # A word on half of the rows is a category, as the "max" and "mean" of a network's pooling are.
        if 2 * len(labels) < len(words):
            for label, rows in labels.groupby(labels, sort=False).groups.items():
                found[name, label, statistics[label]] = rows
    return found


def _run_at(rows: pd.Index, row: int) -> pd.Index:
    """Return the unbroken run of the sorted `rows` that `row` is in."""
    # Consecutive rows share their distance from their place in the list.
    distances = rows - np.arange(len(rows))
    return rows[distances == distances[rows.get_loc(row)]]


def _summarises(row: int, statistic: str, numbers: pd.DataFrame, named: pd.Index) -> bool:
    """Return whether a row holds that statistic of all cases, or of the run of them above or below it."""
    cases = numbers.index.difference(named)
    beside = [_run_at(cases, case) for case in (*cases[cases < row][-1:], *cases[cases > row][:1])]
    # The second span has the other labelled rows too, since a mean of the states counts the one called SD.
    for span in (cases, numbers.index.difference(_run_at(named, row)), *beside):
        rows = numbers.loc[span]
        # A constant column proves nothing: one more case would equal its mean too.
        values = numbers.loc[row, rows.max() > rows.min()].dropna()
        rows = rows[values.index]
        fits = _matches(values, statistic, rows)
        if statistic == "sum":
            fits |= _matches(values, "mean", rows)
            # A total may count rows that have since been deleted.
            fits |= (len(rows) >= len(cases)) & (values.abs() > 2 * rows.abs().max())
        if fits.mean() >= _AGREEING:
            return True
    return False


def _matches(values: pd.Series, statistic: str, rows: pd.DataFrame) -> pd.Series:
    """Return where `values` are that statistic of `rows`, but for rounding."""
    exact = np.nan if statistic == "other" else getattr(rows, statistic)()
    slack = np.maximum(_rounding(values), 1e-3 * (values.abs() if statistic == "sum" else rows.std()))
    fits = (values - exact).abs() <= slack
    return fits | ((values - rows.std(ddof=0)).abs() <= slack) if statistic == "std" else fits


def _rounding(values: pd.Series) -> np.ndarray:
    """Return a little over half a unit in each value's last decimal place."""
    places = [len(np.format_float_positional(value).partition(".")[2]) for value in values]
    return 0.6 * 10.0 ** -np.array(places)


def _unlabelled(numbers: pd.DataFrame) -> list[int]:
    """Return the rows that only their numbers give away: a total anywhere, or a mean or SD at either end."""
    numbers = numbers.loc[:, numbers.max() > numbers.min()]
    if len(numbers) < 5 or numbers.shape[1] < 2:
        return []
    largest = numbers.abs().idxmax().mode().iloc[0]
    counts = range(min(_MOST_UNLABELLED, len(numbers) - 4), 0, -1)
    ends = [end for count in counts for end in (numbers.index[-count:], numbers.index[:count])]
    for block in (*ends, [largest]):
        cases = numbers.drop(block)
        if all(_is_statistic(numbers.loc[row].dropna(), cases) for row in block):
            return list(block)
    return []


def _is_statistic(values: pd.Series, cases: pd.DataFrame) -> bool:
    """Return whether `values` are the total, the mean or the SD of `cases`, beyond what chance would give."""
    if len(values) < 2:
        return False
    rows = cases[values.index]
    beyond = values.abs() > rows.abs().max()
    if beyond.mean() >= _AGREEING and (beyond & _matches(values, "sum", rows)).mean() >= _AGREEING:
        return True
    for statistic in ("mean", "std"):
        # The first column alone settles it for most rows, and far sooner.
        if (
            _matches(values.head(1), statistic, rows.iloc[:, :1]).all()
            and _matches(values, statistic, rows).all()
        ):
            # With few digits, an ordinary case could equal the mean by chance.
            return (_rounding(values) < rows.std() / 20).sum() >= 2
    return False
