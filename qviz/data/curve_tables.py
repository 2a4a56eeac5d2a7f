"""Finding the learning curves in a table, whichever way it lies.

Loggers write a row for each run, a column for each run, or a row for each measurement. The names of the
columns tell which, and each form is turned into the same `Log`: runs × the epochs that were logged.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qviz import limits
from qviz.data.cells import hashable, to_numbers
from qviz.data.columns import check_names
from qviz.data.kinds import as_labels, is_numeric

FEWEST_RUNS, FEWEST_EPOCHS = 5, 3

# Each pattern is matched against a whole word, or a whole name, in lower case.
_TIME = r"e|ep|epochs?|steps?|iters?|iterations?|rounds?"
_TIME_COLUMN = rf"((global|train|training|trainer|num|n) ?)*({_TIME})( (number|num|no|index))?"
_SCORE = r"loss|acc|accuracy|score|error|err|[rm]+[as]e|mape|auc|f1|r2|m?iou|dice|perplexity|ppl|reward"
_MEASURE = rf"{_SCORE}|top[\s_-]?\d+|precision|recall|map\d*"
_ROWS_MEASURED = r"train|val|valid|validation|test|eval"
_RUN = r"run|trial|version|experiment|exp|job|model|config"
_RUN_COLUMN = rf"({_RUN})|(({_RUN}) ?)?(name|id|uuid|number|dir)"
_REPEAT = r"seed|fold|repeat"
_TAG_COLUMN = r"tag|key|metric( name)?|measure|variable|split|phase|set|subset|mode"
_ROW_NUMBER = r"index|column 1|unnamed 0"
_BOOKKEEPING = rf"(.* )?(time|timestamp|walltime|runtime)|{_ROW_NUMBER}"
_NO_RUN = rf"{_BOOKKEEPING}|min|max|mean|average|median|std|sd|best|lr|learning rate"
_NOT_TIME = rf"{_RUN}|{_REPEAT}|top|k|at|split|class|l|layers?|units?|width|size|hidden|dropout|filters?"
"""What else the number in a column's name may count."""

_NO_CURVES = (
    "the table holds no curve for each run. Give a row a run, with columns loss_1, loss_2, …; "
    "or a column epoch and a column a run; or the columns run, step and value."
)


class Log(NamedTuple):
    """One score of every run, as it was logged."""

    scores: pd.DataFrame
    """A row a run, under its name, and a column for each epoch's number, in order."""
    hyperparameters: pd.DataFrame
    unit: str
    """Whether those numbers count an "epoch" or a "step"."""
    roles: dict[str, str]
    """What each column that was used holds."""


Logs = dict[str, Callable[[], Log]]


def find_logs(frame: pd.DataFrame) -> Logs:
    """Return the name of each score that `frame` holds curves of, with a function that reads them."""
    frame = frame.reset_index(drop=not _index_has_meaning(frame)).rename(columns=str)
    check_names(frame)
    frame = frame.assign(
        **{name: hashable(column) for name, column in frame.items() if column.dtype == object}
    )
    by_row = _row_a_run(frame)
    clocks = [name for name in _named(frame, _TIME_COLUMN) if is_numeric(frame[name])]
    clocks.sort(key=lambda name: _unit(name) != "epoch")
    for clock in clocks:
        times = to_numbers(frame[clock]).dropna()
        one_way = times.is_unique and (times.is_monotonic_increasing or times.is_monotonic_decreasing)
        # Beside loss_1, loss_2, … a column such as "iteration" counts the runs, and "epochs" is a setting.
        if one_way and len(times) > 1 and (not by_row or _words(clock).endswith(("epoch", "step"))):
            return _column_a_run(frame.drop(columns=clocks).loc[times.index], times, _unit(clock))
    if by_row:
        return by_row
    if clocks:
        return _row_a_measurement(frame, clocks)
    if runs := _named(frame, rf"(.* )?({_RUN}) ?\d+( .*)?"):
        return _column_a_run(frame[runs], pd.Series(frame.index + 1), "epoch")
    raise ValueError(f"No columns are numbered as epochs, so {_NO_CURVES}")


def names_a_score(name: str) -> bool:
    """Return whether `name` ends in a word such as loss or accuracy."""
    return bool(re.fullmatch(rf"(.* )?({_SCORE})", _words(name)))


def _row_a_run(frame: pd.DataFrame) -> Logs:
    families: dict[tuple[str, str], dict[int, str]] = {}
    for name in frame:
        parts = re.fullmatch(r"(?i)(.*(?:epoch|step))[\s_.=-]*(\d+)(.*)", name)
        if parts := parts or re.fullmatch(r"(.*?)[\s_.-]*(\d+)(?:[\s_]*epochs?)?()", name):
            families.setdefault((parts[1], parts[3]), {})[int(parts[2])] = name
    curves = {
        (before, after): dict(sorted(columns.items()))
        for (before, after), columns in families.items()
        if _counts_epochs(before, frame[[columns[number] for number in sorted(columns)]])
    }
    others = frame.drop(columns=[name for columns in curves.values() for name in columns.values()])

    def read(columns: dict[int, str], unit: str) -> Log:
        scores = frame[list(columns.values())].apply(to_numbers).set_axis(list(columns), axis=1)
        text = others.select_dtypes(exclude=["number", "bool"]).columns
        candidates = [*_named(others, _RUN_COLUMN), *text, *_named(others, _ROW_NUMBER)]
        roles = dict.fromkeys(others, "hyperparameter") | dict.fromkeys(columns.values(), "score")
        for name in candidates:
            # A row with neither a name nor a score holds units or a note.
            runs = others[others[name].notna() | scores.notna().any(axis=1)]
            if runs[name].is_unique and runs[name].notna().all():
                named = scores.loc[runs.index].set_axis(_run_names(runs[name]))
                return Log(named, runs.drop(columns=name), unit, roles | {name: "run's name"})
        return Log(scores.set_axis(row_names(len(scores))), others, unit, roles)

    logs: Logs = {}
    for (before, after), columns in curves.items():
        stem = after.strip(" _.-/") if re.fullmatch(_TIME, _words(before)) else before + after
        logs[stem or "score"] = partial(read, columns, _unit(before))
    return logs


def _counts_epochs(before: str, columns: pd.DataFrame) -> bool:
    """Return whether columns that are named `before` and then a number are the epochs of a curve."""
    words = [word for word in _words(before).split() if not re.fullmatch(_ROWS_MEASURED, word)]
    word = words[-1] if words else ""
    if columns.shape[1] < FEWEST_EPOCHS or re.fullmatch(_NOT_TIME, word):
        return False
    if re.fullmatch(rf"|{_TIME}|{_SCORE}", word):
        return True
    # Curves are long, and unless they are named after a score they must mostly move one way.
    is_long = columns.shape[1] >= 5
    return is_long and (any(map(names_a_score, words)) or trend(columns.apply(to_numbers).to_numpy()) != 0)


def _column_a_run(frame: pd.DataFrame, times: pd.Series, unit: str) -> Logs:
    measures: dict[str, dict[str, str]] = {}
    for name in frame.columns.difference(_named(frame, _NO_RUN), sort=False):
        # Weights & Biases puts each run's bounds and steps beside its scores.
        if not name.endswith(("__MIN", "__MAX", " - _step")) and is_numeric(frame[name]):
            run, measure = _run_and_measure(name)
            measures.setdefault(measure, {})[run] = name

    def read(runs: dict[str, str]) -> Log:
        scores = frame[list(runs.values())].apply(to_numbers).set_axis(list(runs), axis=1).set_axis(times)
        roles = dict.fromkeys(runs.values(), "a run") | {str(times.name): unit}
        return Log(scores.sort_index().T, pd.DataFrame(), unit, roles)

    logs: Logs = {name: partial(read, runs) for name, runs in measures.items() if len(runs) >= FEWEST_RUNS}
    if not logs:
        cause = f"The rows are {unit}s, but no {FEWEST_RUNS} columns hold the same score of different runs"
        raise ValueError(f"{cause}, so {_NO_CURVES}")
    return logs


def _run_and_measure(name: str) -> tuple[str, str]:
    """Split a name such as "calm-sun-3 - val/loss" or "val_loss_run3" into the run and what was measured."""
    if " - " in name:
        run, _, measure = name.rpartition(" - ")
        return run, measure
    whole_word = r"(?i)(?<![a-z0-9])(?:%s)(?![a-z0-9])"
    if not re.search(whole_word % _MEASURE, name):
        return name, "score"
    measured = whole_word % f"{_MEASURE}|{_ROWS_MEASURED}"
    return re.sub(measured, "", name).strip(" _.-/:") or name, "_".join(re.findall(measured, name))


def _row_a_measurement(frame: pd.DataFrame, clocks: list[str]) -> Logs:
    tags = _named(frame, _TAG_COLUMN)
    rest = frame.drop(columns=tags + clocks + _named(frame, _BOOKKEEPING))
    keys = (
        _named(rest, _RUN_COLUMN)
        or [name for name in rest.dropna(axis=1, how="all") if not is_numeric(rest[name])][:1]
    )
    keys = [name for name in keys + _named(frame, _REPEAT) if 1 < frame[name].nunique() <= len(frame) / 2]
    if not keys:
        raise ValueError(f"No column tells the runs apart, so {_NO_CURVES}")
    runs = _joined(frame, keys, _run_names)
    rest = rest.drop(columns=keys)
    fixed = rest.columns[rest.groupby(runs).nunique().max() <= 1]
    hyperparameters = rest[fixed].groupby(runs, sort=False).first()
    values = [name for name in rest.drop(columns=fixed) if is_numeric(rest[name])]
    values = _named(rest[values], "value") or values

    def read(name: str, rows: Any) -> Log:
        scores = to_numbers(frame[name])[rows].dropna()
        for clock in clocks:
            places = pd.DataFrame({"run": runs, "time": to_numbers(frame[clock])}).loc[scores.index].dropna()
            # A resumed run logs a few steps again, and the later score stands.
            if len(places) and places.duplicated().mean() < 0.25 and (places.time % 1 == 0).all():
                cells = len(hyperparameters) * places.time.nunique()
                limits.check(cells, limits.TABLE_CELLS, "scores", "Give fewer runs or steps.")
                table = scores.groupby([places.run, places.time]).last().unstack()
                roles = dict.fromkeys(fixed, "hyperparameter") | dict.fromkeys(keys, "run's name")
                roles |= dict.fromkeys(tags, "score's name") | {clock: _unit(clock), name: "score"}
                return Log(table.reindex(hyperparameters.index), hyperparameters, _unit(clock), roles)
        raise ValueError(
            f"{name!r} must have one score for each {keys[0]} and whole {clocks[0]}. "
            "Name the column that tells its rows apart tag (for scores) or run (for runs)."
        )

    groups = frame.groupby(_joined(frame, tags, as_labels), sort=False).groups if tags else {"": frame.index}
    logs: Logs = {
        f"{tag} {name}".strip() if name.lower() != "value" else str(tag or name): partial(read, name, rows)
        for tag, rows in groups.items()
        for name in values
    }
    if not logs:
        raise ValueError(f"No column of numbers changes as a run goes on, so {_NO_CURVES}")
    return dict(sorted(logs.items(), key=lambda log: not names_a_score(log[0])))


def _joined(frame: pd.DataFrame, names: list[str], label: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Return a label for each row, from those of the columns `names` that tell more rows apart."""
    labels = label(frame[names[0]])
    for name in names[1:]:
        finer = labels + " " + label(frame[name])
        labels = finer if finer.nunique() > labels.nunique() else labels
    return labels


def trend(scores: np.ndarray) -> int:
    """Return −1 if scores fall as training starts and 1 if they rise, in two runs of three; otherwise 0."""
    finite = pd.DataFrame(np.where(np.isfinite(scores), scores, np.nan)).bfill(axis=1)
    change = finite.iloc[:, 1 : 2 + scores.shape[1] // 2].median(axis=1) - finite[0]
    falling, rising = (change < 0).sum(), (change > 0).sum()
    return int(rising > 2 * falling) - int(falling > 2 * rising)


def row_names(runs: int) -> list[str]:
    """Return names for runs that have none: their rows, counted from 0 as Python does."""
    return [f"run {row}" for row in range(runs)]


def _run_names(column: pd.Series) -> pd.Series:
    """Return a column's cells as names. A bare number is told what it counts, as in "trial 7"."""
    if column.dtype.kind not in "iuf":
        return as_labels(column)
    counted = column.name if re.fullmatch(rf"{_RUN}|{_REPEAT}", _words(column.name)) else "run"
    return f"{counted} " + as_labels(column)


def _index_has_meaning(frame: pd.DataFrame) -> bool:
    named = any(name is not None and name not in frame for name in frame.index.names)
    return named or (frame.index.dtype.kind == "O" and frame.index.names == [None])


def _words(name: Any) -> str:
    return " ".join(re.findall(r"[^\W_]+", str(name).lower()))


def _named(frame: pd.DataFrame, pattern: str) -> list[str]:
    return [name for name in frame if re.fullmatch(pattern, _words(name))]


def _unit(name: str) -> str:
    return "step" if re.search("step|iter", name.lower()) else "epoch"
