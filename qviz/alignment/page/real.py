"""The views on real data: the paper's Figure 2, and the trained kernel in an SVM."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.alignment.detection import detections
from qviz.alignment.figures.detection import accuracy_figure, ascent_figure, mask_figure, tradeoff_figure
from qviz.alignment.figures.toy import overlay_figure
from qviz.alignment.figures.training import gradual_figure, scaling_figure
from qviz.alignment.page.toy import ZoomPlot
from qviz.alignment.samples import Samples
from qviz.alignment.scaling import gradual_runs, mean_against_size
from qviz.alignment.toy import period
from qviz.data.catalogue import why_missing
from qviz.plotting.style import Figure
from qviz.ui.plot import Plot
from qviz.ui.text import Text, column, reveal, row
from qviz.ui.view import View

_CROPS = ("corn, no till", "soy, no till")
"""Indian Pines opens on two classes that a straight line cannot part, but a trained kernel can."""
_DATA_CONTROLS = ("dataset", "table", "label", "features", "first_class", "second_class", "seed")


def _load(dataset: str, own: Any, label: str, features: tuple[str, ...]) -> Samples | str:
    """Return the data. For "auto", return why 38-Cloud cannot be had, or "" if it can."""
    if dataset == "auto":
        return why_missing("38-cloud")
    if dataset != "own":
        return Samples.from_scene(dataset)
    return own if isinstance(own, Samples) else Samples.from_table(own, label, features)


class RealDataView(View):
    """A subclass puts its plots of real data in `frame`, and gets that data from `pair`."""

    page: Any

    def frame(self, *plots: widgets.Widget) -> widgets.Widget:
        self.about, self.warning = Text(), Text(kind="warning")
        self._pair = lru_cache(1)(Samples.pair)  # studies rerun unless they get the same object
        self.results.add("data", None, self.about)
        return column(self.warning, *plots, self.about)

    def pair(self, settings: Any) -> Samples | None:
        """Return the two chosen classes, or None if the view will be updated again when they are ready."""
        own = self.page.table
        if names := list(getattr(own, "columns", ())):
            others = {name: name for name in names if name != settings.label}
            self.page.describe("label", hidden=False, choices={name: name for name in names})
            self.page.describe("features", hidden=False, choices=others)
        if settings.dataset != "indian-pines":
            self.page.substitution = ""
        self.warning.show(self.page.substitution)

        self.results["data"].ask(_load, settings.dataset, own, settings.label, settings.features)
        samples = self.results["data"].value
        if isinstance(samples, str):
            self._choose_scene(why_no_clouds=samples)
        if not isinstance(samples, Samples):
            return None
        # A table's note stands beside its first rows.
        self.about.show("" if names else f"{samples.title}. {samples.note}")
        for control in ("first_class", "second_class"):
            self.page.describe(control, choices={name: name for name in samples.classes})
        named = settings.first_class, settings.second_class
        wanted = _CROPS if settings.dataset == "indian-pines" and not any(named) else named
        pair = self._pair(samples, *wanted)
        if all(named):
            return pair
        # The settings name both classes, so that a link reopens on them.
        self.page.update(first_class=pair.classes[0], second_class=pair.classes[1])
        return None

    def _choose_scene(self, why_no_clouds: str) -> None:
        """Replace "auto" by a scene's name, so that a link can only reopen on the same data."""
        if why_no_clouds:
            self.page.substitution = (
                f"No clouds here: this is the built-in Indian Pines crop scene. {why_no_clouds}"
            )
        self.page.update(dataset="indian-pines" if why_no_clouds else "38-cloud")


class ScalingView(RealDataView):
    controls = ("pool", "largest", "overlay", *_DATA_CONTROLS)
    leading = ("pool", "largest", "overlay", "dataset", "table", "label")
    main = "means"
    hints: ClassVar = {
        "Average over a tenth of the angles. Do toy and real data still agree?": {"pool": 100},
        "Fit up to N = 1,000": {"largest": 1000},
    }

    def build(self) -> widgets.Widget:
        self.overlay = ZoomPlot(self, "overlay", overlay_figure, height=215)
        self.means, self.gradual = Plot(height=215), Plot(height=230)
        self.results.add("means", lambda means: self.means.show(scaling_figure(means)), self.means)
        self.results.add("gradual", self.gradual.show, self.gradual)
        return column(row(self.overlay, self.means), self.frame(self.gradual))

    def update(self, settings: Any) -> None:
        self.results["means"].ask(mean_against_size, range(2, settings.largest + 1, 2))
        self.overlay.ask(settings.overlay)
        self.page.describe("pool", note=f"So γ runs from 0 to {period(settings.pool):,.0f}.")
        if pair := self.pair(settings):
            self.results["gradual"].ask(self._both, pair, settings.pool, settings.seed)

    @staticmethod
    def _both(pair: Samples, pool: int, seed: int) -> Iterator[Figure]:
        runs = (gradual_runs(data, pool, random_state=seed) for data in (None, pair))
        return (gradual_figure(results, pool) for results in zip(*runs, strict=True))


class DetectionView(RealDataView):
    controls = ("scale", "pixels", "steps", *_DATA_CONTROLS)
    leading = ("scale", "pixels", "dataset", "table", "label", "first_class", "second_class")
    main = "detection"
    hints: ClassVar = {
        "Turn too far: the kernel wraps round": {"scale": 8.0},
        "Hardly turn. Does accuracy fall?": {"scale": 1 / 16},
    }

    def build(self) -> widgets.Widget:
        self.mask = Plot(height=260)
        self.ascent, self.accuracy, self.tradeoff = (Plot(height=210) for _ in range(3))
        self.detection = self.results.add(
            "detection", None, self.ascent, self.accuracy, self.mask, self.tradeoff
        )
        self.results.add("mask", self.mask.show, self.mask)
        self.results.add("tradeoff", self.tradeoff.show, self.tradeoff)
        return self.frame(self.mask, row(self.ascent, self.accuracy, self.tradeoff))

    def update(self, settings: Any) -> None:
        if not (pair := self.pair(settings)):
            return
        reveal(self.mask, pair.image is not None)
        self.detection.ask(detections, pair, settings.pixels, settings.steps, settings.seed)
        if result := self.detection.value:
            self.ascent.show(ascent_figure(result))
            self.accuracy.show(accuracy_figure(result))
        if result and result.sweep:
            self.results["tradeoff"].ask(tradeoff_figure, result, settings.scale)
            if pair.image is not None:
                self.results["mask"].ask(mask_figure, result, settings.scale)
