"""Named results, each with a status that dimming, pins and exports all read.

After every change of state a view asks again for each result that it shows. A result is *current* if it was
computed for that very request. One that is not asked for, because of an error or because it waits for
another, is therefore out of date without any further code.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

import ipywidgets as widgets

from qviz.annealing import Budget
from qviz.runtime import last, stages
from qviz.ui import text
from qviz.ui.host import Details, Host, unpaid
from qviz.ui.plot import Plot
from qviz.ui.tabs import descendants

_WHY_UNFINISHED = {
    "running": "This result is still being computed. Wait until it is complete.",
    "stopped": "This result was stopped before its end. Press Resume to complete it.",
    "failed": "This result could not be computed.",
}

_prepared: list[tuple[Any, Any]] = []
"""Requests and their results, which a server computed once before it forked this kernel."""


class Result:
    """One result of a view. Every method needs the page's lock, which `update` and callbacks hold."""

    preparing = False
    """While this is set, each finished result is kept for every later page that makes the same request."""

    def __init__(self, group: "Results", draw: Callable[[Any], None] | None, parts: tuple[Any, ...]) -> None:
        self._group, self._page = group, group.page
        self._draw, self.parts = draw, parts
        self.status: Literal["running", "stopped", "failed", "finished"] = "stopped"
        self.current = False
        """Whether the request that `status` describes is the one for the present state."""
        self.last: Any = None
        """The latest value, whichever request it was for."""
        self.error: Exception | None = None
        self.details: Details = {}
        self._wanted: Any = None
        """The study and arguments that the last `update` asked for."""
        self._request: Any = None
        """The study and arguments that were last started."""
        self._delivered = False
        self._worker = self._page.worker

    @property
    def value(self) -> Any:
        """The latest value for the present state, perhaps partial, or None."""
        return self.last if self.current and self._delivered else None

    @property
    def complete(self) -> bool:
        return self.current and self.status == "finished"

    @property
    def dimmed(self) -> bool:
        return not (self.current and self._delivered and self.status in ("running", "finished"))

    @property
    def is_job(self) -> bool:
        return self._worker is self._page.jobs

    def finished(self) -> Any:
        """Return the whole result for the present state, or say why there is none."""
        if not self.current:
            raise ValueError("There is no result for the present settings yet.")
        if self.status != "finished":
            raise ValueError(_WHY_UNFINISHED[self.status])
        return self.last

    def ask(self, study: Callable[..., Any], /, *args: Any, inline: bool = False, **kwargs: Any) -> None:
        """Compute `study(*args, **kwargs)`, which may yield ever fuller values, in place of the last request.

        Nothing runs if the request is the same, so a study must depend on its arguments alone. `inline` is
        for work of a few milliseconds, which is quicker without the worker.
        """
        self.want(study, *args, **kwargs)
        if self.current:
            return
        self._worker = self._page.worker
        call, budget = self._begin(), self._group.unpaid()
        if not inline:
            return self._page.submit(self._worker, self, call, self._deliver, self._fail, budget)
        try:
            with budget.active():
                self._deliver(last(stages(call())), True)
        except Exception as error:
            self._fail(error)

    def want(self, study: Callable[..., Any], /, *args: Any, **kwargs: Any) -> None:
        """Like `ask`, but leave it to `start` to compute."""
        self._wanted = (study, args, kwargs)
        self.current = _same(self._request, self._wanted)

    def start(self) -> None:
        """Compute what is wanted, as a job: only Cancel or the next `start` stops it."""
        if self._wanted is None:
            raise ValueError("There is nothing to compute with the present settings.")
        self._worker = self._page.jobs
        self._page.submit(self._worker, self, self._begin(), self._deliver, self._fail)
        self._group.show_status()

    def stop(self) -> None:
        self._worker.cancel(self)
        if self.status == "running":
            self.status = "stopped"

    def forget(self) -> None:
        """Stop, and make the next `ask` compute even if its request is the same."""
        self.stop()
        self.status, self.current, self._request = "stopped", False, None

    def _begin(self) -> Callable[[], Any]:
        self.stop()
        study, args, kwargs = self._request = self._wanted
        self.status, self.current, self._delivered, self.error = "running", True, False, None
        if prepared := [value for request, value in _prepared if _same(request, self._request)]:
            return lambda: prepared[0]
        return partial(study, *args, **kwargs)

    def _deliver(self, value: Any, finished: bool) -> None:
        if not self._delivered:
            self.details = {}
        is_new = not self._delivered or value is not self.last
        self.last, self._delivered = value, True
        self.status = "finished" if finished else "running"
        if finished and Result.preparing:
            _prepared.append((self._request, value))
        if self._draw is None:
            return self._page.refresh()
        if is_new:
            with self._page.describing(self.details):
                self._draw(value)
        self._group.show_status()

    def _fail(self, error: Exception) -> None:
        self.status, self.error = "failed", error
        self._group.show_status()


class Results(dict[str, Result]):
    """The results that one `update` asks for, by name."""

    def __init__(self, page: Host) -> None:
        super().__init__()
        self.page = page
        self.unpaid: Callable[[], Budget] = unpaid
        """Gives the empty budget under which the studies run. Its advice suits the view."""
        self._asking = False
        self._shown = False

    def add(self, name: str, draw: Callable[[Any], None] | None, *parts: widgets.DOMWidget) -> Result:
        """Declare a result and the widgets that show it: plots, tables, notes and copied code alike.

        `draw` gets each value. Without one, each value causes an `update`, which reads `Result.value`.
        Buttons among the `parts` work only while the result is complete.
        """
        self[name] = Result(self, draw, parts)
        return self[name]

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Enclose an `update`. Afterwards, whatever it did not ask for is out of date."""
        self._withdraw()
        self._asking = self._shown = True
        try:
            yield
        finally:
            self._asking = False
            self._drop_unwanted()
            self.show_status()

    def hide(self) -> None:
        """Stop all but the jobs, since the view is no longer on show."""
        self._shown = False
        self._withdraw()
        self._drop_unwanted()
        self._show_errors()

    def show_status(self) -> None:
        """Dim what is out of date, lock what is unfinished, and show the errors."""
        if self._asking or not self._shown:
            return
        for part in dict.fromkeys(part for result in self.values() for part in result.parts):
            owners = [result for result in self.values() if part in result.parts]
            unfinished = not all(result.complete for result in owners)
            if isinstance(part, widgets.Button):
                part.disabled = unfinished
                continue
            with part.hold_sync():
                text.dim(any(result.dimmed for result in owners), part)
                for plot in descendants(part):
                    if isinstance(plot, Plot):
                        plot.lock_downloads(unfinished)
        self._show_errors()
        self.page.show_panel()

    def _show_errors(self) -> None:
        for result in self.values():
            if result.current and result.error:
                self.page.status.fail(result, result.error)
            else:
                self.page.status.clear(result)

    def _withdraw(self) -> None:
        for result in self.values():
            result.current, result._wanted = False, None

    def _drop_unwanted(self) -> None:
        for result in self.values():
            if not (result.current or result.is_job or result.status == "finished"):
                result.forget()


def _same(a: Any, b: Any) -> bool:
    """Compare arguments by value if they are hashable, and otherwise (arrays, frames) by identity."""
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) is dict:
        return _same(tuple(a.items()), tuple(b.items()))
    if isinstance(a, tuple | list):
        return len(a) == len(b) and all(map(_same, a, b))
    try:
        return hash(a) == hash(b) and bool(a == b)
    except TypeError:
        return False
