"""Tabs whose contents are made when first shown and then kept."""

from collections.abc import Callable, Iterator
from typing import Any

import ipywidgets as widgets

from qviz.ui.text import Box, reveal


class Tabs:
    """`bar` holds the first `in_view` titles as tabs, and the rest in a menu."""

    def __init__(self, titles: dict[str, str], on_pick: Callable[[str], object], in_view: int) -> None:
        def picked(change: dict[str, Any]) -> None:
            if change["new"] not in (None, "", self.shown):
                on_pick(change["new"])

        self.shown: str | None = None
        options = [(title, name) for name, title in titles.items()]
        self._tabs = widgets.ToggleButtons(options=options[:in_view], _dom_classes=["qviz-tabs"])
        self._more = widgets.Dropdown(options=[("More…", ""), *options[in_view:]], tooltip="More views")
        self._names_in_view = list(titles)[:in_view]
        self.bar = [self._tabs, self._more] if options[in_view:] else [self._tabs]
        for widget in self.bar:
            widget.observe(picked, "value")
        self.stack = Box("stack")

    def add(self, body: widgets.DOMWidget) -> None:
        """Put a tab's contents in the document, hidden."""
        if body not in self.stack.children:
            reveal(body, False)
            self.stack.children += (body,)

    def show(self, name: str, body: widgets.DOMWidget) -> None:
        in_view = name in self._names_in_view
        self.shown = name
        self._tabs.value, self._more.value = (name, "") if in_view else (None, name)
        (self._more.remove_class if in_view else self._more.add_class)("qviz-active")
        if body not in self.stack.children:
            self.stack.children += (body,)
        for child in self.stack.children:
            reveal(child, child is body)


def descendants(widget: widgets.Widget) -> Iterator[widgets.Widget]:
    """Yield a widget and all that it contains."""
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)
