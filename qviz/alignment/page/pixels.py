"""What the views on real data share: loading it, and choosing its columns and two classes."""

from functools import lru_cache
from typing import Any

import ipywidgets as widgets

from qviz.alignment.samples import Pixels
from qviz.data.catalogue import why_missing
from qviz.ui.text import Text, column
from qviz.ui.view import View

_CROPS = ("corn, no till", "soy, no till")
"""Indian Pines opens on two classes that a straight line cannot part, but a trained kernel can."""


def _load(dataset: str, own: Any, label: str, features: tuple[str, ...]) -> Pixels | str:
    """Return the data. For "auto", return why 38-Cloud cannot be had, or "" if it can."""
    if dataset == "auto":
        return why_missing("38-cloud")
    if dataset != "own":
        return Pixels.from_scene(dataset)
    return own if isinstance(own, Pixels) else Pixels.from_table(own, label, features)


class PixelsView(View):
    """A subclass puts its plots of real data in `frame`, and gets that data from `pair`."""

    page: Any
    own_controls: tuple[str, ...]
    _columns: tuple[str, ...] = ()

    @property
    def controls(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*self.own_controls, "dataset", "table", *self._columns, "first_class", "second_class", "seed")

    def frame(self, *plots: widgets.Widget) -> widgets.Widget:
        self.about, self.warning = Text(), Text(kind="warning")
        self._pair = lru_cache(1)(Pixels.pair)  # studies rerun unless they get the same object
        self.results.add("data", None, self.about)
        return column(self.warning, *plots, self.about)

    def pair(self, settings: Any) -> Pixels | None:
        """Return the two chosen classes, or None if the view will be updated again when they are ready."""
        self._columns = ()
        own = self.page.table
        if names := list(getattr(own, "columns", ())):
            self._columns = ("label", "features")
            self.page.describe("label", choices={name: name for name in names})
            self.page.describe("features", choices={name: name for name in names if name != settings.label})
        if settings.dataset != "indian-pines":
            self.page.substitution = ""
        self.warning.show(self.page.substitution)

        self.results["data"].ask(_load, settings.dataset, own, settings.label, settings.features)
        pixels = self.results["data"].value
        if isinstance(pixels, str):
            self._choose_scene(why_no_clouds=pixels)
        if not isinstance(pixels, Pixels):
            return None
        # A table's note stands beside its first rows.
        self.about.show("" if names else f"{pixels.title}. {pixels.note}")
        for control in ("first_class", "second_class"):
            self.page.describe(control, choices={name: name for name in pixels.classes})
        named = settings.first_class, settings.second_class
        pair = self._pair(pixels, *(named if any(named) or settings.dataset != "indian-pines" else _CROPS))
        if all(named):
            return pair
        self.page.update(first_class=pair.classes[0], second_class=pair.classes[1])
        return None

    def _choose_scene(self, why_no_clouds: str) -> None:
        """Replace "auto" by a scene's name, so that a link can only reopen on the same data."""
        if why_no_clouds:
            self.page.substitution = (
                f"No clouds here: this is the built-in Indian Pines crop scene. {why_no_clouds}"
            )
        self.page.update(dataset="indian-pines" if why_no_clouds else "38-cloud")
