"""The toy's circuit in PennyLane, measured with finite shots."""

from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.alignment.figures.qubit import shot_kernel_figure, shots_figure
from qviz.alignment.page.toy import ToyView
from qviz.alignment.shots import POINTS, ShotKernel, shot_kernel, shot_landscape
from qviz.ui.plot import Plot
from qviz.ui.text import Text, column, row


class ShotsView(ToyView):
    controls = ("n", "gamma", "gamma:fine", "shots", "seed")
    hints: ClassVar = {"One shot: each entry is 0 or 1": {"shots": 1}, "Take 1,000 shots": {"shots": 1000}}

    def build(self) -> widgets.Widget:
        self.landscape = Plot(height=230, on_click=self.guard(self._pick))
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

    @property
    def _shown(self) -> Any:
        return self.page.settings.replace(n=min(self.page.settings.n, POINTS))

    def _pick(self, point: dict[str, Any]) -> None:
        self.page.update(gamma=self._shown.replace(gamma=point["x"]).replace(n=self.page.settings.n).gamma)

    def update(self, settings: Any) -> None:
        super().update(settings)
        n, gamma, measurement = self._shown.n, self._shown.gamma, (settings.shots, settings.seed)
        note = f"Showing N = {n}, at the same place in the period: each pair of points needs its own shots."
        self.too_many.show(note if settings.n > n else "")
        self.results["landscape"].ask(shot_landscape, n, *measurement)
        self.results["kernel"].ask(shot_kernel, n, gamma, *measurement)
        if landscape := self.results["landscape"].value:
            self.landscape.show(shots_figure(landscape, gamma))

    def draw_kernel(self, result: ShotKernel) -> None:
        self.kernel.show(shot_kernel_figure(result))
        self.circuit.show(result.drawing)
