"""What every page is: a side panel and views that follow its state, with workers behind them."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

import ipywidgets as widgets

from qviz.ui import link
from qviz.ui.host import Details, Host
from qviz.ui.panel import Panel
from qviz.ui.results import Result, Results
from qviz.ui.saving import KeptWork, Workspace
from qviz.ui.settings import Frozen
from qviz.ui.status import Status
from qviz.ui.still import display_with_still
from qviz.ui.storage import Storage
from qviz.ui.tabs import Tabs, descendants
from qviz.ui.text import Box, dim, reveal
from qviz.ui.view import Tried, View

_TABS_IN_VIEW = 4
_STORAGE_FULL = "This browser has no room to keep your work. Press Save work before you leave."


class Page(Host, widgets.Box):
    """A topic's page names its settings, views, uploads and presets. tests/ui/demo.py is a small one."""

    presets: ClassVar[dict[str, dict[str, Any]]] = {}
    """By title, what each preset changes in the opening settings."""

    def __init__(self, data: dict[str, Any] | None = None, work: Any = None, /, **settings: Any) -> None:
        self._begin(data or {}, work, settings)
        self._begin_hosting()
        self._refreshing = True
        self.status = Status(self.cancel, self.resume)
        self.workspace = Workspace(self)
        self.shared = Results(self)
        """The results that are shown beside every view."""
        self._built: dict[str, View] = {}
        self._view_details: Details = {}
        self._hidden = link.hidden(self.name)
        try:
            self._settings = self.checked(self._opening.with_query(link.settings(self.name)))
        except ValueError as error:
            self.status.fail("action", ValueError(f"The link's settings were not used. {error}"))
        self._from_link = self._settings
        self.panel = Panel(self)
        titles = {name: title for name, (title, _) in self.views.items()}
        self._tabs = Tabs(titles, self._pick_view, _TABS_IN_VIEW)
        self._kept = KeptWork(self._drop_own_work)
        self._tried = Tried()
        header = Box("bar", *self._tabs.bar, self.status.progress)
        main = Box(
            "main", header, *self.build(), self._kept, self._tried, self.status.message, self._tabs.stack
        )
        classes = ["qviz", "qviz-page", f"qviz-page-{self.name}"]
        super().__init__([Box("side", self.panel), main], _dom_classes=classes)
        on_full = partial(self.status.fail, "action", OSError(_STORAGE_FULL))
        self.storage = Storage(self.restore, on_full, needed=self.work_type is not Frozen)
        self.storage.wait()
        self._refreshing = False
        self.refresh()

    def build(self) -> list[widgets.Widget]:
        """Return any widgets that all views share. Called once, before the first view is built.

        They go above the error message, so that it does not move them under a pointer.
        """
        return []

    def update_shared(self) -> None:
        """Ask for the `shared` results. Called before the view's `update`."""

    @property
    def view(self) -> Any:
        """The view on show."""
        name = self._settings.view
        if name not in self._built:
            with self.describing(self._lasting_details):
                self._built[name] = resolve_name(self.views[name][1])(self)
        return self._built[name]

    @property
    def results(self) -> Mapping[str, Result]:
        """The results on show by name, each with a `status` and its perhaps partial `value`."""
        view = self._built.get(self._settings.view)
        return {**self.shared, **(view.results if view else {})}

    @property
    def result(self) -> Any:
        """The view's main result for the present state, or None until that has finished."""
        with self.lock:
            main = self.view.results[self.view.main]
            return main.value if main.complete else None

    @property
    def model(self) -> Any:
        """The fitted estimator in `result`, if it has one."""
        return getattr(self.result, "model", None)

    def wait(self, timeout: float | None = None) -> Self:
        """Block until all results are in. Raises the error that the page shows, if any."""
        while not (self.worker.idle.is_set() and self.jobs.idle.is_set()):
            if not (self.jobs.idle.wait(timeout) and self.worker.idle.wait(timeout)):
                raise TimeoutError(f"The page was still computing after {timeout} s.")
        for error in self.status.errors.values():
            raise error
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write the settings, the work and the uploads to one file. In the explorer, those of every page."""
        self.workspace.save(path)

    def load(self, path: str | PathLike[str], replace: bool = False) -> None:
        """Open a file written by `save` or the Save button. A bad file leaves the page as it was.

        The page's own strokes and pins are kept beside the file's, unless `replace` is set.
        """
        self.workspace.load(Path(path), replace)

    def cancel(self) -> None:
        """Stop all that is being computed."""
        with self.lock:
            self.jobs.cancel()
            for group in self._groups():
                for result in group.values():
                    result.stop()
                group.show_status()
            self.show_progress()

    def resume(self) -> None:
        """Compute what Cancel stopped."""
        with self.lock:
            for result in self._stopped():
                if result.is_job:
                    result.start()
            self.changed()

    def close(self) -> None:
        """Stop the work, close the widgets and delete the uploads."""
        if getattr(self, "comm", None) is None:
            return
        with self.lock:
            self.worker.cancel()
            self.jobs.cancel()
            for widget in [self.storage, *descendants(self)]:
                if widget is not self:
                    widget.close()
            if self._temporary:
                self._temporary.cleanup()
            super().close()

    def _ipython_display_(self) -> None:
        display_with_still(self, "This page is live. If it does not show above, run its cell.")

    def _groups(self) -> list[Results]:
        return [self.shared, *(view.results for view in self._built.values())]

    def _stopped(self) -> list[Result]:
        return [result for result in self.results.values() if result.current and result.status == "stopped"]

    def changed(self) -> None:
        with self.lock:
            for result in self._stopped():
                if not result.is_job:
                    result.forget()
            self.refresh()

    def refresh(self) -> None:
        with self.lock:
            # An update may itself change the state. It is then repeated afterwards, never nested.
            self._again = True
            if self._refreshing:
                return
            self._refreshing = True
            try:
                while self._again:
                    self._again = False
                    self._refresh_view()
            finally:
                self._refreshing = False
            self.show_progress()
            self.show_panel()

    def recompute(self) -> None:
        with self.lock:
            for group in self._groups():
                for result in group.values():
                    if not result.is_job:
                        result.forget()
            self.refresh()

    def _refresh_view(self) -> None:
        self.status.clear("view")
        reveal(self._kept, self.opened_alone is not None)
        self._view_details = {}
        with self.status.boundary("view"), self.describing(self._view_details):
            if self._built and self._settings.view not in self._built:
                self.status.start()  # importing a view's libraries can take seconds
            for name, other in self._built.items():
                if name != self._settings.view:
                    other.results.hide()
            view = self.view
            self._tabs.show(self._settings.view, view.body)
            with view.results.asking():
                with self.shared.asking():
                    self.update_shared()
                view.update(self._settings)
        # An update that failed has left some of the earlier state's notes in place.
        dim("view" in self.status.errors, self._tabs.stack)

    def show_progress(self) -> None:
        with self.lock:
            if not (self.worker.busy or self.jobs.busy):
                self.status.finish(interrupted=bool(self._stopped()))

    def show_panel(self) -> None:
        if self._refreshing:
            return
        view = self._view_if_built()
        self._tried.follow(self._settings, view)
        controls = [self._control(name) for name in self.controls() if name not in self._hidden]
        # The leading controls come first, in their own order.
        places = {name: place for place, name in enumerate(view.leading)}
        controls.sort(key=lambda control: places.get(control["id"], len(places)))
        self.panel.show(
            {
                "controls": controls,
                "values": self._settings.model_dump(mode="json"),
                "presets": [name for name in self.presets if self._allowed(self.preset(name))],
                "hints": [name for name, changes in view.hints.items() if self._allowed(changes)],
                "link": link.write(self.name, self._settings.to_query()),
            }
        )

    def controls(self) -> Sequence[str]:
        """Return the names of the side panel's controls."""
        return self._view_if_built().controls

    def _view_if_built(self) -> Any:
        """Return the view on show. If building it failed, `View` stands in, which has no controls."""
        return self._built.get(self._settings.view, View)

    def _control(self, name: str) -> dict[str, Any]:
        """Describe a control for the panel: its definition, and over that what `describe` has changed."""
        field = name.partition(":")[0]
        if name in self.uploads:
            note = ", ".join(self.file_names.get(name, ())[:3])
            control: dict[str, Any] = self.uploads[name]._asdict() | {"kind": "file", "note": note}
        else:
            control = self._settings.control(field)
        if leading := self._view_if_built().leading:
            control["folded"] = name not in leading
        control |= self._lasting_details.get(name, {}) | self._view_details.get(name, {})
        for result in self.results.values():
            details = result.details.get(name, {})
            control |= details
            if result.dimmed and details.get("note"):
                control["stale"] = True
        return control | {"id": name, "field": field, "choices": list(control.get("choices", {}).items())}

    def _pick_view(self, name: str) -> None:
        with self.action():
            self.update(view=name)

    def _hidden_values(self) -> dict[str, Any]:
        return {name: value for name, value in self._settings if name in self._hidden}

    def _allowed(self, changes: dict[str, Any]) -> bool:
        """Say whether a hint or preset leaves alone the values whose controls the link hides."""
        return all(changes.get(name, value) == value for name, value in self._hidden_values().items())

    def choose(self, name: str) -> None:
        """Apply a preset or "Reset" to the opening settings, or a hint to the present ones."""
        hidden = self._hidden_values()
        if hint := self.view.hints.get(name):
            before, headline = dict(self._settings), self.view.headline()
            self.update(**hint | hidden)
            changed = [key for key, value in hint.items() if key != "view" and before[key] != value]
            self._tried.begin(self._settings, list(map(self._control, changed)), headline)
            return self.show_panel()
        changes = {"view": self._settings.view} | self.preset(name) | hidden
        try:
            self.settings = self._opening.replace(**changes)
        except ValueError:
            # A hidden value may be in range only beside the link's other values.
            self.settings = self._from_link.replace(**changes)

    def preset(self, name: str) -> dict[str, Any]:
        """Return what a preset changes in the opening settings."""
        return {} if name == "Reset" else self.presets[name]

    def resend(self) -> None:
        """Send everything again: what changes while a browser loads the page can be lost."""
        with self.lock:
            self.panel.forget()
            self.show_panel()
            for widget in descendants(self):
                widget.send_state([key for key in widget.keys if key not in ("_esm", "_css")])

    def receive(self, role: str, paths: list[Path], names: Sequence[str] = ()) -> None:
        """Take an upload, in the background."""
        if role not in ("open", *self.uploads):
            raise ValueError("This page takes no such file.")

        def take() -> None:
            with self.discarding(paths):
                if role == "open":
                    self.load(paths[0])
                else:
                    self.attach(role, paths, names)

        self.start(take)

    def _drop_own_work(self) -> None:
        with self.action():
            if self.opened_alone is not None:
                self.work = self.opened_alone
