"""A page's progress bar, Cancel button and error boundary."""

import logging
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

import ipywidgets as widgets

from qviz.ui.text import Box, Button, Text


class Status:
    def __init__(self, on_cancel: Callable[[], None], on_resume: Callable[[], None]) -> None:
        self._label, self._bar = Text(), widgets.FloatProgress(max=1.0)
        self._button = Button()
        self._button.on_click(lambda _: on_resume() if self._button.description == "Resume" else on_cancel())
        self._reported = 0.0
        self.progress = Box("progress", self._label, self._bar, self._button)
        self.message = Text(kind="error")
        self.errors: dict[Hashable, Exception] = {}

    def start(self) -> None:
        self._label.show("Computing")
        self._bar.value, self._button.description = 0.0, "Cancel"
        self._mark("qviz-busy")

    def report(self, fraction: float, what: str) -> None:
        # The server silently drops messages past 1,000 a second.
        if time.monotonic() - self._reported > 0.1:
            self._reported = time.monotonic()
            self._bar.value = fraction
            self._label.show(what)

    def finish(self, interrupted: bool) -> None:
        if interrupted:
            self._label.show("Stopped before the end")
            self._button.description = "Resume"
            self._mark("qviz-busy", "qviz-stopped")
        else:
            self._mark()

    def _mark(self, *classes: str) -> None:
        self.progress._dom_classes = ("qviz-progress", *classes)

    @contextmanager
    def boundary(self, key: Hashable) -> Iterator[None]:
        """Show an error of the enclosed work on the page, until `clear(key)`."""
        try:
            yield
        except Exception as error:
            self.fail(key, error)

    def fail(self, key: Hashable, error: Exception) -> None:
        if self.errors.get(key) is error:
            return
        if not isinstance(error, ValueError | OSError):
            logging.getLogger("qviz").error("A page failed", exc_info=error)
        self.errors = self.errors | {key: error}
        self._show_errors()

    def clear(self, key: Hashable) -> None:
        if key in self.errors:
            self.errors = {other: error for other, error in self.errors.items() if other != key}
            self._show_errors()

    def _show_errors(self) -> None:
        messages = (
            str(error) if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {error}"
            for error in self.errors.values()
        )
        self.message.show("\n".join(dict.fromkeys(messages)))
