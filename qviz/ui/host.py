"""What a page offers its views: workers, one error boundary, and a say in how the controls look."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

from qviz.annealing import Budget, ReadCache
from qviz.annealing.cache import SharedReadCache
from qviz.runtime import Job, checkpoint, serial_blas
from qviz.ui.panel import Panel
from qviz.ui.server import server_folder, wait_until_compiled
from qviz.ui.state import State
from qviz.ui.status import Status
from qviz.ui.worker import Steps, Worker

_SECONDS_BETWEEN_DRAWS = 0.15
_MOST_SECONDS_BETWEEN_DRAWS = 2

PAUSE: Any = object()
"""What a study yields when it has nothing new to show, so that the page's other requests can pass."""

Details = dict[str, dict[str, Any]]
"""By control, any of `knob`'s options, such as `note`, `marks` or `choices`."""


def _seconds_held_up() -> float:
    """Return a clock that runs only while this thread is not computing."""
    return time.monotonic() - time.thread_time()


def unpaid() -> Budget:
    """Return the budget of a study that may use paid reads from the disk, but buy none."""
    return Budget(0, "This view does not submit to D-Wave. Choose a local sampler.")


class Host(State):
    """The part of a page that views and results call."""

    anneals: ClassVar[bool] = True
    """Whether the studies need the compiled samplers."""

    panel: Panel
    status: Status

    def _begin_hosting(self) -> None:
        self.worker = Worker(self.show_progress)
        """Computes what follows the controls."""
        self.jobs = Worker(self.show_progress)
        """Computes what a button started, which no control stops."""
        folder = server_folder()
        self.cache = SharedReadCache(folder) if folder else ReadCache()
        self._lasting_details: Details = {}
        self._details = self._lasting_details

    def show_progress(self) -> None:
        raise NotImplementedError

    def show_panel(self) -> None:
        raise NotImplementedError

    def recompute(self) -> None:
        """Run the studies again although their arguments are unchanged, as when paid reads have arrived."""
        raise NotImplementedError

    def describe(self, control: str, **details: Any) -> None:
        """Change how a control looks.

        Called in a view's `update`, that holds until the next update. Called while a result is drawn, it
        belongs to that result and is dimmed with it. Called at any other time, it stays.
        """
        with self.lock:
            self._details[control] = self._details.get(control, {}) | details
            if self._details is self._lasting_details:
                self.show_panel()

    @contextmanager
    def describing(self, details: Details) -> Iterator[None]:
        """Collect the enclosed calls of `describe` in `details`."""
        outer, self._details = self._details, details
        try:
            yield
        finally:
            self._details = outer

    @contextmanager
    def action(self) -> Iterator[None]:
        """Run something that the visitor asked for, and show its error on the page."""
        with self.lock, self.status.boundary("action"):
            self.status.clear("action")
            self.status.clear("job")
            yield

    def start(
        self,
        study: Callable[[], Any],
        then: Callable[[Any], None] = lambda _: None,
        budget: Budget | None = None,
    ) -> None:
        """Run a job and pass `then` its last result. A `budget` is the only way to a paid sampler."""
        self.status.clear("job")

        def deliver(value: Any, finished: bool) -> None:
            if finished:
                then(value)

        self.submit(self.jobs, object(), study, deliver, partial(self.status.fail, "job"), budget)

    def export(self, name: str, make: Callable[..., bytes], /, *args: Any) -> None:
        """Compute `make(*args)` in the background and have the browser save it as `name`."""
        self.start(partial(make, *args), partial(self.panel.download, name))

    def submit(
        self,
        worker: Worker,
        key: Hashable,
        study: Callable[[], Any],
        deliver: Callable[[Any, bool], None],
        fail: Callable[[Exception], None],
        budget: Budget | None = None,
    ) -> None:
        """Run `study` in place of the worker's request under `key`.

        `deliver` gets some of the results that it yields, and then its last one with `True`. That and `fail`
        run under the page's lock, so that a replaced request cannot draw over its successor.
        """
        next_draw = 0.0
        waiting: list[Any] = []  # The newest value, if it came too soon after the one before to be drawn.

        def deliver_waiting() -> None:
            nonlocal next_draw
            if waiting and time.monotonic() >= next_draw:
                before = _seconds_held_up()
                with self.lock:
                    checkpoint()
                    deliver(waiting.pop(), False)
                # A draw keeps the controls waiting, so draws get rarer while other work holds them up.
                pause = _SECONDS_BETWEEN_DRAWS + 10 * (_seconds_held_up() - before)
                next_draw = time.monotonic() + min(pause, _MOST_SECONDS_BETWEEN_DRAWS)

        def report(fraction: float, what: str) -> None:
            self.status.report(fraction, what)
            deliver_waiting()

        def steps() -> Steps:
            try:
                if self.anneals:
                    wait_until_compiled()
                with (budget or unpaid()).active(), self.cache.active(), serial_blas:
                    value = study()
                    if isinstance(value, Iterator):
                        stages, value = value, None
                        for stage in stages:
                            if stage is not PAUSE:
                                value = stage
                                waiting[:] = [value]
                            deliver_waiting()
                            yield
                    waiting.clear()
                    with self.lock:
                        checkpoint()
                        deliver(value, True)
            except Exception as error:
                with self.lock:
                    checkpoint()
                    fail(error)

        with self.lock:
            self.status.start()
            worker.submit(key, Job(report), steps())
