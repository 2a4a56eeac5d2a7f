"""The toy model's views. They draw inline: a step takes a millisecond."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.alignment.figures.qubit import bloch_figure, kernel_figure
from qviz.alignment.figures.toy import PEAK_REACH, landscape_figure, peak_figure
from qviz.alignment.toy import gaussian_peak, period
from qviz.plotting.style import Figure
from qviz.ui.plot import Plot
from qviz.ui.text import Text, column, row
from qviz.ui.view import View


class ZoomPlot(Plot):
    """A plot whose figure is computed afresh for the zoomed range, so that it is never aliased."""

    def __init__(self, view: View, name: str, figure: Callable[..., Figure], **options: Any) -> None:
        super().__init__(on_zoom=view.guard(self._set_window), **options)
        self._view, self._make = view, figure
        self._result = view.results.add(name, self.show, self)
        self._subject: object = None
        self._window: tuple[float, float] | None = None
        self._zooms = 0

    def _set_window(self, window: tuple[float, float] | None) -> None:
        self._window, self._zooms = window, self._zooms + 1
        self._view.page.refresh()

    def draw(self, subject: object, *more: Any) -> None:
        """Show `figure(subject, *more, window)`. A new subject resets the zoom."""
        if subject != self._subject:
            self._subject, self._window = subject, None
        self._result.ask(self._revised, subject, more, self._zooms, inline=True)

    def _revised(self, subject: object, more: tuple[Any, ...], zooms: int) -> Figure:
        figure = self._make(subject, *more, self._window)
        # Otherwise Plotly keeps its own range, which after a double click is that of the first N drawn.
        figure["layout"]["uirevision"] = f"{subject} {zooms}"
        return figure


class ToyView(View):
    """A view with the controls for N and γ."""

    controls: ClassVar[Sequence[str]] = ("n", "gamma", "gamma:fine")
    main = "landscape"

    def pick(self, origin: Callable[[int], float] = lambda n: 0.0) -> Callable[..., None]:
        """Return a click handler that sets γ, for an axis whose zero is at `origin(n)`."""

        def set_gamma(point: dict[str, Any]) -> None:
            n = self.page.settings.n
            self.page.update(gamma=(origin(n) + point["x"]) % period(n))

        return self.guard(set_gamma)

    def update(self, settings: Any) -> None:
        mu = gaussian_peak(settings.n).mu
        reach = min(PEAK_REACH, mu)
        self.page.describe("gamma", marks={"Jump to the optimum": mu})
        self.page.describe("gamma:fine", label="γ, round the peak", low=mu - reach, high=mu + reach)


class LandscapeView(ToyView):
    hints: ClassVar = {
        "Add data. Where does the peak go?": {"n": 200, "gamma": period(200) / 2},
        "Miss the peak by 0.1% of the period": {"n": 1000, "gamma": period(1000) * 0.501},
        "Unbalance the classes with an odd N": {"n": 5, "gamma": period(5) / 2},
    }

    def build(self) -> widgets.Widget:
        self.landscape = ZoomPlot(self, "landscape", landscape_figure, height=225, on_click=self.pick())
        self.peak = ZoomPlot(
            self, "peak", peak_figure, height=235, on_click=self.pick(lambda n: period(n) / 2)
        )
        lead = Text(
            "N points of alternating class each turn one qubit by γx. The alignment T scores how well the "
            "resulting kernel separates the classes, so training means finding this peak."
        )
        return column(lead, self.landscape, self.peak)

    def update(self, settings: Any) -> None:
        super().update(settings)
        self.landscape.draw(settings.n, settings.gamma)
        self.peak.draw(settings.n, settings.gamma)


class QubitView(ToyView):
    hints: ClassVar = {
        "Send each class to its own pole": {"n": 10, "gamma": period(10) / 2},
        "Spread the states evenly: T = 0": {"n": 10, "gamma": period(10) / 10},
    }

    def build(self) -> widgets.Widget:
        self.landscape = ZoomPlot(self, "landscape", landscape_figure, height=200, on_click=self.pick())
        self.bloch, self.kernel = Plot(height=300), Plot(height=300)
        self.results.add("states", self.bloch.show, self.bloch)
        self.results.add("kernel", self.kernel.show, self.kernel)
        return column(self.landscape, row(self.bloch, self.kernel))

    def update(self, settings: Any) -> None:
        super().update(settings)
        self.landscape.draw(settings.n, settings.gamma)
        self.results["states"].ask(bloch_figure, settings.n, settings.gamma, inline=True)
        self.results["kernel"].ask(kernel_figure, settings.n, settings.gamma, inline=True)
