"""Learning curves in one checked form, from an array, lists or a table."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from qviz import limits
from qviz.data.tables import read_table

FEWEST_RUNS, FEWEST_EPOCHS = 5, 3


@dataclass(frozen=True, eq=False)
class Curves:
    """Training runs: `scores[run, epoch]`, with NaN where a run gave no score and ±inf where it diverged."""

    scores: np.ndarray
    hyperparameters: pd.DataFrame = field(default_factory=pd.DataFrame)
    minimize: bool = True
    credit: str = ""
    score_name: str = "score"
    ended_early: Any = False
    """Whether a run whose scores stop was complete (one answer, or one a run). If not, it failed."""

    @property
    def sign(self) -> int:
        return 1 if self.minimize else -1

    @cached_property
    def lengths(self) -> np.ndarray:
        """The epochs that each run takes in all. The epoch in which a run failed counts."""
        epochs = self.scores.shape[1]
        scored = (~np.isnan(self.scores) * np.arange(1, epochs + 1)).max(axis=1)
        return np.clip(scored + np.logical_not(self.ended_early), 1, epochs)

    @cached_property
    def losses(self) -> np.ndarray:
        """Each run's latest score at each epoch, signed so that lower is better; inf if it has none."""
        losses = np.where(np.isinf(self.scores), np.inf, self.sign * self.scores)
        runs, last = np.arange(len(losses)), self.lengths - 1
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
    """Return checked `Curves` from `Curves`, runs × epochs, a list for each run, a table or a table's path.

    A table has a row a run and numbered columns such as loss_1, loss_2, …; `score` picks among several such
    families, and its other columns of numbers are hyperparameters. Without `minimize`, the direction is
    that in which the scores move.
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
            f"A search needs at least {FEWEST_RUNS} runs (rows) of {FEWEST_EPOCHS} epochs (columns), "
            f"not {runs} of {epochs}."
        )
    if minimize is None:
        minimize = curves.minimize if isinstance(source, Curves) else scores_fall(curves.scores)
    changes: dict[str, Any] = {} if minimize == curves.minimize else {"minimize": minimize}
    if ended_early is not None:
        changes["ended_early"] = ended_early
    if hyperparameters is not None:
        changes["hyperparameters"] = pd.DataFrame(hyperparameters)
        if len(changes["hyperparameters"]) != runs:
            raise ValueError(f"Give one row of hyperparameters for each of the {runs} runs.")
    return replace(curves, **changes) if changes else curves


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


def score_columns(frame: pd.DataFrame) -> dict[str, list[Any]]:
    """Return each family of numbered columns in order, such as loss_1, loss_2, … under "loss"."""
    families: dict[str, dict[int, Any]] = {}
    for name in frame:
        # Columns such as run_1, run_2, … belong to a table that lies the other way round.
        if numbered := re.fullmatch(r"(?i)(?!(?:run|trial)[\s_.-]*\d+$)(.*?)[\s_.-]*(\d+)", str(name)):
            stem = "score" if numbered[1].lower() in ("", "e", "epoch", "step") else numbered[1]
            families.setdefault(stem, {})[int(numbered[2])] = name
    # A short family, such as units_1 to units_3, holds hyperparameters.
    fewest = max([FEWEST_EPOCHS, *(len(names) / 2 for names in families.values())])
    found = {
        stem: [names[n] for n in sorted(names)] for stem, names in families.items() if len(names) >= fewest
    }
    if not found:
        raise ValueError("No columns are numbered as epochs. Give a row a run, with loss_1, loss_2, ….")
    return found


def _from_table(frame: pd.DataFrame, score: str | None) -> Curves:
    found = score_columns(frame)
    if score is None and len(found) == 1:
        [score] = found
    if score not in found:
        raise ValueError(f"The table has curves of {' and '.join(found)}. Choose one as the score.")
    scores = pd.to_numeric(frame[found[score]].to_numpy().ravel(), errors="coerce").astype(float)
    others = frame.drop(columns=[name for names in found.values() for name in names])
    shape = len(frame), len(found[score])
    return Curves(scores.reshape(shape), others.select_dtypes(["number", "bool"]), score_name=score)


def to_table(curves: Curves) -> pd.DataFrame:
    """Return the table that `as_curves` reads. Beside runs that ended early, a failed one ends in inf."""
    scores, failed = curves.scores.copy(), np.isinf(curves.losses[:, -1]) & np.any(curves.ended_early)
    scores[failed, curves.lengths[failed] - 1] = np.inf
    names = [f"{curves.score_name}_{epoch + 1}" for epoch in range(scores.shape[1])]
    # A name that ends in a digit could pass for an epoch, or in a file for a number.
    settings = curves.hyperparameters.rename(columns=lambda name: re.sub(r"(\d+)$", r"[\1]", str(name)))
    return pd.concat([settings.reset_index(drop=True), pd.DataFrame(scores, columns=names)], axis=1)


def scores_fall(scores: np.ndarray) -> bool:
    """Return whether scores fall as training starts, provided that at least two runs in three agree."""
    finite = pd.DataFrame(np.where(np.isfinite(scores), scores, np.nan)).bfill(axis=1)
    change = finite.iloc[:, 1 : 2 + scores.shape[1] // 2].median(axis=1) - finite[0]
    falling, rising = (change < 0).sum(), (change > 0).sum()
    if max(falling, rising) <= 2 * min(falling, rising):
        raise ValueError("The scores neither clearly rise nor clearly fall. Say which way is better.")
    return bool(falling > rising)
