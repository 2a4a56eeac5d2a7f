"""A view: one tab of a page, which wires settings to studies and results to figures."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.ui.host import Host
from qviz.ui.results import Results


class View:
    """Built when first shown, and computed only while shown.

    A subclass makes its widgets and declares its results in `build`, and asks for them in `update`.
    """

    controls: ClassVar[Sequence[str]] = ()
    """The side panel's settings and uploads, in order. "gamma:fine" is a second control for `gamma`."""
    hints: ClassVar[dict[str, dict[str, Any]]] = {}
    """"Try this" links: a sentence and the settings that it changes."""
    main: ClassVar[str]
    """The name of the result that `page.result` returns."""

    def __init__(self, page: Host) -> None:
        self.page = page
        self.results = Results(page)
        self.body = self.build()

    def build(self) -> widgets.Widget:
        raise NotImplementedError

    def update(self, settings: Any) -> None:
        """Ask for each result on show. Called after every change of settings, work or data."""
        raise NotImplementedError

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
