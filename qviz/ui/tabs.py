"""Tabs whose contents are made when first shown and then kept."""

from collections.abc import Callable, Iterator

import ipywidgets as widgets

from qviz.ui.text import box, reveal


class Tabs:
    def __init__(self, titles: dict[str, str], on_pick: Callable[[str], object]) -> None:
        self._shown: str | None = None
        self.bar = widgets.ToggleButtons(options=[(title, name) for name, title in titles.items()])
        self.bar.add_class("qviz-tabs")
        self.bar.observe(lambda change: change["new"] == self._shown or on_pick(change["new"]), "value")
        self.stack = box("stack")

    def add(self, body: widgets.DOMWidget) -> None:
        """Put a tab's contents in the document, hidden."""
        if body not in self.stack.children:
            reveal(body, False)
            self.stack.children += (body,)

    def show(self, name: str, body: widgets.DOMWidget) -> None:
        if name == self._shown:
            return
        self._shown = self.bar.value = name
        if body not in self.stack.children:
            self.stack.children += (body,)
        for child in self.stack.children:
            reveal(child, child is body)


def descendants(widget: widgets.Widget) -> Iterator[widgets.Widget]:
    """Yield a widget and all that it contains."""
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)
