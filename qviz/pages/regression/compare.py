"""Samplers side by side, and combination rules side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar
from zlib import crc32

import ipywidgets as widgets
import numpy as np

from qviz.data.catalogue import DATASETS
from qviz.data.tables import to_csv
from qviz.figures import regression as figures
from qviz.pages.hardware import HardwarePanel
from qviz.pages.regression import RegressionPage
from qviz.pages.regression.lab import Facts, LabView, facts
from qviz.pages.regression.script import CopyButton, script
from qviz.pages.regression.settings import PRESETS, Pin, RegressionSettings
from qviz.studies.comparison import Comparison, comparisons
from qviz.studies.experiment import CONTROL, TUNING_CANDIDATES, Experiment
from qviz.studies.protocols import PROTOCOLS
from qviz.svm.rules import RULES
from qviz.widgets.plot import Plot
from qviz.widgets.text import Table, Text, column, row, toolbar


def compared(
    page: RegressionPage, table: Any, settings: RegressionSettings, rules: tuple
) -> Iterator[Comparison]:
    """Yield from the moment at which the first split has its samplers, control and SVR to compare."""
    for result in comparisons(replace(page.experiment(settings), rules=rules)):
        if "svr" in result.first | result.failures:
            yield result


class Comparing(LabView):
    """A view with a comparison, its table, and the buttons that keep it."""

    rules: tuple[str, ...] = ()
    table: Table
    plots: Sequence[Plot] = ()

    def around(self, *middle: widgets.Widget) -> widgets.Widget:
        """Return the view's own widgets between those that all comparisons share."""
        self.facts: Facts | None = None
        self.shown: RegressionSettings | None = None
        self.line, self.remark, self.about = Text(kind="lead"), Text(kind="warning"), Text()
        self.copy, self.hardware = CopyButton(), HardwarePanel(self)
        self.introduced: Experiment | None = None
        self.own: Any = None
        pin = self.button("Pin this run", self.pin, "Keep these numbers under History.")
        scores = self.button("Scores as CSV", self.download, "A row for each split and method.")
        return column(
            toolbar(self.line, pin, scores, self.copy), self.hardware, self.remark, *middle, self.about
        )

    def update(self, settings: RegressionSettings) -> None:
        self.annotate(settings.samplers, self.facts)
        if self.own is not (own := self.page.data.get("table")):
            self.own, self.shown = own, None
        request = self.page, own, settings.essence(), self.rules
        blocks = -(-settings.train_size // (settings.block_size or settings.train_size))
        self.hardware.offer(
            settings.present,
            partial(compared, *request),
            jobs=settings.splits * blocks * (TUNING_CANDIDATES if settings.tune else 1),
            num_reads=settings.num_reads,
            anneal_time=settings.anneal_time,
        )
        self.run(self.draw, compared, *request, dim=[self.table, *self.plots])

    def draw(self, result: Comparison) -> None:
        if result.experiment is not self.introduced:
            self.shown, self.introduced = self.page.settings.essence(), result.experiment
            self.introduce(result, self.shown)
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
        self.facts = facts(result.first[CONTROL].model, settings)
        self.line.show(self.facts.line)
        self.annotate(settings.samplers, self.facts)
        self.rows = self.page.source.rows(self.page.data.get("table"), settings)
        source = DATASETS.get("nomad" if settings.data == "chlorophyll" else settings.data)
        self.about.show(self.rows.description + (f" {source.title}. {source.credit}" if source else ""))
        self.page.describe("data", note="" if source else self.rows.description)
        remarks = [
            p.remark for p in PROTOCOLS.values() if settings.replace(**PRESETS[p.title]).essence() == settings
        ]
        if settings.protocol == "report":
            remarks.append("This protocol leaks: scaling sees the test rows, and repeats straddle a split.")
        if missing := [name for name in settings.samplers if name not in settings.present]:
            remarks.append(f"Not run: {', '.join(missing)}. A sampler given from Python must be given again.")
        self.remark.show(" ".join([*remarks, self.rows.warning]).strip())
        self.copy.code = script(self.page, settings, settings.options() | {"rules": self.rules or None})

    def finished(self) -> Comparison:
        if self.shown != self.page.settings.essence():
            raise ValueError("There is no result for these settings yet.")
        return self.results[self.draw]

    def pin(self) -> None:
        result, settings = self.finished(), self.page.settings.essence()
        summary, splits = result.summary(), result.experiment.splits
        records = tuple(summary.astype(object).where(summary.notna(), None).to_dict("records"))
        # Single precision, because a table can come back from saved work a last digit off.
        rows = f"{crc32(np.c_[splits.X, splits.y].astype('f4').tobytes()):08x}" * (settings.data == "own")
        pins = (*self.page.work.pins, Pin(settings=settings, rows=rows, summary=records))
        self.page.work = self.page.work.replace(pins=pins)
        self.line.show(f"{self.line.text.partition(' · Pinned')[0]} · Pinned as run {len(pins)}")

    def download(self) -> None:
        self.export("scores.csv", to_csv, self.finished().frame)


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
        self.plots[1].show(figures.predicted(result, str(self.rows.y.name)))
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
        if self.shown == settings.essence():
            self.plots[0].show(figures.rules(self.finished(), settings.measure))

    def draw(self, result: Comparison) -> None:
        super().draw(result)
        self.plots[0].show(figures.rules(result, self.page.settings.measure))
