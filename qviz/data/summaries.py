"""The rows of a table that are no cases: totals, means and the like, notes, units and repeated names.

A label alone does not make a summary, since a village can be called Mean and SD is a state. The row's numbers
must also be that statistic of the cases, or of the run of cases just above or below it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

_LABELS = {
    "sum": r"(sub-?)?total\w{0,2}|totaux|sum|summe|somme|suma|(ins)?gesamt|all|overall"
    "|итого|всего|合計|合计|小計",
    "mean": r"means?|averages?|avg|mittel(wert)?|durchschnitt|moyenne|m[eé]dia|promedio|среднее|平均値?",
    "std": r"s\.?d|std?\.? ?dev\w*|std|standard deviation|standardabweichung|[eé]cart[- ]type",
    "sem": r"s\.?e\.?m?|std?\.? ?err\w*|standard error",
    "var": r"var|variance",
    "cv": r"c\.?v",
    "range": r"range",
    "lower_quartile": r"^25(?=%$)|lower quartile",
    "median": r"median|^50(?=%$)",
    "upper_quartile": r"^75(?=%$)|upper quartile",
    "min": r"min|minimum",
    "max": r"max|maximum",
    "count": r"^n$|count",
}
_LABEL = re.compile("|".join(rf"\b(?P<{name}>{words})\b" for name, words in _LABELS.items()), re.I)
_FORMS: dict[str, Callable[[pd.DataFrame], list[pd.Series]]] = {
    "std": lambda rows: [rows.std(), rows.std(ddof=0)],
    "cv": lambda rows: [rows.std() / rows.mean(), 100 * rows.std() / rows.mean()],
    "range": lambda rows: [rows.max() - rows.min()],
    "lower_quartile": lambda rows: [rows.quantile(0.25)],
    "upper_quartile": lambda rows: [rows.quantile(0.75)],
}
"""The ways to compute the statistics that are not simply pandas' method of that name."""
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
    words = pd.DataFrame(
        {name: column.astype("str") for name, column in frame.items() if column.dtype.kind == "O"},
        frame.index,
    )
    notes = _notes(frame, words, numbers)
    numbers = numbers.drop(notes).replace([np.inf, -np.inf], np.nan)
    labelled = _labelled(words.drop(notes), numbers)
    named = {row for rows in labelled.values() for row in rows}
    cases = numbers.drop(list(named))
    summaries, doubtful = {}, {}
    for (column, label, statistic), rows in labelled.items():
        fits = [
            _summarises(numbers.loc[row], statistic, cases)
            # A mean of the states counts the one labelled SD.
            or _summarises(numbers.loc[row], statistic, numbers.drop(_block(row, named)))
            for row in rows[:_MOST_CHECKED]
        ]
        # Among years or row numbers, such a word can be no case's name.
        if np.mean(fits) > 0.5 or (column in numbers and statistic in ("sum", "mean", "std")):
            summaries |= dict.fromkeys(rows, label)
        elif len(rows) == 1 and statistic in ("sum", "mean") and _LABEL.fullmatch(label.strip(": ")):
            doubtful[rows[0]] = label
    # A lone "Mean" just above a lone "SD" is a summary even if rows have since been added or deleted.
    spreads = {
        rows[0]: key[1] for key, rows in labelled.items() if len(rows) == 1 and key[2] in ("std", "sem")
    }
    for row in [row for row in doubtful if row + 1 in spreads]:
        summaries |= {row: doubtful[row], row + 1: spreads[row + 1]}
    summaries |= dict.fromkeys(_unlabelled(numbers.drop(list(summaries))), "")
    return OtherRows(notes, summaries, {row: doubtful[row] for row in doubtful.keys() - summaries.keys()})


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


def _labelled(words: pd.DataFrame, numbers: pd.DataFrame) -> dict[tuple[str, str, str], list[int]]:
    """Return the rows whose text names a statistic, by column, text and statistic."""
    found = defaultdict(list)
    for name in words:
        column = words[name][numbers[name].isna()] if name in numbers else words[name]
        short = (label for label in column.dropna().unique() if len(label) <= _LONGEST_LABEL)
        statistics = {label: str(match.lastgroup) for label in short if (match := _LABEL.search(label))}
        labels = column[column.isin(list(statistics))]
        # A word on half of the rows is a category, as the "max" and "mean" of a network's pooling are.
        if 2 * len(labels) < len(words):
            for row, label in labels.items():
                found[name, label, statistics[label]].append(row)
    return found


def _block(row: int, rows: set[int]) -> list[int]:
    """Return the unbroken run of `rows` that `row` is in."""
    first = last = row
    while first - 1 in rows:
        first -= 1
    while last + 1 in rows:
        last += 1
    return list(range(first, last + 1))


def _summarises(row: pd.Series, statistic: str, cases: pd.DataFrame) -> bool:
    """Return whether a row holds that statistic of all cases, or of the run of them above or below it."""
    for rows in (cases, *_runs_beside(int(row.name), cases)):
        # Where the cases all agree, so would another case.
        rows = rows.loc[:, row.notna() & (rows.max() > rows.min())]
        if rows.empty:
            continue
        values = row[rows.columns]
        fits = _matches(values, statistic, rows)
        if statistic == "sum":
            fits |= _matches(values, "mean", rows)
            # A total may count rows that have since been deleted.
            fits |= (len(rows) == len(cases)) & (values.abs() > 2 * rows.abs().max())
        if fits.mean() >= _AGREEING:
            return True
    return False


def _runs_beside(row: int, cases: pd.DataFrame) -> Iterator[pd.DataFrame]:
    # Consecutive rows share their distance from their place among the cases.
    runs = cases.index.to_numpy() - np.arange(len(cases))
    place = cases.index.searchsorted(row)
    for neighbour in {max(place - 1, 0), min(place, len(cases) - 1)} if len(cases) else ():
        yield cases[runs == runs[neighbour]]


def _matches(values: pd.Series, statistic: str, rows: pd.DataFrame) -> pd.Series:
    """Return where `values` are that statistic of `rows`, but for rounding."""
    exact = _FORMS[statistic](rows) if statistic in _FORMS else [getattr(rows, statistic)()]
    slack = np.maximum(_rounding(values), 1e-3 * rows.std())
    if statistic == "sum":
        slack = np.maximum(slack, 1e-3 * values.abs())
    return pd.Series(np.any([(values - each).abs() <= slack for each in exact], axis=0), values.index)


def _rounding(values: pd.Series) -> np.ndarray:
    """Return a little over half a unit in each value's last decimal place."""
    places = [len(np.format_float_positional(value).partition(".")[2]) for value in values]
    return 0.6 * 10.0 ** -np.array(places)


def _unlabelled(numbers: pd.DataFrame) -> list[int]:
    """Return the rows that only their numbers give away: a total anywhere, or a mean or SD at either end."""
    numbers = numbers.loc[:, numbers.max() > numbers.min()]
    if len(numbers) < 5 or numbers.shape[1] < 2:
        return []

    def is_summary(row: int, cases: pd.DataFrame) -> bool:
        values = numbers.loc[row].dropna()
        rows = cases[values.index]
        if len(values) < 2:
            return False
        if (_matches(values, "sum", rows) & (values.abs() > rows.abs().max())).mean() >= _AGREEING:
            return True
        # With few digits, an ordinary case could equal the mean by chance.
        precise = (_rounding(values) < rows.std() / 20).sum() >= 2
        return precise and any(_matches(values, name, rows).all() for name in ("mean", "std"))

    largest = numbers.abs().idxmax().mode().iloc[0]
    counts = range(min(_MOST_UNLABELLED, len(numbers) - 4), 0, -1)
    ends = [end for count in counts for end in (numbers.index[-count:], numbers.index[:count])]
    for block in (*ends, [largest]):
        cases = numbers.drop(block)
        if all(is_summary(row, cases) for row in block):
            return list(block)
    return []
