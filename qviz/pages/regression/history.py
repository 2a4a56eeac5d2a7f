"""Pinned runs beside the present one."""

from typing import ClassVar

import ipywidgets as widgets
import pandas as pd

from qviz.annealing import SAMPLERS
from qviz.data.tables import to_csv
from qviz.figures.regression import method_colour
from qviz.pages.regression.compare import Comparing
from qviz.pages.regression.settings import Pin, RegressionSettings
from qviz.studies.comparison import shown, shown_gap
from qviz.studies.protocols import BASELINES
from qviz.widgets.text import Table, toolbar


def history_frame(pins: tuple[Pin, ...]) -> pd.DataFrame:
    """Return a row for each pinned run and method, with all of the run's settings."""
    rows = [
        {"run": number, "rows": pin.rows} | row | {f"setting_{name}": value for name, value in pin.settings}
        for number, pin in enumerate(pins, 1)
        for row in pin.summary
    ]
    return pd.DataFrame(rows)


class HistoryView(Comparing):
    hints: ClassVar = {
        "Once you have pinned: one bit per α": {"K": 1},
        "Once you have pinned: 1,000 reads": {"num_reads": 1000, "samplers": ("anneal", "emulator")},
    }

    def build(self) -> widgets.Widget:
        self.table, self.history, self.pins = Table(), Table(), None
        self.back = widgets.Dropdown()
        self.back.observe(self.guard(self.restore), "value")
        export = self.button("History as CSV", self.export_pins)
        forget = self.button("Unpin the last", self.unpin)
        return self.around(self.table, self.history, toolbar(self.back, export, forget))

    def update(self, settings: RegressionSettings) -> None:
        super().update(settings)
        if self.pins is self.page.work.pins:
            return
        self.pins = pins = self.page.work.pins
        self.back.options = [("Go back to…", 0), *((f"Run {n}", n) for n in range(1, len(pins) + 1))]
        self.back.value = 0
        facts = [dict(pin.settings, rows=pin.rows) for pin in pins]
        varied = [name for name in (*dict(settings), "rows") if len({each[name] for each in facts}) > 1]
        rows, colours = [], []
        for number, (pin, values) in enumerate(zip(pins, facts, strict=True), 1):
            differing = ", ".join(f"{name} = {values[name]}" for name in varied)
            for row in pin.summary:
                if (method := str(row.get("sampler"))) not in BASELINES:
                    name = f"Run {number}: {SAMPLERS[method].label if method in SAMPLERS else method}"
                    scores = shown(row.get("r2")), shown_gap(row, "svr"), shown_gap(row, "random")
                    splits, energy = shown(row.get("splits"), "{:.0f}"), shown(row.get("energy"), "{:.2f}")
                    rows.append([name, differing, splits, *scores, energy])
                    colours.append(method_colour(method))
                    differing = ""
        header = ["Run", "Settings that differ", "Splits", "R²", "vs SVR", "vs Random bits", "Lowest energy"]
        caption = "These are test scores: picking the best of many flatters it. Sweep chooses on other rows."
        caption = caption if pins else "Nothing is pinned yet. Pin this run, turn a knob, and pin again."
        self.history.show(header, rows, title="Pinned runs", caption=caption, colours=colours)

    def restore(self, change: dict) -> None:
        if change["new"]:
            self.back.value = 0
            self.page.settings = self.page.work.pins[change["new"] - 1].settings.replace(view="history")

    def unpin(self) -> None:
        self.page.work = self.page.work.replace(pins=self.page.work.pins[:-1])

    def export_pins(self) -> None:
        if not self.page.work.pins:
            raise ValueError("Nothing is pinned yet.")
        self.export("history.csv", to_csv, history_frame(self.page.work.pins))
