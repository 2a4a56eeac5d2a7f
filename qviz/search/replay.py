"""Replaying recorded curves as if they were being trained, and the searches that need no predictor.

A search learns a score only by paying a `Ledger` for its epoch, so every method is charged alike.
"""

import math
import sys
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qviz.data.curves import Curves, short_runs

REDUCTION = 3
"""Successive halving keeps one run in this many at each rung, as Hyperband does."""
_MOST_NAMED = 12


@dataclass(frozen=True, eq=False, repr=False)
class Search:
    """What one search cost and found. Rank and regret are judged afterwards, on the whole curves.

    `name`, `score`, `hyperparameters`, `rank` and `regret` describe the chosen run, `saved` is the share of
    epochs saved, `summary` says it all in words, and `runs` is a table of what became of each run.

    Attributes
    ----------
    curves : Curves
        The runs that were searched.
    best : int or None
        The row of the best run that was finished, or None if each of them failed.
    epochs : int
        The epochs spent in all.
    paid : ndarray
        The epochs spent on each run.
    trace : ndarray
        A row (epochs spent, best final score so far) for each improvement.
    seen : int
        The epoch at which runs were judged.
    examples : ndarray
        The rows that were finished to train the predictor.
    predicted : ndarray or None
        Each run's predicted final score; NaN for the examples and for runs that were already over.

    Examples
    --------
    >>> import qviz
    >>> search = qviz.replay_search(qviz.data.load_curves("curves"))
    >>> search.seen, round(search.saved, 2)
    (12, 0.64)
    """

    curves: Curves
    best: int | None
    epochs: int
    paid: np.ndarray
    trace: np.ndarray
    seen: int = 0
    examples: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    predicted: np.ndarray | None = None

    def __repr__(self) -> str:
        return f"<Search: {self.summary}>"

    @property
    def name(self) -> str | None:
        """The chosen run's name in the table, or else "run" and its row."""
        return None if self.best is None else self.curves.names[self.best]

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """The chosen run's hyperparameters."""
        table = self.curves.hyperparameters
        return {} if self.best is None or table.empty else table.iloc[[self.best]].to_dict("records")[0]

    @property
    def summary(self) -> str:
        """Which run was chosen, how it ends, what its hyperparameters are, and what that cost."""
        curves = self.curves
        cost = f"{self.epochs:,} {curves.unit}s were spent, saving {self.saved:.0%}."
        if self.best is None:
            return f"No run was finished. {cost}"
        settings = [
            f"{name} = {value:.6g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in self.hyperparameters.items()
            if pd.notna(value)
        ]
        more = ", …" if len(settings) > _MOST_NAMED else ""
        given = f" ({', '.join(settings[:_MOST_NAMED])}{more})" if settings else ""
        place = "the best" if self.rank == 1 else f"which ranks {self.rank:,}"
        return (
            f"Chose {self.name}{given}. Its final {curves.score_name} is {self.score:.6g}, "
            f"{place} of {len(curves.scores):,} runs. {cost}"
        )

    @property
    def runs(self) -> pd.DataFrame:
        """A row a run: its name, what became of it, the epochs spent on it, and its scores."""
        curves = self.curves
        outcome = np.where(self.paid > self.seen, "Finished", "Stopped").astype(object)
        outcome[self.examples] = "Example"
        if self.best is not None:
            outcome[self.best] = "Chosen"
        losses = curves.losses[:, [curves.column(self.seen), -1]]
        last_seen, final = np.where(np.isfinite(losses), curves.sign * losses, np.nan).T
        return pd.DataFrame(
            {
                "run": curves.names,
                "outcome": outcome,
                f"{curves.unit}s spent": self.paid,
                "last seen": last_seen,
                "predicted final": np.nan if self.predicted is None else self.predicted,
                "true final": final,
            }
        )

    @property
    def saved(self) -> float:
        """The share of epochs saved against finishing every run."""
        return float(1 - self.epochs / self.curves.lengths.sum())

    @property
    def score(self) -> float:
        return self.curves.sign * self._loss

    @property
    def regret(self) -> float:
        """How far the chosen run's final score is from the best of all."""
        return float(self._loss - self.curves.losses[:, -1].min())

    @property
    def rank(self) -> int:
        """1 plus the number of runs that end better than the chosen one."""
        return int((self.curves.losses[:, -1] < self._loss).sum()) + 1

    @property
    def found_at(self) -> float:
        """The epochs that had been spent when the chosen run finished."""
        return float(self.trace[-1, 0]) if len(self.trace) else np.inf

    @property
    def _loss(self) -> float:
        return np.inf if self.best is None else float(self.curves.losses[self.best, -1])

    def regret_at(self, epochs: np.ndarray) -> np.ndarray:
        """Return the regret after each number of epochs: inf until a run is finished."""
        regrets = self.curves.sign * self.trace[:, 1] - self.curves.losses[:, -1].min()
        return np.append(np.inf, regrets)[self.trace[:, 0].searchsorted(epochs, "right")]


class Ledger:
    """Sells the epochs of recorded runs, up to a budget, and shows only those that were bought."""

    def __init__(self, curves: Curves, budget: int = sys.maxsize) -> None:
        if np.isinf(curves.losses[:, -1]).all():
            raise ValueError(f"No run has a score at the last {curves.unit}. {short_runs(curves)}".strip())
        self._curves = curves
        self.budget = budget
        self.runs, self.epochs = len(curves.scores), int(curves.epochs[-1])
        self.logged: list[int] = curves.epochs.tolist()
        """The epochs at which there is a score to see."""
        self.paid, self.spent = np.zeros(self.runs, np.int64), 0
        self._best: int | None = None
        self._trace: list[tuple[int, float]] = []

    def train(self, rows: ArrayLike, until: int | None = None) -> None:
        """Train each of these distinct runs in turn to epoch `until` or its end, while the budget lasts."""
        rows, final = np.asarray(rows, int), self._curves.losses[:, -1]
        wanted = (np.minimum(self._curves.lengths[rows], until or self.epochs) - self.paid[rows]).clip(0)
        spent_after = np.minimum(self.spent + wanted.cumsum(), self.budget)
        cost = np.diff(spent_after, prepend=self.spent)
        self.paid[rows] += cost
        self.spent += int(cost.sum())
        finished = (cost > 0) & self.over(rows)
        for row, spent in zip(rows[finished].tolist(), spent_after[finished].tolist(), strict=True):
            if final[row] < (np.inf if self._best is None else final[self._best]):
                self._best = row
                self._trace.append((spent, self._curves.sign * final[row]))

    def over(self, rows: np.ndarray | int) -> np.ndarray:
        """Return whether runs have been seen to finish or fail."""
        return self.paid[rows] == self._curves.lengths[rows]

    def losses(self, rows: np.ndarray | int, until: int) -> np.ndarray:
        """Return the losses that runs log up to epoch `until`. A run that is over keeps its last one."""
        if not np.all(self.over(rows) | (self.paid[rows] >= until)):
            raise LookupError(f"Epoch {until} has not been paid for.")
        return self._curves.losses[rows, : self._curves.epochs.searchsorted(until, "right")]

    def ranked(self, rows: np.ndarray, epoch: int) -> np.ndarray:
        """Return those of `rows` that the budget brought to `epoch`, from the best at that epoch."""
        rows = rows[self.over(rows) | (self.paid[rows] >= epoch)]
        return rows[np.argsort(self.losses(rows, epoch)[:, -1], kind="stable")]

    def result(self) -> Search:
        return Search(self._curves, self._best, self.spent, self.paid, np.reshape(self._trace, (-1, 2)))


def last_value(ledger: Ledger, order: np.ndarray, seen: int) -> None:
    """Train every run for `seen` epochs, then finish them from the best so far."""
    ledger.train(order, seen)
    ledger.train(ledger.ranked(order, seen))


def successive_halving(ledger: Ledger, order: np.ndarray) -> None:
    """Keep the best third at each tripling of the epochs; spend what is left on the runners-up.

    The first rung is the latest that the budget affords. If it affords none, fewer runs start.
    """
    first, count = len(ledger.logged) - 1, len(order)
    while count > 1 and _halving_cost(count, _rungs(ledger.logged, first)) > ledger.budget:
        if first:
            first -= 1
        else:
            count = count * 19 // 20
    alive, reserve = order[:count], order[count:]
    for epoch in _rungs(ledger.logged, first):
        ledger.train(alive, epoch)
        alive, stopped = np.split(ledger.ranked(alive, epoch), [math.ceil(len(alive) / REDUCTION)])
        reserve = np.append(stopped, reserve)
    ledger.train(reserve)


def _rungs(logged: list[int], first: int) -> list[int]:
    """Return epochs among `logged`, from its item `first` to its last, that triple as nearly as they can."""
    if first == len(logged) - 1:
        return [logged[first]]
    tripled = bisect_right(logged, logged[first] * REDUCTION) - 1
    return [logged[first], *_rungs(logged, max(tripled, first + 1))]


def _halving_cost(count: int, rungs: list[int]) -> int:
    """Return the epochs that `count` runs take to pass through `rungs`, if none of them ends early."""
    return sum(math.ceil(count / REDUCTION**rung) * step for rung, step in enumerate(np.diff([0, *rungs])))
