"""A view: one tab of a page, which wires settings to studies and results to figures."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Generator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import ipywidgets as widgets

from qviz.annealing import Budget
from qviz.runtime import Job, checkpoint, last, serial_blas, stages, track
from qviz.widgets import text
from qviz.widgets.worker import Worker

if TYPE_CHECKING:
    from qviz.pages.page import Page

_SECONDS_BETWEEN_DRAWS = 0.15


class View:
    """Built when first shown, and computed only while shown.

    A subclass makes its widgets in `build` and asks for its results in `update`.
    """

    controls: ClassVar[Sequence[str]] = ()
    """The side panel's settings and uploads, in order. "gamma:fine" is a second control for `gamma`."""
    hints: ClassVar[dict[str, dict[str, Any]]] = {}
    """"Try this" links: a sentence and the settings that it changes."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.results: dict[Callable[[Any], None], Any] = {}
        self._asked: dict[Callable[[Any], None], Any] = {}
        self.body = self.build()

    def build(self) -> widgets.Widget:
        raise NotImplementedError

    def update(self, settings: Any) -> None:
        """Call `run` for each result on show. Called after every change of settings, work or data."""
        raise NotImplementedError

    def run(
        self,
        draw: Callable[[Any], None],
        study: Callable[..., Any],
        /,
        *args: Any,
        dim: Sequence[widgets.DOMWidget] = (),
        inline: bool = False,
        **kwargs: Any,
    ) -> None:
        """Pass `draw` the result of `study(*args, **kwargs)`, or each result if the study yields several.

        Nothing happens if `draw` last got the same study and arguments, so a study must depend on its
        arguments alone. Otherwise this request replaces that one, and `dim` is dimmed until its first
        result. `inline` is for work of a few milliseconds, which is quicker without the worker.
        """
        request = (study, args, tuple(kwargs.items()))
        if draw in self._asked and _same(self._asked[draw], request):
            return
        self._asked[draw] = request
        self.results.setdefault(draw, None)
        self.page.status.clear(draw)
        self.page.worker.cancel(draw)

        def show(result: Any) -> None:
            self.results[draw] = result
            draw(result)
            text.dim(False, *dim)

        if not inline:
            text.dim(True, *dim)
            return self._submit(self.page.worker, draw, show, partial(study, *args, **kwargs), _unpaid())
        try:
            with _unpaid().active():
                show(last(stages(study(*args, **kwargs))))
        except Exception as error:
            self.page.status.fail(draw, error)
            text.dim(True, *dim)

    def start(self, draw: Callable[[Any], None], study: Callable[..., Any], *args: Any) -> None:
        """Like `run`, for work that a button starts: only Cancel stops it, never a later request."""
        self.spend(_unpaid(), draw, partial(study, *args))

    def spend(self, budget: Budget, draw: Callable[[Any], None], study: Callable[[], Any]) -> None:
        """Like `start`, and the only way in which a page reaches a paid sampler."""
        self.page.status.clear("job")
        self._submit(self.page.jobs, object(), draw, study, budget)

    def _submit(
        self,
        worker: Worker,
        key: object,
        show: Callable[[Any], None],
        study: Callable[[], Any],
        budget: Budget,
    ) -> None:
        page, drawn = self.page, 0.0
        undrawn: list[Any] = []

        def flush(wait: float = _SECONDS_BETWEEN_DRAWS) -> None:
            nonlocal drawn
            if undrawn and time.monotonic() - drawn >= wait:
                with page.lock:
                    # Under the lock, so that a replaced request cannot draw over its successor.
                    checkpoint()
                    show(undrawn.pop())
                drawn = time.monotonic()

        def report(fraction: float, what: str) -> None:
            page.status.report(fraction, what)
            flush()

        def steps() -> Generator[None, None, None]:
            try:
                if page.anneals:
                    _wait_until_compiled()
                with budget.active(), page.cache.active(), serial_blas:
                    for result in stages(study()):
                        undrawn[:] = [result]
                        flush()
                        yield
                    flush(0)
            except Exception as error:
                with page.lock:
                    checkpoint()
                    page.status.fail(key if worker is page.worker else "job", error)

        with page.lock:
            page.status.start()
            worker.submit(key, Job(report), steps())

    def pause(self) -> bool:
        """Stop this view's studies and drop its errors; the next `update` starts them again."""
        stopped = [draw for draw in self._asked if self.page.worker.cancel(draw)]
        for draw in {*stopped, *self._asked.keys() & self.page.status.errors.keys()}:
            del self._asked[draw]
            self.page.status.clear(draw)
        return bool(stopped)

    def forget(self) -> None:
        """Make the next `update` run every study."""
        self._asked = dict.fromkeys(self._asked)

    def guard(self, callback: Callable[..., Any]) -> Callable[..., None]:
        """Wrap a widget's callback so that it runs under the page's lock and its errors are shown."""

        def guarded(*args: Any) -> None:
            with self.page.action():
                callback(*args)

        return guarded

    def button(
        self, label: str, callback: Callable[[], Any], help: str = "", *, primary: bool = False
    ) -> widgets.Button:
        button = widgets.Button(description=label, tooltip=help, button_style="primary" if primary else "")
        button.on_click(self.guard(lambda _: callback()))
        return button

    def export(self, name: str, make: Callable[..., bytes], /, *args: Any) -> None:
        """Compute `make(*args)` in the background and have the browser save it as `name`."""
        self.start(partial(self.page.panel.download, name), make, *args)


def _wait_until_compiled() -> None:
    """Block while the server compiles the annealers, which it does while the file `QVIZ_COMPILING` exists."""
    marker = os.environ.get("QVIZ_COMPILING")
    while marker and Path(marker).exists():
        for _ in track([None], "Preparing the annealers"):
            time.sleep(0.05)


def _unpaid() -> Budget:
    return Budget(0, "A page submits only when you press its Submit button.")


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
