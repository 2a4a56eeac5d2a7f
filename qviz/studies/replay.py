"""Replaying recorded curves as if they were being trained, and the searches that need no predictor.

A search learns a score only by paying a `Ledger` for its epoch, so every method is charged alike.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from qviz.data.curves import Curves

REDUCTION = 3
"""Successive halving keeps one run in this many at each rung, as Hyperband does."""


@dataclass(frozen=True, eq=False)
class Search:
    """What one search cost and found. Rank and regret are judged afterwards, on the whole curves."""

    curves: Curves = field(repr=False)
    best: int | None
    """The row of the best run that was finished, or None if each of them failed."""
    epochs: int
    paid: np.ndarray = field(repr=False)
    """The epochs spent on each run."""
    trace: np.ndarray = field(repr=False)
    """A row (epochs spent, best final score so far) for each improvement."""
    seen: int = 0
    examples: np.ndarray = field(default_factory=lambda: np.zeros(0, int), repr=False)
    """The rows that were finished to train the predictor."""
    predicted: np.ndarray | None = field(default=None, repr=False)
    """Each run's predicted final score; NaN for the examples and for runs that were already over."""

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

    def __init__(self, curves: Curves, budget: float = np.inf) -> None:
        if np.isinf(curves.losses[:, -1]).all():
            raise ValueError("No run has a score at the last epoch. If short runs are complete, say so.")
        self._curves, self.budget = curves, budget
        self.runs, self.epochs = curves.scores.shape
        self.paid, self.spent = np.zeros(self.runs, int), 0
        self._best: int | None = None
        self._trace: list[tuple[int, float]] = []

    def train(self, rows: Iterable[int], until: int | None = None) -> None:
        """Train each run in turn to epoch `until` (default: its end), while the budget lasts."""
        until, final = until or self.epochs, self._curves.losses[:, -1]
        for row in rows:
            cost = int(min(min(until, self._curves.lengths[row]) - self.paid[row], self.budget - self.spent))
            if cost <= 0:
                continue
            self.paid[row] += cost
            self.spent += cost
            if self.over(row) and final[row] < (np.inf if self._best is None else final[self._best]):
                self._best = int(row)
                self._trace.append((self.spent, self._curves.sign * final[row]))

    def over(self, rows: np.ndarray | int) -> np.ndarray:
        """Return whether runs have been seen to finish or fail."""
        return self.paid[rows] == self._curves.lengths[rows]

    def losses(self, rows: np.ndarray | int, until: int) -> np.ndarray:
        """Return the first `until` losses of runs. A run that is over keeps its last one."""
        if not np.all(self.over(rows) | (self.paid[rows] >= until)):
            raise LookupError(f"Epoch {until} has not been paid for.")
        return self._curves.losses[rows, :until]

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

    The first rung is the latest that the budget affords. If even one epoch is too late, fewer runs start.
    """
    first, count = ledger.epochs, len(order)
    while count > 1 and _halving_cost(count, first, ledger.epochs) > ledger.budget:
        first, count = (first - 1, count) if first > 1 else (1, count * 19 // 20)
    alive, reserve = order[:count], order[count:]
    for epoch in _rungs(first, ledger.epochs):
        ledger.train(alive, epoch)
        alive, stopped = np.split(ledger.ranked(alive, epoch), [-(-len(alive) // REDUCTION)])
        reserve = np.append(stopped, reserve)
    ledger.train(reserve)


def _rungs(first: int, last: int) -> list[int]:
    return [first, *_rungs(first * REDUCTION, last)] if first < last else [last]


def _halving_cost(count: int, first: int, last: int) -> int:
    steps = np.diff([0, *_rungs(first, last)])
    return sum(-(-count // REDUCTION**rung) * step for rung, step in enumerate(steps))
