"""The toy model's views. Most are computed inline, since a step takes a millisecond."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.alignment.figures.qubit import bloch_figure, kernel_figure, shot_kernel_figure, shots_figure
from qviz.alignment.figures.toy import PEAK_REACH, landscape_figure, peak_figure
from qviz.alignment.figures.training import climb_figure, success_figure
from qviz.alignment.shots import POINTS, ShotKernel, shot_kernel, shot_landscape
from qviz.alignment.toy import gaussian_peak, period
from qviz.alignment.training import GROWTHS, Climb, climbs
from qviz.plotting.style import Figure
from qviz.ui.plot import Plot
from qviz.ui.text import Text, column, row
from qviz.ui.view import View


class ZoomPlot(Plot):
    """A plot whose figure is computed afresh for the zoomed range, so that it is never aliased."""

    def __init__(self, view: View, name: str, figure: Callable[..., Figure], **options: Any) -> None:
        super().__init__(on_zoom=view.guard(self._zoom_to), **options)
        self._view = view
        self._make = figure
        self._result = view.results.add(name, self.show, self)
        self._subject: object = None
        self._window: tuple[float, float] | None = None
        self._zooms = 0

    def _zoom_to(self, window: tuple[float, float] | None) -> None:
        self._window = window
        self._zooms += 1
        self._view.page.refresh()

    def ask(self, subject: object, *more: Any) -> None:
        """Show `figure(subject, *more, window)`. A new subject resets the zoom."""
        if subject != self._subject and self._window:
            self._window = None
            self._zooms += 1
        self._subject = subject
        self._result.ask(self._revised, subject, more, self._zooms, inline=True)

    def _revised(self, subject: object, more: tuple[Any, ...], zooms: int) -> Figure:
        figure = self._make(subject, *more, self._window)
        # Plotly keeps a range that the visitor set until this changes. Each change draws the axes again.
        figure["layout"]["uirevision"] = f"zoom {zooms}"
        return figure


class ToyView(View):
    """A view with the controls for N and γ."""

    controls: ClassVar[Sequence[str]] = ("n", "gamma", "gamma:fine")
    leading: ClassVar[Sequence[str]] = ("gamma", "n", "gamma:fine")
    main = "landscape"

    def pick(self, gamma_at: Callable[[int, float], float] = lambda n, x: x) -> dict[str, Any]:
        """Return the handlers with which a click or drag sets γ, which is `gamma_at(n, x)` at the place x."""

        def set_gamma(point: dict[str, Any]) -> None:
            n = self.page.settings.n
            self.page.update(gamma=gamma_at(n, point["x"]) % period(n))

        return dict.fromkeys(("on_click", "on_drag"), self.guard(set_gamma))

    def update(self, settings: Any) -> None:
        mu = gaussian_peak(settings.n).mu
        reach = min(PEAK_REACH, mu)
        self.page.describe("gamma", marks={"Jump to the optimum": mu})
        self.page.describe("gamma:fine", label="γ, fine steps near the peak", low=mu - reach, high=mu + reach)


class LandscapeView(ToyView):
    hints: ClassVar = {
        "Add data. Where does the peak go?": {"n": 200, "gamma": period(200) / 2},
        "Miss the peak by 0.1% of the period": {"n": 1000, "gamma": period(1000) * 0.501},
        "Unbalance the classes with an odd N": {"n": 5, "gamma": period(5) / 2},
    }

    def build(self) -> widgets.Widget:
        self.landscape = ZoomPlot(self, "landscape", landscape_figure, height=225, **self.pick())
        from_peak = self.pick(lambda n, x: period(n) / 2 + x)
        self.peak = ZoomPlot(self, "peak", peak_figure, height=235, **from_peak)
        lead = Text(
            "N points of alternating class each turn one qubit by γx. The alignment T scores how well the "
            "resulting kernel separates the classes, so training means finding this peak. The model and the "
            "numbered figures are from a paper by Miroszewski et al.",
            "lead",
        )
        return column(lead, self.landscape, self.peak)

    def update(self, settings: Any) -> None:
        super().update(settings)
        self.landscape.ask(settings.n, settings.gamma)
        self.peak.ask(settings.n, settings.gamma)


class QubitView(ToyView):
    hints: ClassVar = {
        "Send each class to its own pole": {"n": 10, "gamma": period(10) / 2},
        "Spread the states evenly: T = 0": {"n": 10, "gamma": period(10) / 10},
    }

    def build(self) -> widgets.Widget:
        self.landscape = ZoomPlot(self, "landscape", landscape_figure, height=200, **self.pick())
        self.bloch, self.kernel = Plot(height=300), Plot(height=300)
        self.results.add("states", self.bloch.show, self.bloch)
        self.results.add("kernel", self.kernel.show, self.kernel)
        return column(self.landscape, row(self.bloch, self.kernel))

    def update(self, settings: Any) -> None:
        super().update(settings)
        self.landscape.ask(settings.n, settings.gamma)
        self.results["states"].ask(bloch_figure, settings.n, settings.gamma, inline=True)
        self.results["kernel"].ask(kernel_figure, settings.n, settings.gamma, inline=True)


class ShotsView(ToyView):
    controls = ("n", "gamma", "gamma:fine", "shots", "seed")
    leading = ("shots", "gamma", "n")
    hints: ClassVar = {"One shot: each entry is 0 or 1": {"shots": 1}, "Take 1,000 shots": {"shots": 1000}}

    def build(self) -> widgets.Widget:
        self.landscape = Plot(height=230, **self.pick(lambda n, x: x * period(n) / period(min(n, POINTS))))
        self.kernel = Plot(height=230)
        self.circuit, self.too_many = Text("Loading PennyLane…", "code"), Text(kind="warning")
        about = column(
            Text("The circuit for the first two points, drawn by PennyLane", "heading"),
            self.circuit,
            Text(
                "It prepares one point's state and undoes the other's. The chance of then reading 0 is their "
                "kernel value, and the share of shots that read 0 estimates it."
            ),
        )
        self.results.add("landscape", None, self.landscape)
        self.results.add("kernel", self.draw_kernel, self.kernel, self.circuit)
        return column(self.too_many, self.landscape, row(self.kernel, about))

    def update(self, settings: Any) -> None:
        super().update(settings)
        shown = settings.replace(n=min(settings.n, POINTS))
        n, gamma = shown.n, shown.gamma
        note = f"Showing N = {n}, at the same place in the period: each pair of points needs its own shots."
        self.too_many.show(note if settings.n > n else "")
        self.results["landscape"].ask(shot_landscape, n, settings.shots, settings.seed)
        self.results["kernel"].ask(shot_kernel, n, gamma, settings.shots, settings.seed)
        if landscape := self.results["landscape"].value:
            self.landscape.show(shots_figure(landscape, gamma))

    def draw_kernel(self, result: ShotKernel) -> None:
        self.kernel.show(shot_kernel_figure(result))
        self.circuit.show(result.drawing)


class TrainingView(View):
    controls = ("training_n", "starts", "passes", "seed")
    main = "paths"
    hints: ClassVar = {
        "Is plain ascent enough at N = 6?": {"training_n": 6},
        "Does a larger budget rescue it?": {"training_n": 100, "passes": 200},
    }

    def build(self) -> widgets.Widget:
        self.paths = [Plot(height=270) for _ in GROWTHS]
        self.success = Plot(height=220)
        self.results.add("paths", self.draw_paths, *self.paths)
        self.results.add("success", lambda results: self.success.show(success_figure(results)), self.success)
        return column(row(*self.paths), self.success)

    def update(self, settings: Any) -> None:
        options = {"starts": settings.starts, "steps": settings.passes, "random_state": settings.seed}
        self.results["paths"].ask(climbs, (settings.training_n,), **options)
        self.results["success"].ask(climbs, (4, 8, 16, 32, 64, 128, 256), **options)

    def draw_paths(self, results: tuple[Climb, ...]) -> None:
        for plot, result in zip(self.paths, results, strict=True):
            plot.show(climb_figure(result))
