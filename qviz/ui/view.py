"""A view: one tab of a page, which wires settings to studies and results to figures."""

import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.ui.host import Host
from qviz.ui.plot import Plot
from qviz.ui.results import Results
from qviz.ui.tabs import descendants
from qviz.ui.text import Button, Text


class View:
    """Built when first shown, and computed only while shown.

    A subclass makes its widgets and declares its results in `build`, and asks for them in `update`.
    """

    controls: ClassVar[Sequence[str]] = ()
    """The side panel's settings and uploads, in order. "gamma:fine" is a second control for `gamma`."""
    leading: ClassVar[Sequence[str]] = ()
    """The few controls in view, the main slider first. By default, those that their knob does not fold."""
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

    def headline(self) -> str:
        """Return the main result's numbers in words, or nothing until that is complete."""
        main = self.results[self.main]
        plots = (plot for part in main.parts for plot in descendants(part) if isinstance(plot, Plot))
        caption = next((plot.caption for plot in plots), "") if main.complete else ""
        return " ".join(sentence for sentence in re.split(r"(?<=\.) ", caption) if re.search(r"\d", sentence))

    def guard(self, callback: Callable[..., Any]) -> Callable[..., None]:
        """Wrap a widget's callback so that it runs under the page's lock and its errors are shown."""

        def guarded(*args: Any) -> None:
            with self.page.action():
                callback(*args)

        return guarded

    def button(
        self, label: str, callback: Callable[[], Any], help: str = "", *, primary: bool = False
    ) -> Button:
        button = Button(description=label, tooltip=help, button_style="primary" if primary else "")
        button.on_click(self.guard(lambda _: callback()))
        return button


class Tried(Text):
    """Says what a "Try this" link set, and what came of it, until the settings change again."""

    def __init__(self) -> None:
        super().__init__(kind="tried")
        self._settings: Any = None

    def begin(self, settings: Any, changed: list[dict[str, Any]], headline: str) -> None:
        """`changed` describes the controls that the link moved, and `headline` is from before it did."""
        values = [
            f"{control['label']}: {_as_shown(control, getattr(settings, control['field']))}"
            for control in changed
        ]
        self._settings = settings
        self._before = headline
        self._what = f"That set {'; '.join(values)}." if values else "Those settings were in place already."

    def follow(self, settings: Any, view: Any) -> None:
        """Show the view's numbers beside the earlier ones, or nothing once the settings have moved on."""
        if settings != self._settings:
            self._settings = None
            return self.show("")
        lines = [self._what]
        if now := view.headline():
            if self._before not in ("", now):
                lines.append(f"Before: {self._before}")
            lines.append(f"Now: {now}")
        self.show("\n".join(lines))


def _as_shown(control: dict[str, Any], value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(_as_shown(control, each) for each in value)
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:,.6g}"
    return str(dict(control["choices"]).get(value, "automatic" if value is None else value))
