"""Samplers side by side, and combination rules side by side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any, ClassVar

import ipywidgets as widgets

from qviz.data.catalogue import DATASETS
from qviz.data.tables import to_csv
from qviz.regression.comparison import Comparison, comparisons
from qviz.regression.experiment import CONTROL, TUNING_CANDIDATES, Experiment
from qviz.regression.figures import comparison as figures
from qviz.regression.page.lab import LabView
from qviz.regression.page.pins import Pin
from qviz.regression.page.script import CopyButton, script
from qviz.regression.page.settings import PRESETS, RegressionSettings
from qviz.regression.page.source import Source
from qviz.regression.protocols import PROTOCOLS
from qviz.svm.rules import RULES
from qviz.ui.hardware import HardwarePanel
from qviz.ui.plot import Plot
from qviz.ui.text import Table, Text, column, row, toolbar


def compared(source: Source, table: Any, settings: RegressionSettings, rules: tuple) -> Iterator[Comparison]:
    """Yield from the moment at which the first split has its samplers, control and SVR to compare."""
    for result in comparisons(replace(source.experiment(table, settings), rules=rules)):
        if "svr" in result.first | result.failures:
            yield result


class Comparing(LabView):
    """A view with a comparison, its table, and the buttons that keep it."""

    main = "comparison"
    rules: tuple[str, ...] = ()
    table: Table
    plots: Sequence[Plot] = ()

    def around(self, *middle: widgets.Widget) -> widgets.Widget:
        """Return the view's own widgets between those that all comparisons share."""
        self.line, self.remark, self.about = Text(kind="lead"), Text(kind="warning"), Text()
        self.pinned, self.copy, self.hardware = Text(), CopyButton(), HardwarePanel(self)
        self.introduced: Experiment | None = None
        pin = self.button("Pin this run", self.pin, "Keep these numbers under History.")
        scores = self.button("Scores as CSV", self.download, "A row for each split and method.")
        bar = self.line, self.pinned, pin, scores, self.copy
        self.comparison = self.results.add(
            "comparison", self.draw, *bar, self.remark, self.table, *self.plots, self.about
        )
        return column(toolbar(*bar), self.hardware, self.remark, *middle, self.about)

    def update(self, settings: RegressionSettings) -> None:
        self.annotate(settings.samplers)
        request = self.page.source, self.chosen_table(), settings.without_unused(), self.rules
        blocks = math.ceil(settings.train_size / (settings.block_size or settings.train_size))
        self.hardware.offer(
            settings.present,
            partial(compared, *request),
            jobs=settings.splits * blocks * (TUNING_CANDIDATES if settings.tune else 1),
            num_reads=settings.num_reads,
            anneal_time=settings.anneal_time,
        )
        self.copy.code = script(self.page, settings, settings.options() | {"rules": self.rules or None})
        self.comparison.ask(compared, *request)
        self.show_pinned()

    def draw(self, result: Comparison) -> None:
        if result.experiment is not self.introduced:
            self.introduced = result.experiment
            self.introduce(result, self.page.settings.without_unused())
        self.show_pinned()
        text, methods = result.readable(), result.experiment.methods
        rows = [
            [cells[0], result.failures[method]] if method in result.failures else cells
            for method, cells in zip(methods, text.to_numpy().tolist(), strict=True)
        ]
        reads = [getattr(fit.model, "reads_", None) for fit in result.first.values()]
        pruned = {each.info["pruned"] for each in reads if each is not None and each.info.get("pruned")}
        caption = "Means over splits; ± is a 95% interval on the paired difference. Time is for one split."
        colours = list(map(figures.method_colour, methods))
        self.table.show(list(text), rows, caption=" ".join([caption, *pruned]), colours=colours)

    def introduce(self, result: Comparison, settings: RegressionSettings) -> None:
        """Show what stays the same while a comparison fills in."""
        self.show_facts(self.line, result.first[CONTROL].model)
        rows = self.page.source.rows(self.chosen_table(), settings.columns())
        self.target = str(rows.y.name)
        # The user's own table has its account under the preview.
        source = DATASETS.get("nomad" if settings.data == "chlorophyll" else settings.data)
        credit = f" {source.title}. {source.credit}" if source else ""
        self.about.show("" if self.page.uses_own else rows.description + credit)
        remarks = [
            p.remark
            for p in PROTOCOLS.values()
            if settings.replace(**PRESETS[p.title]).without_unused() == settings
        ]
        if settings.protocol == "report":
            remarks.append("This protocol leaks: scaling sees the test rows, and repeats straddle a split.")
        if missing := [name for name in settings.samplers if name not in settings.present]:
            remarks.append(f"Not run: {', '.join(missing)}. A sampler given from Python must be given again.")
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
        result, settings, pins = (
            self.comparison.value,
            self.page.settings.without_unused(),
            self.page.work.pins,
        )
        if result is None or all(pin.settings != settings for pin in pins):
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
        "Train an ensemble on 80 rows": {"train_size": 80, "block_size": 20},
    }

    def build(self) -> widgets.Widget:
        self.table, self.plots = Table(), [Plot(height=215) for _ in range(3)]
        return self.around(row(*self.plots[:2]), self.table, self.plots[2])

    def draw(self, result: Comparison) -> None:
        super().draw(result)
        self.plots[0].show(figures.scores(result))
        self.plots[1].show(figures.predicted(result, self.target))
        self.plots[2].show(figures.energies(result))


class RulesView(Comparing):
    front, rules = ("measure",), tuple(RULES)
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
