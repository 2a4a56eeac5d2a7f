"""Learning curves in one checked form, from an array, lists or a table."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from qviz import limits
from qviz.data.curve_tables import FEWEST_EPOCHS, FEWEST_RUNS, find_logs, names_a_score, row_names, trend
from qviz.data.kinds import is_sentinel, span
from qviz.data.summaries import other_rows
from qviz.data.tables import read_table

SHORT_RUNS = 'If they ended early by design, tick "Short runs are complete", or pass ended_early=True.'


@dataclass(frozen=True, eq=False)
class Curves:
    """Training runs and their scores. Make them with `as_curves` or `load_curves`.

    Attributes
    ----------
    scores : ndarray
        Runs × logged epochs, with NaN where a run gave no score and ±inf where it diverged.
    hyperparameters : DataFrame
        A row a run.
    minimize : bool
        Whether a lower score is better.
    credit, score_name : str
        Who measured the curves, and what they measure.
    ended_early : bool or list of bool
        Whether a run whose scores stop was complete: one answer, or one a run. If not, it failed.
    logged_at : ndarray or None
        The epochs that a run has trained at each column, if they are not 1, 2, 3, …
    run_names : list of str or None
        Each run's name in its source.
    unit : {"epoch", "step"}
        What the source counts. The code says epoch for both.
    roles : dict
        For curves from a table, what each column that was used holds.
    left_out : tuple of str
        The labels of the table's rows that summarise the runs, such as "mean".

    Examples
    --------
    >>> from qviz.data import load_curves
    >>> curves = load_curves("curves")
    >>> curves.score_name, curves.minimize, int(curves.epochs[-1])
    ('accuracy', False, 60)
    """

    scores: np.ndarray
    hyperparameters: pd.DataFrame = field(default_factory=pd.DataFrame)
    minimize: bool = True
    credit: str = ""
    score_name: str = "score"
    ended_early: Any = False
    logged_at: Any = None
    run_names: Any = None
    unit: str = "epoch"
    roles: dict[str, str] = field(default_factory=dict)
    left_out: tuple[str, ...] = ()

    @property
    def sign(self) -> int:
        return 1 if self.minimize else -1

    @cached_property
    def epochs(self) -> np.ndarray:
        """The epochs that a run has trained at each column."""
        return np.arange(self.scores.shape[1]) + 1 if self.logged_at is None else np.asarray(self.logged_at)

    @cached_property
    def names(self) -> list[str]:
        """Each run's name in its source, or else "run 0", "run 1", …"""
        return row_names(len(self.scores)) if self.run_names is None else list(self.run_names)

    def column(self, epoch: float) -> int:
        """Return the last column that is logged by `epoch`, or the first if there is none yet."""
        return max(int(self.epochs.searchsorted(epoch, "right")) - 1, 0)

    @cached_property
    def _last_columns(self) -> np.ndarray:
        columns = self.scores.shape[1]
        scored = np.where(np.isnan(self.scores), 0, np.arange(1, columns + 1)).max(axis=1)
        return np.clip(scored + np.logical_not(self.ended_early), 1, columns) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        """The epochs that each run takes in all. A run that failed counts up to its first missing score."""
        return self.epochs[self._last_columns]

    @cached_property
    def cut_short(self) -> np.ndarray:
        """Whether each run counts as failed only because its scores stop before the last epoch."""
        latest = pd.DataFrame(self.scores).ffill(axis=1).to_numpy()[:, -1]
        return np.isfinite(latest) & np.isinf(self.losses[:, -1])

    @cached_property
    def losses(self) -> np.ndarray:
        """Each run's latest score at each column, signed so that lower is better; inf if it has none."""
        losses = np.where(np.isinf(self.scores), np.inf, self.sign * self.scores)
        runs, last = np.arange(len(losses)), self._last_columns
        failed = np.isnan(losses[runs, last])
        losses[runs[failed], last[failed]] = np.inf
        return pd.DataFrame(losses).ffill(axis=1).fillna(np.inf).to_numpy()


def as_curves(
    source: Any,
    minimize: bool | None = None,
    hyperparameters: Any = None,
    *,
    score: str | None = None,
    ended_early: bool | None = None,
) -> Curves:
    """Return checked learning curves.

    Parameters
    ----------
    source : Curves, array, list of lists, DataFrame or path
        An array is runs × epochs. A table has a row a run, a column a run, or a row for each run and step.
    minimize : bool, optional
        Whether a lower score is better. By default, the way that the scores move is better.
    hyperparameters : DataFrame or array, optional
        A row a run, in place of those in the table.
    score : str, optional
        Which score to read, if the table holds several.
    ended_early : bool, optional
        Whether a run whose scores stop is complete. By default it failed, unless it is a short list.

    Returns
    -------
    Curves
        At least five runs of three scores.

    Examples
    --------
    >>> import pandas as pd
    >>> from qviz.data import as_curves
    >>> table = pd.DataFrame({"run": list("abcde"), "loss_5": 3.0, "loss_10": 2.0, "loss_50": 1.0})
    >>> curves = as_curves(table)
    >>> curves.epochs.tolist(), curves.names[0], curves.minimize
    ([5, 10, 50], 'a', True)
    """
    if isinstance(source, str | PathLike):
        source = read_table(source)
    if isinstance(source, pd.DataFrame):
        curves = _from_table(source, score)
    else:
        curves = source if isinstance(source, Curves) else _from_rows(source)
    runs, epochs = curves.scores.shape
    if runs < FEWEST_RUNS or epochs < FEWEST_EPOCHS:
        raise ValueError(
            f"A search needs at least {FEWEST_RUNS} runs of {FEWEST_EPOCHS} scores, not {runs} of {epochs}."
        )
    if isinstance(source, pd.DataFrame) and ended_early is None and curves.cut_short.mean() > 0.5:
        raise ValueError(f"{short_runs(curves)} If they failed, pass ended_early=False.")
    if minimize is None:
        minimize = curves.minimize if isinstance(source, Curves) else _scores_fall(curves.scores)
    changes: dict[str, Any] = {} if minimize == curves.minimize else {"minimize": minimize}
    if ended_early is not None:
        changes["ended_early"] = ended_early
    if hyperparameters is not None:
        changes["hyperparameters"] = pd.DataFrame(hyperparameters)
        if len(changes["hyperparameters"]) != runs:
            raise ValueError(f"Give one row of hyperparameters for each of the {runs} runs.")
    return replace(curves, **changes) if changes else curves


def short_runs(curves: Curves) -> str:
    """Return what to tell the user about runs that count as failed because they stop, if there are any."""
    if not (count := curves.cut_short.sum()):
        return ""
    return (
        f"{count:,} of {len(curves.scores):,} runs stop before {curves.unit} {curves.epochs[-1]:,}, "
        f"and count as failed. {SHORT_RUNS}"
    )


def _from_rows(source: Any) -> Curves:
    try:
        runs = [np.fromiter(run, float) for run in source]
    except (TypeError, ValueError):
        raise ValueError("Give numbers as runs × epochs: a 2-D array, or a list of scores a run.") from None
    epochs = max(map(len, runs), default=0)
    limits.check(len(runs) * epochs, limits.TABLE_CELLS, "scores", "Give fewer runs.")
    scores = np.full((len(runs), epochs), np.nan)
    for row, run in zip(scores, runs, strict=True):
        row[: len(run)] = run
    # A list that simply stops has ended early; one that stops on NaN has failed.
    return Curves(scores, ended_early=[0 < len(run) < epochs and not np.isnan(run[-1]) for run in runs])


def _from_table(frame: pd.DataFrame, score: str | None) -> Curves:
    logs = find_logs(frame)
    if score is None and len(logs) == 1:
        [score] = logs
    if score not in logs:
        raise ValueError(f"The table has curves of {' and '.join(logs)}. Choose one as the score.")
    table, hyperparameters, unit, roles = logs[score]()
    values = table.to_numpy(float)
    scores = pd.DataFrame(values).mask(is_sentinel(values, *span(values.ravel())))
    # A row without a label stays, since one of many smooth curves may well be their mean.
    summaries = other_rows(scores.assign(run=table.index), scores).summaries
    left_out = {row: label for row, label in summaries.items() if label}
    numbers = table.columns.to_numpy(float)
    if ((numbers % 1 != 0) | (numbers < 0) | (numbers > 1e13)).any():
        raise ValueError(f"The {unit}s must be whole numbers from 0 to 10¹³. Number them so.")
    # 0, 1, 2, … counts from zero. In 0, 5, 10, … the first score comes before any training, and is left out.
    if np.array_equal(numbers, np.arange(len(numbers))):
        numbers = numbers + 1
    return Curves(
        scores.drop(list(left_out)).to_numpy(float)[:, numbers > 0],
        hyperparameters.reset_index(drop=True).drop(list(left_out), errors="ignore").reset_index(drop=True),
        score_name=score,
        logged_at=numbers[numbers > 0].astype(np.int64),
        run_names=table.index.delete(list(left_out)),
        unit=unit,
        roles=roles,
        left_out=tuple(left_out.values()),
    )


def to_table(curves: Curves) -> pd.DataFrame:
    """Return a table that `as_curves` reads back. Beside runs that ended early, a failed one ends in inf."""
    scores, failed = curves.scores.copy(), np.isinf(curves.losses[:, -1]) & np.any(curves.ended_early)
    scores[failed, curves.epochs.searchsorted(curves.lengths[failed])] = np.inf
    plain = names_a_score(curves.score_name) and curves.unit == "epoch"
    stem = curves.score_name if plain else f"{curves.score_name}_{curves.unit}"
    # A name that ends in a digit could pass for an epoch, or in a file for a number. So saved work holds
    # hyperparameters such as units[1], which is why `find_logs` takes no number in brackets for an epoch.
    settings = curves.hyperparameters.rename(columns=lambda name: re.sub(r"(\d+)$", r"[\1]", str(name)))
    parts = [
        pd.DataFrame({"run": curves.names}),
        settings.reset_index(drop=True).rename(columns={"run": "run (given)"}),
        pd.DataFrame(scores, columns=[f"{stem}_{epoch}" for epoch in curves.epochs]),
    ]
    return pd.concat(parts, axis=1)


def _scores_fall(scores: np.ndarray) -> bool:
    if not (direction := trend(scores)):
        raise ValueError("The scores neither clearly rise nor clearly fall. Say which way is better.")
    return direction < 0
