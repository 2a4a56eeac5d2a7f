"""What the views on real data share: loading it, and choosing its columns and two classes."""

from typing import Any

import ipywidgets as widgets

from qviz.pages.view import View
from qviz.studies.alignment_pixels import Pixels
from qviz.widgets.text import Text, column

_OFFLINE, _OFFLINE_CLASSES = "indian-pines", ("corn, no till", "soy, no till")


def _load(dataset: str, own: Any, label: str, features: tuple[str, ...]) -> Pixels | OSError:
    """Return the data, or the reason why it could not be downloaded."""
    if dataset == "own" and own is None:
        raise ValueError("Upload your table, or choose a scene. A link does not carry uploaded data.")
    if dataset == "own":
        return own if isinstance(own, Pixels) else Pixels.from_table(own, label, features)
    try:
        return Pixels.from_scene(dataset)
    except OSError as error:
        if dataset == _OFFLINE:
            raise
        return error


class PixelsView(View):
    """A subclass puts its plots of real data in `frame`, and gets that data from `pair`."""

    own_controls: tuple[str, ...]
    _columns: tuple[str, ...] = ()

    @property
    def controls(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*self.own_controls, "dataset", "table", *self._columns, "first_class", "second_class", "seed")

    def frame(self, *plots: widgets.Widget) -> widgets.Widget:
        self.about, self.warning = Text(), Text(kind="warning")
        self._source: object = None
        self._pixels: Pixels | None = None
        self._pair: Pixels | None = None
        self._plots = column(*plots, self.about)
        return column(self.warning, self._plots)

    def pair(self, settings: Any) -> Pixels | None:
        """Return the two chosen classes, or None if the view will be updated again when they are ready."""
        own = self.page.data.get("table") if settings.dataset == "own" else None
        self._offer_columns(own, settings.label)
        source = (settings.dataset, id(own), settings.label, settings.features)
        if source != self._source:
            self._source, self._pixels, self._pair = source, None, None
        if settings.dataset != _OFFLINE:
            self.warning.show("")
        self.run(
            self._arrive, _load, settings.dataset, own, settings.label, settings.features, dim=[self._plots]
        )
        if self._pixels is None:
            return None
        for control in ("first_class", "second_class"):
            self.page.describe(control, choices={name: name for name in self._pixels.classes})
        classes = settings.first_class, settings.second_class
        if not all(classes):
            first, second = _OFFLINE_CLASSES if settings.dataset == _OFFLINE else self._pixels.pair().classes
            self.page.update(first_class=first, second_class=second)
            return None
        if self._pair is None or self._pair.classes != classes:
            self._pair = self._pixels.pair(*classes)
        return self._pair

    def _offer_columns(self, own: Any, label: str) -> None:
        names = list(getattr(own, "columns", ()))
        self._columns = ("label", "features") if names else ()
        self.page.describe("label", choices={name: name for name in names})
        self.page.describe("features", choices={name: name for name in names if name != label})

    def _arrive(self, loaded: Pixels | OSError) -> None:
        if isinstance(loaded, OSError):
            self.warning.show(f"Switched to the built-in Indian Pines scene. {loaded}")
            self.page.update(dataset=_OFFLINE)
        else:
            self._pixels = loaded
            self.about.show(f"{loaded.title}. {loaded.note}")
            self.page.refresh()
