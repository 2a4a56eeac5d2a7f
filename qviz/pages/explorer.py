"""Every page behind one row of tabs. A page is built when it is first opened."""

from importlib import import_module

import ipywidgets as widgets

from qviz.pages.page import Page
from qviz.widgets import link
from qviz.widgets.tabs import Tabs
from qviz.widgets.text import Text, box

_PAGES = {
    "alignment": ("Alignment", "Why a quantum kernel gets harder to train as data is added."),
    "regression": ("Regression", "An SVR written as a QUBO: what does the sampler add to random bits?"),
    "map": ("Map", "Paint a few classes on a scene, and an annealed SVM maps the rest."),
    "search": ("Search", "Stop bad training runs early by predicting their final score."),
}
_ORIENTATION = "Move a control, or follow “Try this”. Annealing is simulated unless you submit to a QPU."


class Explorer(widgets.Box):
    def __init__(self) -> None:
        self.pages: dict[str, Page] = {}
        self._tabs = Tabs({name: title for name, (title, _) in _PAGES.items()}, self.open_page)
        self._about, self._message = Text(), Text(kind="error")
        header = box("masthead", Text("qviz", "brand"), self._tabs.bar, self._about)
        super().__init__([header, self._message, self._tabs.stack], _dom_classes=["qviz", "qviz-explorer"])
        name = link.opening_page() or "alignment"
        self.open_page(name if name in _PAGES else "alignment")
        if name not in _PAGES:
            self._message.show(f"The link names the page {name!r:.60}, which does not exist.")

    def open_page(self, name: str) -> Page:
        """Show "alignment", "regression", "map" or "search", and return that page."""
        if name not in _PAGES:
            raise ValueError(f"There is no page {name!r}. Choose from {', '.join(_PAGES)}.")
        self._message.show("")
        self._about.show(f"{_PAGES[name][1]}\n{_ORIENTATION}")
        if name not in self.pages:
            self.add_class("qviz-opening")
            try:
                self.pages[name] = getattr(import_module(f"qviz.pages.{name}"), f"{name}_page")()
            except Exception as error:
                self._message.show(f"The {name} page could not open. {error}")
                raise
            finally:
                self.remove_class("qviz-opening")
        self._tabs.show(name, self.pages[name])
        self.pages[name].show_panel(whole=True)
        return self.pages[name]

    def close(self) -> None:
        for page in self.pages.values():
            page.close()
        super().close()


def explorer() -> Explorer:
    """Return a widget with every page."""
    return Explorer()
