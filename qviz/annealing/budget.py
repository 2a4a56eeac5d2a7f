"""A cap on paid solver time, carried in a context variable so that it reaches through estimators."""

import math
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Self

from qviz.runtime import checkpoint, holding

_budgets: ContextVar[tuple["Budget", ...]] = ContextVar("budgets", default=())
_lock = threading.Lock()


class NotSubmitted(ValueError):
    """A paid job was held back, and nothing was sent.

    Examples
    --------
    >>> import qviz
    >>> from qviz.annealing import Budget, NotSubmitted
    >>> try:
    ...     with Budget(seconds=0).active():
    ...         qviz.QSVR(sampler="qpu").fit([[0], [1], [2], [3]], [0, 1, 4, 9])
    ... except NotSubmitted as refusal:
    ...     print(refusal)
    Not submitted: a job takes about ... s of paid time. Raise the budget or ask for fewer reads.
    """


class Budget:
    """Lets the enclosed code spend at most `seconds` on paid samplers. Reads saved earlier are free.

    Outside any budget, a call that names a paid sampler is submitted. Nested budgets all apply.

    Parameters
    ----------
    seconds : float
        The most solver time to spend inside ``with budget.active():``. The job that would pass it is refused.
    advice : str
        The way out, which ends the message of a refusal.

    Attributes
    ----------
    spent : float
        The estimated seconds of the jobs sent so far, failed ones included.
    failures : list of str
        Why jobs failed or were held back, for a caller whose study carries on without them.

    Examples
    --------
    >>> from qviz.annealing import Budget
    >>> budget = Budget(seconds=2)
    >>> with budget.active():  # a fit with sampler="qpu" in here takes its time from the budget
    ...     budget.take(0.5)
    >>> budget.spent
    0.5
    """

    def __init__(
        self, seconds: float = 0.0, advice: str = "Raise the budget or ask for fewer reads."
    ) -> None:
        if math.isnan(seconds):
            raise ValueError("A budget must be a number of seconds.")
        self.seconds = seconds
        self.advice = advice
        self._spent = 0.0
        self.failures: list[str] = []

    @property
    def spent(self) -> float:
        return self._spent

    @contextmanager
    def active(self) -> Iterator[Self]:
        """Apply this budget to the enclosed code."""
        with holding(_budgets, (*_budgets.get(), self)):
            yield self

    def check(self, seconds: float) -> None:
        """Raise `NotSubmitted` unless `seconds` are left."""
        left = max(self.seconds - self.spent, 0)
        if seconds > left * (1 + 1e-9):
            rest = f", and {left:.2g} s of the budget are left" if self.seconds else ""
            raise NotSubmitted(
                f"Not submitted: a job takes about {seconds:.2g} s of paid time{rest}. {self.advice}"
            )

    def take(self, seconds: float) -> None:
        """Spend `seconds`, or raise `NotSubmitted`."""
        self.check(seconds)
        self._spent += seconds


class SharedBudget(Budget):
    """A budget that every process with the same `path` draws on. SQLite takes them one at a time."""

    def __init__(self, path: Path, seconds: float, advice: str) -> None:
        super().__init__(seconds, advice)
        self._path = path

    @property
    def spent(self) -> float:
        with self._jobs() as jobs:
            return jobs.execute("SELECT total(seconds) FROM jobs").fetchone()[0]

    def take(self, seconds: float) -> None:
        with self._jobs() as jobs:
            # The write lock lets others read, as `check` does, but not spend until this job is in.
            jobs.execute("BEGIN IMMEDIATE")
            self.check(seconds)
            jobs.execute("INSERT INTO jobs VALUES (?)", [float(seconds)])
            jobs.commit()

    @contextmanager
    def _jobs(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as jobs:
                jobs.execute("CREATE TABLE IF NOT EXISTS jobs (seconds REAL)")
                yield jobs
        except sqlite3.Error as error:
            raise NotSubmitted(f"Not submitted: the server cannot keep its budget ({error}).") from error


def refuse_if_spent(seconds: float) -> None:
    """Raise `NotSubmitted` for a job of about `seconds` if an active budget has nothing left."""
    for budget in _budgets.get():
        if budget.spent >= budget.seconds:
            budget.check(seconds)


def charge(seconds: float) -> None:
    """Take `seconds` from every active budget, or from none. This is a job's last chance to be cancelled."""
    checkpoint()
    with _lock:
        for budget in _budgets.get():
            budget.check(seconds)
        # Only a shared budget can still refuse, so it goes first.
        for budget in sorted(_budgets.get(), key=lambda budget: not isinstance(budget, SharedBudget)):
            budget.take(seconds)


@contextmanager
def noting_failures() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        for budget in _budgets.get():
            budget.failures.append(str(error))
        raise
