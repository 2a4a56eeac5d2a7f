"""Pinned runs beside the present one."""

from typing import Any, ClassVar

import ipywidgets as widgets
import pandas as pd

from qviz.annealing import SAMPLERS
from qviz.data.tables import to_csv
from qviz.regression.figures.comparison import method_colour
from qviz.regression.page import source
from qviz.regression.page.compare import Comparing
from qviz.regression.page.pins import Pin
from qviz.regression.page.settings import RegressionSettings
from qviz.regression.protocols import BASELINES
from qviz.regression.scores import shown, shown_gap, shown_r2
from qviz.ui.text import Table, toolbar


def history_frame(pins: tuple[Pin, ...]) -> pd.DataFrame:
    """Return a row for each pinned run and method, with all of the run's settings."""
    rows = [
        {"run": number, "table": pin.table, "rows": pin.rows}
        | row
        | {f"setting_{name}": value for name, value in pin.settings}
        for number, pin in enumerate(pins, 1)
        for row in pin.summary
    ]
    return pd.DataFrame(rows)


def _deciding(pin: Pin) -> dict[str, Any]:
    unused = pin.settings.unused()
    return {name: value for name, value in pin.settings if name not in unused}


class HistoryView(Comparing):
    hints: ClassVar = {
        "Pin this run, then try one bit per α": {"K": 1},
        "Pin this run, then try 1,000 reads": {"num_reads": 1000, "samplers": ("anneal", "emulator")},
    }

    def build(self) -> widgets.Widget:
        self.table, self.history = Table(), Table()
        self.pins: tuple[Pin, ...] | None = None
        self.back = widgets.Dropdown()
        self.back.observe(self.guard(self.restore), "value")
        export = self.button("History as CSV", self.export_pins)
        forget = self.button("Unpin the last", self.unpin)
        return self.around(self.table, self.history, toolbar(self.back, export, forget))

    def update(self, settings: RegressionSettings) -> None:
        if self.pins is not self.page.work.pins:
            self.show_pins(self.page.work.pins)
        super().update(settings)

    def show_pins(self, pins: tuple[Pin, ...]) -> None:
        self.pins = pins
        runs = [(f"Run {number}: {pin.table}", number) for number, pin in enumerate(pins, 1)]
        self.back.options = [("Go back to…", 0), *runs]
        self.back.value = 0
        deciding = list(map(_deciding, pins))
        varied = [
            name
            for name in RegressionSettings.model_fields
            if name != "data" and len({each[name] for each in deciding if name in each}) > 1
        ]
        rows, colours = [], []
        for number, (pin, values) in enumerate(zip(pins, deciding, strict=True), 1):
            differing = [f"{name} = {values[name]}" for name in varied if name in values]
            rows.append([f"Run {number}", " · ".join([pin.table, *differing])])
            colours.append("transparent")
            for row in pin.summary:
                if (method := str(row.get("sampler"))) not in BASELINES:
                    name = SAMPLERS[method].label if method in SAMPLERS else method
                    scores = shown_r2(row.get("r2")), shown_gap(row, "svr"), shown_gap(row, "random")
                    splits, energy = shown(row.get("splits"), "{:.0f}"), shown(row.get("energy"), "{:.2f}")
                    rows.append([name, splits, *scores, energy])
                    colours.append(method_colour(method))
        header = ["Run", "Splits", "R²", "vs SVR", "vs Random bits", "Lowest energy"]
        caption = "These are test scores: picking the best of many flatters it. Sweep chooses on other rows."
        caption = caption if pins else "Nothing is pinned yet. Pin this run, turn a knob, and pin again."
        self.history.show(header, rows, title="Pinned runs", caption=caption, colours=colours)

    def restore(self, change: dict) -> None:
        if change["new"]:
            self.back.value = 0
            self.go_back(change["new"])

    def go_back(self, number: int) -> None:
        page, pin = self.page, self.page.work.pins[number - 1]
        if pin.settings.data == "own" and not self.holds_the_rows_of(pin):
            raise ValueError(
                f"Run {number} was made on {pin.table}, and the page does not hold those rows. "
                "Upload that table in the side panel, then go back."
            )
        page.offered = None
        page.update(**_deciding(pin))

    def holds_the_rows_of(self, pin: Pin) -> bool:
        page, table = self.page, self.page.data.get("table")
        try:
            if "table" in page.files and pin.settings.reading() != page.settings.reading():
                table = page.read("table", page.files["table"], page.data, pin.settings)
            return hasattr(table, "columns") and source.splits(table, pin.settings).checksum == pin.rows
        except ValueError:
            return False

    def unpin(self) -> None:
        self.page.work = self.page.work.replace(pins=self.page.work.pins[:-1])

    def export_pins(self) -> None:
        if not self.page.work.pins:
            raise ValueError("Nothing is pinned yet.")
        self.page.export("history.csv", to_csv, history_frame(self.page.work.pins))
