"""Chains: a triangle on four qubits, then the table's sweep of strength, its embedding and its energies."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.annealing.chains import auto_chain_strength, chain_mult_unit
from qviz.regression.chains import Inspection, chain_sweeps, inspections
from qviz.regression.figures import chains as figures
from qviz.regression.figures.scenes import triangle_scene
from qviz.regression.page import source
from qviz.regression.page.lab import LabView
from qviz.regression.page.settings import RegressionSettings
from qviz.regression.small import TRIANGLE, triangle_reads
from qviz.ui.plot import Plot
from qviz.ui.sketch import Scene, Sketch
from qviz.ui.text import Text, column, row, toolbar


def on_table(study: Callable[..., Any], table: Any, settings: RegressionSettings) -> Any:
    return study(source.experiment(table, settings))


def triangle(settings: RegressionSettings) -> Scene:
    units = {"chain_factor": auto_chain_strength(TRIANGLE), "chain_mult": chain_mult_unit(TRIANGLE)}
    strength = settings.chain * units.get(settings.chain_unit, 1)
    chip = {"temperature": settings.temperature, "noise": settings.noise}
    result = triangle_reads(strength, settings.seed, anneal_time=settings.anneal_time, **chip)
    return triangle_scene(result, **chip)


class ChainsView(LabView):
    main = "reads"
    tunes = False
    leading = ("chain", "temperature", "noise", "K", "data")
    hints: ClassVar = {
        "Weaken the chains until they break": {"chain": 0.2, "chain_unit": "chain_factor"},
        "Make them so strong that noise wins": {"chain": 30, "chain_unit": "chain_factor"},
        "Prune K = 5 to fit the chip": {"K": 5, "prune": True},
    }

    def build(self) -> widgets.Widget:
        self.rank = 0
        self.sketch, self.line = Sketch(), Text(kind="lead")
        self.triangle = self.results.add("triangle", self.sketch.show, self.sketch)
        self.chip, self.energies = Plot(height=260), Plot(height=260)
        self.curve = Plot(height=270, on_click=self.guard(self.pick))
        steps = [
            self.button(label, partial(self.step, by), "Show another read's chains, in order of energy.")
            for label, by in (("Previous read", -1), ("Next read", 1))
        ]
        self.reads = self.results.add("reads", self.draw, self.line, self.chip, self.energies, *steps)
        self.sweep = self.results.add("sweep", None, self.curve)
        return column(self.sketch, self.curve, toolbar(self.line, *steps), row(self.chip, self.energies))

    def update(self, settings: RegressionSettings) -> None:
        self.annotate(("emulator",))
        settings = settings.replace(tune=False).without_unused()
        self.triangle.ask(triangle, settings)
        table = self.chosen_table()
        self.reads.ask(on_table, inspections, table, settings)
        unswept = settings.replace(chain=1, chain_unit="chain_factor", samplers=("emulator",))
        self.sweep.ask(on_table, chain_sweeps, table, unswept)
        self.draw_sweep()

    def draw(self, result: Inspection) -> None:
        self.show_facts(self.line, result.model)
        self.chip.show(figures.chip(result, self.rank))
        self.energies.show(figures.histograms(result))
        self.draw_sweep()

    def draw_sweep(self) -> None:
        if result := self.sweep.value:
            strength = self.reads.value.strength if self.reads.value else None
            curve = figures.chain_sweep(result, current=strength, whole=self.sweep.complete)
            curve["layout"]["meta"]["caption"] += " Click a point to use its strength."
            self.curve.show(curve)

    def step(self, by: int) -> None:
        result = self.reads.finished()
        self.rank += by
        self.chip.show(figures.chip(result, self.rank))

    def pick(self, point: dict[str, Any]) -> None:
        self.sweep.finished()
        self.page.update(chain=float(f"{float(point['x']):.3g}"), chain_unit="chain_factor")
