"""A sweep of one or two settings, from which a click adopts a cell."""

from collections.abc import Iterator
from typing import Any, ClassVar, get_args

import ipywidgets as widgets
import numpy as np

from qviz.annealing import describe
from qviz.data.tables import to_csv
from qviz.regression.figures.searches import gaps, swept
from qviz.regression.page import source
from qviz.regression.page.lab import LabView
from qviz.regression.page.script import CopyButton, script
from qviz.regression.page.settings import CHAIN_UNITS, SWEEP, RegressionSettings, Swept, as_settings
from qviz.regression.protocols import CONTROL
from qviz.regression.sweeps import Sweep, sweeps
from qviz.ui.plot import Plot
from qviz.ui.text import Text, column, toolbar

USUAL_RANGES: dict[str, Any] = {
    "K": (1, 5),
    "B": (0.25, 4),
    "C": (0.3, 30),
    "P": (-2, 2),
    "xi": (0.001, 10),
    "epsilon": (0, 0.4),
    "gamma": (0.001, 10),
    "chain": (0.04, 25),
    "num_reads": (4, 1024),
    "train_size": (10, 40),
}
"""Where a sweep runs unless told otherwise, if that is not the slider's whole range."""
C_CONTROL = {"label": "Largest α, C", "low": 0.01, "high": 1000, "log": True, "whole": False}
"""C has no slider, since K, B and P decide it. A sweep of it moves P."""
INVITATION = "Click a cell or a point to adopt its settings. Their test score is under Samplers."
STALE = "The table or the settings have changed since this sweep. Press Sweep to run it again."
UNFINISHED = "A cell can be adopted once the sweep is complete."


def _control(settings: RegressionSettings, name: str) -> dict[str, Any]:
    return C_CONTROL if name == "C" else settings.control(name)


def axis_values(settings: RegressionSettings, side: str) -> list[Any]:
    """Return the values along "across" or "up", spaced as that setting's slider is."""
    name = getattr(settings, side)
    control = _control(settings, name)
    if "choices" in control:
        return list(control["choices"])
    usual = USUAL_RANGES.get(name, (control["low"], control["high"]))
    given = getattr(settings, f"{side}_from"), getattr(settings, f"{side}_to")
    low, high = (default if value is None else value for default, value in zip(usual, given, strict=True))
    if not control["low"] <= min(low, high) <= max(low, high) <= control["high"]:
        raise ValueError(f"Sweep {control['label']} between {control['low']:g} and {control['high']:g}.")
    values = (np.geomspace if control.get("log") else np.linspace)(low, high, settings.steps)
    return list(dict.fromkeys(round(v) if control["whole"] else float(f"{v:.3g}") for v in values))


def _baselines(settings: RegressionSettings) -> tuple[str, ...]:
    return tuple(name for name in settings.baselines if name in ("svr", "rbf-svr"))


def _samplers(settings: RegressionSettings) -> tuple[str, ...]:
    if not settings.sweep_all:
        return (settings.swept_sampler,)
    free = tuple(name for name in settings.present if not describe(name).paid)
    return free or (CONTROL,)


def swept_cells(table: Any, settings: RegressionSettings, grid: dict) -> Iterator[Sweep]:
    describe(settings.samplers[0])  # A link can name a sampler that this process lacks.
    experiment = source.experiment(table, settings)
    return sweeps(experiment.only([*experiment.samplers, *_baselines(settings)]), grid)


class SweepView(LabView):
    main = "sweep"
    tunes = False
    front = SWEEP
    leading: ClassVar = ("across", "up", "swept_sampler", "sweep_all", "data", "table")
    hints: ClassVar = {
        "Find the best tube and RBF width": {"across": "gamma", "up": "epsilon", "swept_sampler": "anneal"},
        "Find the best chain strength": {"across": "chain", "up": "", "swept_sampler": "emulator"},
        "See what more reads buy": {"across": "num_reads", "up": "", "swept_sampler": "anneal"},
    }

    def build(self) -> widgets.Widget:
        self.menus: tuple[str, ...] = ()
        self.drawn: tuple[Any, ...] = ()
        self.plot = Plot(height=440, on_click=self.guard(self.adopt))
        self.note, self.copy = Text(kind="lead"), CopyButton()
        self.choices = {n: _control(self.page.settings, n)["label"] for n in get_args(Swept)}
        self.page.describe("across", choices=self.choices)
        self.page.describe("up", choices={"": "Nothing: draw a curve"} | self.choices)
        again = self.button("Sweep", self.begin, "Sweep with the present settings.", primary=True)
        download = self.button("Sweep as CSV", self.download, "A row for each cell, split and method.")
        self.sweep = self.results.add("sweep", None, self.plot, download, self.copy)
        return column(toolbar(again, download, self.copy), self.note, self.plot)

    def update(self, settings: RegressionSettings) -> None:
        self.annotate(_samplers(settings))
        self.page.describe("swept_sampler" if settings.sweep_all else "samplers", hidden=True)
        self.page.describe("samplers", folded=False)
        try:
            self.plan(settings)
        finally:
            self.redraw()

    def plan(self, settings: RegressionSettings) -> None:
        """Say which sweep the settings ask for. A menu starts it; a slider only outdates the last."""
        sides = ("across", "up") if settings.up not in ("", settings.across) else ("across",)
        self.axes = {getattr(settings, side): axis_values(settings, side) for side in sides}
        if "combine" in self.axes and settings.block_size:
            raise ValueError(
                "An ensemble's members pick their own rules. Empty the block size to sweep them."
            )
        grid = {settings.chain_unit if name == "chain" else name: each for name, each in self.axes.items()}
        # What the sweep does not depend on is fixed here, so that adopting a cell leaves it current.
        fixed = {name: values[0] for name, values in self.axes.items() if name != "C"}
        fixed |= {"P": 0.0} if "C" in self.axes else {}
        fixed |= {"rebalance": False} if "xi" in self.axes else {}
        fixed |= {"samplers": _samplers(settings), "tune": False, "printed_c": False}
        base = settings.replace(**fixed).without_unused()
        self.sweep.want(swept_cells, self.chosen_table(), base, grid)
        self.copy.code = script(
            self.page, base, {"grid": grid} | base.options() | {"baselines": _baselines(base)}
        )
        if self.menus != (menus := (settings.across, settings.up, *_samplers(settings))):
            self.menus = menus
            self.sweep.start()

    def begin(self) -> None:
        """Start a sweep. No slider stops it; Cancel does, and so does a later sweep."""
        self.sweep.start()
        self.page.refresh()

    def redraw(self) -> None:
        result, complete = self.sweep.last, self.sweep.complete
        self.note.show(self.advice())
        sweep_all = self.page.settings.sweep_all
        if result is not None and self.drawn != (result, complete, sweep_all):
            self.drawn = result, complete, sweep_all
            labels = self.choices | dict.fromkeys(CHAIN_UNITS, self.choices["chain"])
            several = sweep_all and len(result.grid) == 2
            self.plot.show(gaps(result, labels) if several else swept(result, labels, name_best=complete))

    def advice(self) -> str:
        if not self.sweep.current:
            return STALE if self.sweep.last else ""
        if not self.sweep.complete:
            return UNFINISHED
        settings = self.page.settings
        C = sum(settings.B ** (k - settings.P) for k in range(settings.K))
        cell = {name: float(f"{C:.4g}") if name == "C" else getattr(settings, name) for name in self.axes}
        on_the_grid = all(cell[name] in values for name, values in self.axes.items())
        if on_the_grid and settings.replace(**self.adopting(cell)) == settings:
            chosen = " and ".join(f"{name} = {value}" for name, value in cell.items())
            return f"Now set: {chosen}. Its test score is under Samplers. Click another cell to adopt it."
        if settings.tune and "tune" in self.adopting(cell):
            return f"{INVITATION} That turns off tuning on every split."
        return INVITATION

    def adopting(self, cell: dict[str, Any]) -> dict[str, Any]:
        """Return a cell's settings, and whatever else it takes for them to have an effect under Samplers."""
        settings, changes = self.page.settings, dict(cell)
        if "C" in cell:
            changes = as_settings({"K": settings.K, "B": settings.B, "beta": settings.beta} | cell)
        if "xi" in cell:
            changes["rebalance"] = False
        if cell.keys() & {"epsilon", "gamma"} or settings.tuning is True:
            changes["tune"] = False
        if not settings.sweep_all and settings.swept_sampler not in (*settings.samplers, CONTROL):
            changes["samplers"] = (*settings.samplers, settings.swept_sampler)
        return changes

    def adopt(self, point: dict[str, Any]) -> None:
        if not self.sweep.complete:
            raise ValueError(self.advice() or UNFINISHED)
        axes = zip(self.axes.items(), "xy", strict=False)
        self.page.update(**self.adopting({name: values[round(point[key])] for (name, values), key in axes}))

    def download(self) -> None:
        self.page.export("sweep.csv", to_csv, self.sweep.finished().frame)
