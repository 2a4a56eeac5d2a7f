"""A sweep of one or two settings, from which a click adopts a cell."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, ClassVar, get_args

import ipywidgets as widgets
import numpy as np

from qviz.data.tables import to_csv
from qviz.figures.regression import swept
from qviz.pages.regression.lab import LabView
from qviz.pages.regression.script import CopyButton, script
from qviz.pages.regression.settings import SWEEP, RegressionSettings, Swept
from qviz.studies.experiment import Experiment
from qviz.studies.sweeps import Sweep, sweeps
from qviz.widgets.plot import Plot
from qviz.widgets.text import Text, column, dim, toolbar

USUAL_RANGES: dict[str, Any] = {"K": (1, 5), "B": (0.25, 4), "xi": (0.001, 10), "chain": (0.04, 25)}
USUAL_RANGES |= {"P": (-2, 2), "epsilon": (0, 0.4), "gamma": (0.001, 10)}
USUAL_RANGES |= {"num_reads": (4, 1024), "train_size": (10, 40)}
"""Where a sweep runs unless told otherwise, if that is not the slider's whole range."""
INVITATION = "Click a cell or a point to adopt its settings. Their test score is under Samplers."


def axis_values(settings: RegressionSettings, side: str) -> list[Any]:
    """Return the values along "across" or "up", spaced as that setting's slider is."""
    name = getattr(settings, side)
    control = settings.control(name)
    if "choices" in control:
        return list(control["choices"])
    usual = USUAL_RANGES.get(name, (control["low"], control["high"]))
    given = getattr(settings, f"{side}_from"), getattr(settings, f"{side}_to")
    low, high = (default if value is None else value for default, value in zip(usual, given, strict=True))
    if not control["low"] <= min(low, high) <= max(low, high) <= control["high"]:
        raise ValueError(f"Sweep {control['label']} between {control['low']:g} and {control['high']:g}.")
    values = (np.geomspace if control.get("log") else np.linspace)(low, high, settings.steps)
    return list(dict.fromkeys(round(v) if control["whole"] else float(f"{v:.3g}") for v in values))


class SweepView(LabView):
    front = SWEEP
    hints: ClassVar = {
        "Find the best tube and RBF width": {"across": "gamma", "up": "epsilon", "swept_sampler": "anneal"},
        "Find the best chain strength": {"across": "chain", "up": "", "swept_sampler": "emulator"},
        "See what more reads buy": {"across": "num_reads", "up": "", "swept_sampler": "anneal"},
    }

    def build(self) -> widgets.Widget:
        self.asked: RegressionSettings | None = None
        self.plot = Plot(height=440, on_click=self.guard(self.adopt))
        self.note, self.copy = Text(kind="lead"), CopyButton()
        self.choices = {n: self.page.settings.control(n)["label"] for n in get_args(Swept)}
        self.page.describe("across", choices=self.choices)
        self.page.describe("up", choices={"": "Nothing: draw a curve"} | self.choices)
        again = self.button("Sweep", self.begin, "Sweep with the present settings.", primary=True)
        return column(
            toolbar(again, self.button("Sweep as CSV", self.download), self.copy), self.note, self.plot
        )

    def update(self, settings: RegressionSettings) -> None:
        self.annotate((settings.swept_sampler,))
        menus = attrgetter("across", "up", "swept_sampler")
        if self.asked is None or menus(settings) != menus(self.asked):
            self.begin()
        elif self.table is not self.page.data.get("table"):
            self.note.show("The table has changed since this sweep. Press Sweep to run it again.")
        elif settings.replace(**{name: getattr(self.asked, name) for name in self.axes}) != self.asked:
            self.note.show("The settings have changed since this sweep. Press Sweep to run it with them.")
        else:
            self.note.show(INVITATION)

    def begin(self) -> None:
        """Start a sweep. No slider stops it; Cancel does, and so does a later sweep."""
        settings = self.page.settings.model_copy()
        sides = ("across", "up") if settings.up not in ("", settings.across) else ("across",)
        axes = {getattr(settings, side): axis_values(settings, side) for side in sides}
        grid = {settings.chain_unit if name == "chain" else name: values for name, values in axes.items()}
        methods = {"samplers": (settings.swept_sampler,), "baselines": ("svr",), "tune": False}
        self.asked, self.axes, self.results[self.draw] = settings, axes, None
        self.table: Any = self.page.data.get("table")
        self.note.show(INVITATION)
        dim(True, self.plot)
        self.start(self.draw, self.sweep, settings, grid, settings.options() | methods)

    def sweep(self, settings: RegressionSettings, grid: dict, options: dict) -> Iterator[tuple[Any, Sweep]]:
        splits = self.page.source.splits(self.table, settings)
        self.copy.code = script(self.page, settings, {"grid": grid} | options)
        for result in sweeps(Experiment.on(splits, **options), grid):
            if self.asked is not settings:
                return
            yield settings, result

    def draw(self, step: tuple[RegressionSettings, Sweep]) -> None:
        settings, result = step
        if settings is self.asked:
            self.results[self.draw] = result
            dim(False, self.plot)
            labels = dict(zip(result.grid, map(self.choices.__getitem__, self.axes), strict=True))
            self.plot.show(swept(result, labels))

    def adopt(self, point: dict[str, Any]) -> None:
        if self.results[self.draw] is None:
            return
        axes = zip(self.axes.items(), "xy", strict=False)
        cell = {name: values[round(point[key])] for (name, values), key in axes}
        self.page.update(**cell)
        chosen = " and ".join(f"{name} = {value}" for name, value in cell.items())
        self.note.show(f"Adopted {chosen}. See the test score under Samplers.")

    def download(self) -> None:
        if self.results[self.draw] is None:
            raise ValueError("There is no sweep to download yet.")
        self.export("sweep.csv", to_csv, self.results[self.draw].frame)
