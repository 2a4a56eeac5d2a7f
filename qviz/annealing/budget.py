"""A cap on paid solver time, carried in a context variable so that it reaches through estimators."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

from ..runtime import checkpoint, holding

_budgets: ContextVar[tuple["Budget", ...]] = ContextVar("budgets", default=())
_lock = threading.Lock()


class NotSubmitted(ValueError):
    """A paid job was held back, and nothing was sent."""


class Budget:
    """Lets the enclosed code spend at most `seconds` on paid samplers. Reads saved earlier are free.

    Outside any budget, a call that names a paid sampler is submitted. Nested budgets all apply.
    """

    def __init__(
        self, seconds: float = 0.0, advice: str = "Raise the budget or ask for fewer reads."
    ) -> None:
        if math.isnan(seconds):
            raise ValueError("A budget must be a number of seconds.")
        self.seconds = seconds
        self.advice = advice
        self.spent = 0.0
        self.failures: list[str] = []
        """Why jobs failed or were held back, for a caller whose study carries on without them."""

    @contextmanager
    def active(self) -> Iterator[Self]:
        with holding(_budgets, (*_budgets.get(), self)):
            yield self


def check_budget(seconds: float) -> None:
    """Raise `NotSubmitted` unless every active budget has `seconds` left."""
    for budget in _budgets.get():
        left = max(budget.seconds - budget.spent, 0)
        if seconds > left * (1 + 1e-9):
            rest = f", and {left:.2g} s of the budget are left" if budget.seconds else ""
            raise NotSubmitted(
                f"Not submitted: a job takes about {seconds:.2g} s of paid time{rest}. {budget.advice}"
            )


def charge(seconds: float) -> None:
    """Take `seconds` from every active budget, or from none. This is a job's last chance to be cancelled."""
    checkpoint()
    with _lock:
        check_budget(seconds)
        for budget in _budgets.get():
            budget.spent += seconds


@contextmanager
def noting_failures() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        for budget in _budgets.get():
            budget.failures.append(str(error))
        raise
