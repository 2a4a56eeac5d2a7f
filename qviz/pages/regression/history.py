"""Pinned runs beside the present one."""

import ipywidgets as widgets
import pandas as pd

from qviz.annealing import SAMPLERS
from qviz.data.tables import to_csv
from qviz.figures.regression import method_colour
from qviz.pages.regression.compare import Comparing
from qviz.pages.regression.settings import Pin, RegressionSettings
from qviz.studies.protocols import BASELINES
from qviz.widgets.text import Table, column, toolbar


def history_frame(pins: tuple[Pin, ...]) -> pd.DataFrame:
    """Return a row for each pinned run and method, with all of the run's settings."""
    rows = [
        {"run": number} | row | {f"setting_{name}": value for name, value in pin.settings}
        for number, pin in enumerate(pins, 1)
        for row in pin.summary
    ]
    return pd.DataFrame(rows)


class History(Comparing):
    def build(self) -> widgets.Widget:
        above, below = self.parts()
        self.history, self.pins = Table(), None
        self.back = widgets.Dropdown()
        self.back.observe(self.guard(self.restore), "value")
        export = self.button("History as CSV", self.export_pins)
        forget = self.button("Unpin the last", self.unpin)
        return column(above, self.table, self.history, toolbar(self.back, export, forget), below)

    def update(self, settings: RegressionSettings) -> None:
        super().update(settings)
        if self.pins is self.page.work.pins:
            return
        self.pins = pins = self.page.work.pins
        self.back.options = [("Go back to…", 0), *((f"Run {n}", n) for n in range(1, len(pins) + 1))]
        self.back.value = 0
        varied = [name for name, _ in settings if len({getattr(pin.settings, name) for pin in pins}) > 1]
        rows, colours = [], []
        for number, pin in enumerate(pins, 1):
            differing = ", ".join(f"{name} = {getattr(pin.settings, name)}" for name in varied)
            for row in pin.summary:
                if (method := str(row.get("sampler"))) not in BASELINES:
                    numbers = [row.get(name) for name in ("r2", "minus_svr", "minus_random", "energy")]
                    cells = [f"{value:.3f}" if isinstance(value, float) else "" for value in numbers]
                    label = SAMPLERS[method].label if method in SAMPLERS else method
                    rows.append(
                        [f"Run {number}: {label}", differing, f"{row.get('splits') or 0:.0f}", *cells]
                    )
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
        self.export("history.csv", to_csv, history_frame(self.page.work.pins))
