"""The chain inspector: the embedding with one read's broken chains, energies, and a sweep of strength."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.figures import chains as figures
from qviz.pages.regression import RegressionPage
from qviz.pages.regression.lab import Facts, LabView, facts
from qviz.pages.regression.settings import RegressionSettings
from qviz.studies.chains import ChainSweep, Inspection, chain_sweeps, inspections
from qviz.widgets.plot import Plot
from qviz.widgets.text import Text, column, row, toolbar


def inspected(page: RegressionPage, table: Any, settings: RegressionSettings) -> Iterator[Inspection]:
    return inspections(page.experiment(settings))


def swept(page: RegressionPage, table: Any, settings: RegressionSettings) -> Iterator[ChainSweep]:
    return chain_sweeps(page.experiment(settings))


class ChainsView(LabView):
    hints: ClassVar = {
        "Weaken the chains until they break": {"chain": 0.2, "chain_unit": "chain_factor"},
        "Make them so strong that noise wins": {"chain": 30, "chain_unit": "chain_factor"},
        "Prune K = 5 to fit the chip": {"K": 5, "prune": True},
    }

    def build(self) -> widgets.Widget:
        self.rank = 0
        self.strength: float | None = None
        self.facts: Facts | None = None
        self.line = Text(kind="lead")
        self.chip, self.energies = Plot(height=260), Plot(height=260)
        self.sweeps = [Plot(height=190, on_click=self.guard(self.pick)) for _ in figures.SWEEP]
        steps = [
            self.button(label, partial(self.step, by), "Show another read's chains, in order of energy.")
            for label, by in (("Previous read", -1), ("Next read", 1))
        ]
        advice = Text("Click a point of a sweep to use its chain strength.")
        return column(toolbar(self.line, *steps), row(self.chip, self.energies), row(*self.sweeps), advice)

    def update(self, settings: RegressionSettings) -> None:
        self.annotate(("emulator",), self.facts)
        page, table, settings = self.page, self.page.data.get("table"), settings.essence()
        self.run(self.draw, inspected, page, table, settings, dim=[self.chip, self.energies])
        unswept = settings.replace(chain=1, chain_unit="chain_factor", samplers=("emulator",))
        self.run(self.draw_sweep, swept, page, table, unswept, dim=self.sweeps)

    def draw(self, result: Inspection) -> None:
        self.facts = facts(result.model, self.page.settings)
        self.line.show(self.facts.line)
        self.annotate(("emulator",), self.facts)
        self.chip.show(figures.chip(result, self.rank))
        self.energies.show(figures.histograms(result))
        self.strength = result.strength
        if sweep := self.results.get(self.draw_sweep):
            self.draw_sweep(sweep)

    def draw_sweep(self, result: ChainSweep) -> None:
        for draw, plot in zip(figures.SWEEP, self.sweeps, strict=True):
            plot.show(draw(result, self.strength))

    def step(self, by: int) -> None:
        self.rank += by
        if result := self.results[self.draw]:
            self.chip.show(figures.chip(result, self.rank))

    def pick(self, point: dict[str, Any]) -> None:
        self.page.update(chain=float(f"{float(point['x']):.3g}"), chain_unit="chain_factor")
