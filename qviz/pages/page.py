"""What every page is: a side panel and views that follow its state, with workers behind them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import ipywidgets as widgets

from qviz.annealing import ReadCache
from qviz.pages.state import State
from qviz.pages.view import View
from qviz.widgets import link
from qviz.widgets.panel import Panel
from qviz.widgets.status import Status
from qviz.widgets.tabs import Tabs, descendants
from qviz.widgets.text import box
from qviz.widgets.worker import Worker


class Page(State, widgets.Box):
    presets: ClassVar[dict[str, dict[str, Any]]] = {}
    anneals: ClassVar[bool] = True
    """Whether the studies need the compiled samplers."""

    def __init__(self, data: dict[str, Any] | None = None, work: Any = None, /, **settings: Any) -> None:
        self._begin(data or {}, work, settings)
        self.worker, self.jobs = Worker(self._settle), Worker(self._settle)
        self.status = Status(self.cancel, self.refresh)
        self._built: dict[str, View] = {}
        self._details: dict[str, dict[str, Any]] = {}
        self._hidden = link.hidden(self.name)
        self.interrupted = False
        """Whether Cancel has stopped the view's studies. The next `refresh` starts them again."""
        self.cache = ReadCache()
        try:
            self._settings = self._checked(self._opening.with_query(link.settings(self.name)))
        except ValueError as error:
            self.status.fail("action", ValueError(f"The link's settings were not used. {error}"))
        self._keep_on_reset(self._hidden)
        self.panel = Panel(self)
        self._tabs = Tabs({name: title for name, (title, _) in self.views.items()}, self._pick_view)
        self.side = box("side", self.panel)
        header = box("bar", self._tabs.bar, self.status.progress)
        main = box("main", header, *self.build(), self.status.message, self._tabs.stack)
        super().__init__([self.side, main], _dom_classes=["qviz", "qviz-page", f"qviz-page-{self.name}"])
        self.refresh()

    def build(self) -> list[widgets.Widget]:
        """Return any widgets that all views share. Called once, before the first view is built.

        They go above the error message, so that it does not move them under a pointer.
        """
        return []

    @property
    def view(self) -> Any:
        """The view on show."""
        name = self._settings.view
        if name not in self._built:
            self._built[name] = resolve_name(self.views[name][1])(self)
        return self._built[name]

    @property
    def result(self) -> Any:
        """The latest result of the view's main study, or None before the first."""
        return next(iter(self.view.results.values()), None)

    @property
    def model(self) -> Any:
        return getattr(self.result, "model", None)

    def wait(self, timeout: float | None = None) -> Self:
        """Block until all results are in. Raises the error that the page shows, if any."""
        while not (self.worker.idle.is_set() and self.jobs.idle.is_set()):
            if not (self.jobs.idle.wait(timeout) and self.worker.idle.wait(timeout)):
                raise TimeoutError(f"The page was still computing after {timeout} s.")
        for error in self.status.errors.values():
            raise error
        return self

    def cancel(self) -> None:
        with self.lock:
            self.jobs.cancel()
            self.interrupted = self.view.pause()
            self._settle()

    def close(self) -> None:
        """Stop the work, close the widgets and delete the uploads."""
        if getattr(self, "comm", None) is None:
            return
        with self.lock:
            self.worker.cancel()
            self.jobs.cancel()
            for widget in list(descendants(self))[1:]:
                widget.close()
            if self._temporary:
                self._temporary.cleanup()
            super().close()

    def describe(self, control: str, **details: Any) -> None:
        """Change how a control looks: any of `knob`'s options, such as `note`, `marks` or `choices`."""
        with self.lock:
            self._details[control] = self._details.get(control, {}) | details
            if not self._refreshing:
                self.show_panel()

    def refresh(self) -> None:
        """Bring the view and the controls up to date."""
        with self.lock:
            if self._refreshing:
                self._again = True
                return
            self._refreshing, self._again, self.interrupted = True, True, False
            try:
                while self._again:
                    self._again = False
                    self._refresh_view()
            finally:
                self._refreshing = False
            self._settle()
            self.show_panel()

    def recompute(self) -> None:
        """Run the studies again although their arguments are unchanged, as when paid reads have arrived."""
        with self.lock:
            for view in self._built.values():
                view.forget()
            self.refresh()

    def _refresh_view(self) -> None:
        self.status.clear("view")
        with self.status.boundary("view"):
            if self._built and self._settings.view not in self._built:
                self.status.start()  # importing a view's libraries can take seconds
            view = self.view
            for other in self._built.values():
                if other is not view:
                    other.pause()
            self._tabs.show(self._settings.view, view.body)
            view.update(self._settings)

    def _settle(self) -> None:
        with self.lock:
            if not (self.worker.busy or self.jobs.busy):
                self.status.finish(self.interrupted)

    def show_panel(self, whole: bool = False) -> None:
        if whole:
            self.panel.forget()
        view = self._built.get(self._settings.view, View)
        self.panel.show(
            {
                "controls": [self._control(name) for name in view.controls if name not in self._hidden],
                "values": self._settings.model_dump(mode="json"),
                "presets": list(self.presets),
                "hints": list(view.hints),
                "link": link.write(self.name, self._settings.to_query()),
            }
        )

    def _control(self, name: str) -> dict[str, Any]:
        field = name.partition(":")[0]
        if name in self.uploads:
            note = ", ".join(path.name for path in self.files.get(name, ())[:3])
            control: dict[str, Any] = self.uploads[name]._asdict() | {"kind": "file", "note": note}
        else:
            control = self._settings.control(field)
        control |= self._details.get(name, {})
        return control | {"id": name, "field": field, "choices": list(control.get("choices", {}).items())}

    def _pick_view(self, name: str) -> None:
        with self.action():
            self.update(view=name)

    @contextmanager
    def action(self) -> Iterator[None]:
        """Run something that the visitor asked for, and show its error on the page."""
        with self.lock, self.status.boundary("action"):
            self.status.clear("action")
            self.status.clear("job")
            yield

    def choose(self, name: str) -> None:
        """Apply a preset or "Reset" to the opening settings, or a hint to the present ones."""
        if name in self.view.hints:
            return self.update(**self.view.hints[name])
        self.settings = self._opening.replace(**{"view": self._settings.view} | self.preset(name))

    def preset(self, name: str) -> dict[str, Any]:
        """Return what a preset changes in the opening settings."""
        return {} if name == "Reset" else self.presets[name]

    def resend(self) -> None:
        """Send everything again: what changes while a browser loads the page can be lost."""
        with self.lock:
            self.show_panel(whole=True)
            for widget in descendants(self):
                widget.send_state([key for key in widget.keys if key not in ("_esm", "_css")])

    def receive(self, role: str, paths: list[Path]) -> None:
        """Take an upload, in the background."""
        if role not in ("open", *self.uploads):
            raise ValueError("This page takes no such file.")
        self.view.start(lambda _: None, self._take, role, paths)

    def offer_work(self) -> None:
        self.view.export(f"{self.name}.qviz", self._packed)
