"""Every page behind one row of tabs. A page is built when it is first needed."""

from os import PathLike
from pathlib import Path

import ipywidgets as widgets

import qviz
from qviz.dashboard import PAGES
from qviz.dashboard.tour import Tour
from qviz.ui import link
from qviz.ui.page import Page
from qviz.ui.saving import Workspace
from qviz.ui.state import State
from qviz.ui.still import display_with_still
from qviz.ui.tabs import Tabs, descendants
from qviz.ui.text import Box, Button, Text

_ORIENTATION = "Move a control, or follow “Try this”. Annealing is simulated unless you submit to a QPU."


class _EveryPage(Workspace):
    def __init__(self, explorer: "Explorer") -> None:
        self._explorer = explorer

    def in_use(self) -> list[State]:
        """After a reload, a page that is not open yet may have settings in the link, and stored work."""
        stored = [key for key, text in self.shown.storage.slots.items() if text]
        return [
            self._explorer.page(name)
            for name, entry in PAGES.items()
            if name in self._explorer.pages
            or link.mentions(name)
            or any(key.startswith(entry.slots) for key in stored)
        ]

    def find(self, name: str) -> State | None:
        return self._explorer.page(name) if name in PAGES else None

    def show(self, name: str) -> None:
        self._explorer.open_page(name)


class Explorer(widgets.Box):
    def __init__(self) -> None:
        self.pages: dict[str, Page] = {}
        self._workspace = _EveryPage(self)
        self._tabs = Tabs({name: entry.title for name, entry in PAGES.items()}, self._pick_page, len(PAGES))
        self._about, self._message = Text(), Text(kind="error")
        self.tour = Tour(self.open_page, self._message.show)
        start = Button(description="Take the tour", tooltip="A guided class: predict, then see.")
        start.on_click(lambda _: self.tour.start())
        header = Box("masthead", Text("qviz", "brand"), *self._tabs.bar, self._about, start)
        parts = [header, self._message, self.tour, self._tabs.stack]
        super().__init__(parts, _dom_classes=["qviz", "qviz-explorer"])
        name = link.opening_page() or "alignment"
        self.open_page(name if name in PAGES else "alignment")
        if name not in PAGES:
            self._message.show(f"The link names the page {name!r:.60}, which does not exist.")
        self.tour.follow_link()

    def _pick_page(self, name: str) -> None:
        if self.tour.card.get("covers"):
            self.tour.leave()
        self.open_page(name)

    def page(self, name: str) -> Page:
        """Return "alignment", "kernel", "regression", "map" or "search", without switching to it."""
        if name not in PAGES:
            raise ValueError(f"There is no page {name!r}. Choose from {', '.join(PAGES)}.")
        if name not in self.pages:
            self.add_class("qviz-opening")
            try:
                page = getattr(qviz, f"{name}_page")()
            except Exception as error:
                self._message.show(f"The {name} page could not open. {error}")
                raise
            finally:
                self.remove_class("qviz-opening")
            if self.pages:
                page.restore(self._workspace.shown.storage.slots)
            page.workspace, self.pages[name] = self._workspace, page
            self._tabs.add(page)
        return self.pages[name]

    def open_page(self, name: str) -> Page:
        """Show "alignment", "kernel", "regression", "map" or "search", and return that page."""
        self._message.show("")
        page = self._workspace.shown = self.page(name)
        self._about.show(f"{PAGES[name].about}\n{_ORIENTATION}")
        self._tabs.show(name, page)
        page.panel.forget()  # so that it claims the address
        page.show_panel()
        return page

    def save(self, path: str | PathLike[str]) -> None:
        """Write every page's settings, work and uploads to one file."""
        self._workspace.save(path)

    def load(self, path: str | PathLike[str], replace: bool = False) -> None:
        """Open saved work as a page's `load` does, and switch to the page that it was saved from."""
        self._workspace.load(Path(path), replace)

    def _ipython_display_(self) -> None:
        display_with_still(self, "The explorer is live. If it does not show above, run its cell.")

    def close(self) -> None:
        for part in self.children:
            for widget in descendants(part):
                widget.close()
        super().close()


def explorer() -> Explorer:
    """Return a widget with every page and the tour, as `qviz` serves it.

    Returns
    -------
    Explorer
        `open_page(name)` switches to a page and returns it. `save(path)` and `load(path)` keep and open the
        work of all pages, and `close()` ends them.

    Examples
    --------
    >>> import qviz
    >>> explorer = qviz.explorer()
    >>> explorer.open_page("alignment").settings.n
    10
    >>> explorer.close()
    """
    return Explorer()
