"""Samplers side by side, and combination rules side by side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.annealing.samplers.leap import job_seconds
from qviz.data.catalogue import DATASETS
from qviz.data.tables import to_csv
from qviz.limits import QUBO_VARIABLES
from qviz.regression.comparison import comparisons
from qviz.regression.experiment import TUNING_CANDIDATES, Experiment
from qviz.regression.figures import comparison as figures
from qviz.regression.page import source
from qviz.regression.page.lab import LabView
from qviz.regression.page.pins import Pin
from qviz.regression.page.script import CopyButton, script
from qviz.regression.page.settings import PRESETS, RegressionSettings
from qviz.regression.page.tuning import Tuner
from qviz.regression.protocols import CONTROL, PROTOCOLS
from qviz.regression.scores import Comparison
from qviz.svm.rules import RULES
from qviz.ui.hardware import HardwarePanel
from qviz.ui.plot import Plot
from qviz.ui.text import Table, Text, column, row, toolbar

SOURCES = "Q-SVR follows Pasetto et al. (2022) and the CoE RAISE project's Benchmarking & support report."


def compared(table: Any, settings: RegressionSettings, rules: tuple) -> Iterator[Comparison]:
    """Yield from the moment at which the first split has its samplers, control and SVR to compare."""
    for result in comparisons(replace(source.experiment(table, settings), rules=rules)):
        if "svr" in result.first | result.failures:
            yield result


def _jobs(settings: RegressionSettings) -> tuple[int, int]:
    """Return the most anneals that a comparison asks of each sampler, and the most variables in one."""
    rows = settings.train_size
    if settings.tuning is True:
        # The search may choose blocks of ten rows, or one QUBO with eight bits for each α and α̂.
        return settings.splits * math.ceil(rows / 10), min(16 * rows, QUBO_VARIABLES)
    block = min(settings.block_size or rows, rows)
    candidates = TUNING_CANDIDATES if settings.tune else 1
    return settings.splits * math.ceil(rows / block) * candidates, 2 * block * settings.K


class Comparing(LabView):
    """A view with a comparison, its table, and the buttons that keep it."""

    main = "comparison"
    rules: tuple[str, ...] = ()
    table: Table
    plots: Sequence[Plot] = ()
    leading: ClassVar[Sequence[str]] = ("K", "B", "xi", "chain", "kernel", "data", "table")

    def around(
        self, top: widgets.Widget, *rest: widgets.Widget, buttons: Sequence[widgets.Widget] = ()
    ) -> widgets.Widget:
        """Return the view's own widgets between those that all comparisons share."""
        self.line, self.remark, self.about = Text(kind="lead"), Text(kind="warning"), Text()
        self.pinned, self.copy, self.hardware = Text(), CopyButton(), HardwarePanel(self)
        self.warning = Text(kind="warning")
        self.introduced: Experiment | None = None
        pin = self.button("Pin this run", self.pin, "Keep these numbers under History.")
        scores = self.button("Scores as CSV", self.download, "A row for each split and method.")
        parts = self.line, self.pinned, pin, scores, self.copy, self.remark, self.warning, self.about
        self.comparison = self.results.add("comparison", self.draw, *parts, self.table, *self.plots)
        bar = toolbar(self.line, self.pinned, *buttons, pin, scores, self.copy)
        return column(bar, self.hardware, self.remark, top, self.warning, *rest, self.about)

    def update(self, settings: RegressionSettings) -> None:
        self.annotate(settings.samplers)
        request = self.chosen_table(), settings.without_unused(), self.rules
        jobs, variables = _jobs(settings)
        job: dict[str, Any] = {"num_reads": settings.num_reads, "anneal_time": settings.anneal_time}
        job["variables"] = variables
        self.hardware.offer(settings.present, partial(compared, *request), jobs=jobs, **job)
        price = jobs * sum(job_seconds(name, **job) for name in settings.present)
        options = settings.options() | {"rules": self.rules or None}
        self.copy.code = script(self.page, settings, options, price)
        self.comparison.ask(compared, *request)
        self.show_pinned()

    def draw(self, result: Comparison) -> None:
        if result.experiment is not self.introduced:
            self.introduced = result.experiment
            self.introduce(result, self.page.settings.without_unused())
        self.show_pinned()
        self.warning.show(" ".join(result.warnings()))
        text, methods = result.readable(), result.experiment.methods
        rows = [
            [cells[0], result.failures[method]] if method in result.failures else cells
            for method, cells in zip(methods, text.to_numpy().tolist(), strict=True)
        ]
        reads = [getattr(fit.model, "reads_", None) for fit in result.first.values()]
        pruned = {each.info["pruned"] for each in reads if each is not None and each.info.get("pruned")}
        colours = list(map(figures.method_colour, methods))
        self.table.show(list(text), rows, caption=" ".join([result.caption(), *pruned]), colours=colours)

    def introduce(self, result: Comparison, settings: RegressionSettings) -> None:
        """Show what stays the same while a comparison fills in."""
        self.show_facts(self.line, result.first[CONTROL].model)
        rows = source.rows(self.chosen_table(), settings.columns())
        self.target = str(rows.y.name)
        # The user's own table has its account under the preview.
        about = DATASETS.get("nomad" if settings.data == "chlorophyll" else settings.data)
        credit = f" {about.title}. {about.credit}." if about else ""
        self.about.show(SOURCES if self.page.uses_own else f"{rows.description}{credit} {SOURCES}")
        remarks = [
            p.remark
            for p in PROTOCOLS.values()
            if settings.replace(**PRESETS[p.title]).without_unused() == settings
        ]
        if settings.protocol == "report":
            remarks.append("This protocol leaks: scaling sees the test rows, and repeats straddle a split.")
        if missing := [name for name in settings.samplers if name not in settings.present]:
            remarks.append(f"Not run: {', '.join(missing)}. A sampler given from Python must be given again.")
        if settings.tuning == "report":
            remarks.append("This tuning favours the tuned SVR: it alone may choose its C.")
        self.remark.show(" ".join(remarks))

    def as_pin(self, result: Comparison) -> Pin:
        page, summary = self.page, result.summary().replace([math.inf, -math.inf], math.nan)
        return Pin(
            key=page.work.next_key(),
            settings=page.settings.without_unused(),
            file=PurePath(page.table_file).name if page.uses_own else "",
            rows=result.experiment.splits.checksum if page.uses_own else "",
            summary=tuple(summary.astype(object).where(summary.notna(), None).to_dict("records")),
        )

    def pin_number(self) -> int | None:
        """Return the place of the run on show among the pins, if it is there."""
        result, pins = self.comparison.value, self.page.work.pins
        if result is None or not any(pin.is_of(self.page.settings) for pin in pins):
            return None
        present = self.as_pin(result)
        return next((number for number, pin in enumerate(pins, 1) if pin.repeats(present)), None)

    def show_pinned(self) -> None:
        number = self.pin_number()
        self.pinned.show(f"Pinned as run {number}" if number else "")

    def pin(self) -> None:
        result = self.comparison.finished()
        if not self.pin_number():
            self.page.work = self.page.work.with_pins(self.as_pin(result))

    def download(self) -> None:
        self.page.export("scores.csv", to_csv, self.comparison.finished().frame)


class SamplersView(Comparing):
    hints: ClassVar = {
        "Weaken the chains until they break": {"chain": 0.05},
        "Outgrow the chip with K = 5": {"K": 5},
        "Swap in a quantum kernel": {"kernel": "angle"},
        "Train an ensemble on 80 rows": {"train_size": 80, "block_size": 20},
    }

    def build(self) -> widgets.Widget:
        self.table, self.plots = Table(), [Plot(height=215) for _ in range(3)]
        self.tuner = Tuner(self)
        top = column(self.tuner.note, row(*self.plots[:2]))
        return self.around(top, self.table, self.tuner.plot, self.plots[2], buttons=[self.tuner.button])

    def update(self, settings: RegressionSettings) -> None:
        super().update(settings)
        self.tuner.update(settings)

    def draw(self, result: Comparison) -> None:
        super().draw(result)
        self.plots[0].show(figures.scores(result))
        self.plots[1].show(figures.energies(result))
        self.plots[2].show(figures.predicted(result, self.target))


class RulesView(Comparing):
    front = ("measure",)
    rules = tuple(RULES)
    leading: ClassVar = ("percentage_used", "num_reads", "measure", "data", "table")
    hints: ClassVar = {
        "Combine every read": {"percentage_used": 1},
        "Combine only the best two": {"percentage_used": 0.001},
    }

    def build(self) -> widgets.Widget:
        self.table, self.plots = Table(), [Plot(height=440)]
        return self.around(*self.plots, self.table)

    def update(self, settings: RegressionSettings) -> None:
        super().update(settings)
        if result := self.comparison.value:
            self.plots[0].show(figures.rules(result, settings.measure))

    def draw(self, result: Comparison) -> None:
        super().draw(result)
        self.plots[0].show(figures.rules(result, self.page.settings.measure))
