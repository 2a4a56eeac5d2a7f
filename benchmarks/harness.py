"""What every benchmark shares. A benchmark module has a `run()` that yields `Row`s."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """One measurement of ours beside a peer's from the same run. Smaller is better for both."""

    what: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    """The least acceptable `theirs / ours`."""
    unit: str = "s"
    note: str = ""

    def __str__(self):
        beside = ["", "", ""]
        if self.theirs is not None:
            ratio = self.theirs / self.ours
            missed = self.target is not None and ratio < self.target
            target = "" if self.target is None else f"{self.target:,g}×" + " **missed**" * missed
            beside = [
                self._amount(self.theirs),
                f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×",
                target,
            ]
        return "| " + " | ".join([self.what, self._amount(self.ours), self.peer, *beside, self.note]) + " |"

    def _amount(self, value):
        if self.unit == "s" and value < 1:
            return f"{value * 1000:.3g} ms"
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"


def best_time(work, repeats=3):
    """Return the shortest wall time of `work()`, and its last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result
