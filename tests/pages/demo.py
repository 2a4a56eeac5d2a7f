"""A small page that uses every part of the kit."""

import time
from typing import ClassVar, Literal

import numpy as np

from qviz.figures.style import INK, axis, figure, plain
from qviz.pages.page import Page
from qviz.pages.state import FileControl
from qviz.pages.view import View
from qviz.runtime import track
from qviz.widgets.plot import Plot
from qviz.widgets.settings import Frozen, Settings, knob
from qviz.widgets.text import Table, column, row


class DemoSettings(Settings):
    n: int = knob(10, "Points N", "How many points.", group="Line", low=2, high=10_000, log=True)
    at: float = knob(3.0, "Marker", group="Line", low=0, play=True, marks={"start": 0})
    shape: Literal["sin", "cos"] = knob(
        "sin", "Shape", group="Line", choices={"sin": "Sine", "cos": "Cosine"}
    )
    extras: tuple[Literal["a", "b"], ...] = knob(("a",), "Extras", folded=True)
    pause: float | None = knob(None, "Pause", folded=True, low=0, high=5)
    fail: bool = knob(False, "Fail", folded=True)
    name: str = knob("wave", "Name", choices={"wave": "wave"})

    def ranges(self):
        return {"at": (0, self.n)}

    def follow(self, changes):
        return {"at": self.at * changes["n"] / self.n} if "n" in changes else {}


class DemoWork(Frozen):
    notes: tuple[str, ...] = ()


def wave(n, at, shape, name):
    x = np.linspace(0, n, 200)
    traces = [
        {"x": x, "y": getattr(np, shape)(x), "name": plain(name)},
        {"x": [at], "y": [0], "mode": "markers", "marker": {"color": INK}, "name": "marker"},
    ]
    return figure(traces, "Wave", f"The marker is at {at:g}.", xaxis=axis("x"), yaxis=axis("y"))


def count(n, pause, fail):
    for done in track(range(1, 4), "Counting"):
        time.sleep(pause or 0)
        if fail:
            raise ValueError("It <b>failed</b>.")
        yield n * done


class Waves(View):
    controls = ("n", "at", "shape", "name", "notes", "extras", "pause", "fail")
    hints: ClassVar = {"Make it a cosine": {"shape": "cos"}}

    def build(self):
        self.drawn = []
        self.plot = Plot(on_click=self.guard(lambda point: self.page.update(at=point["x"])))
        self.table = Table()
        return column(row(self.plot, self.table))

    def update(self, s):
        self.run(self.draw_count, count, s.n, s.pause, s.fail, dim=[self.table])
        self.run(self.plot.show, wave, s.n, s.at, s.shape, s.name, inline=True)

    def draw_count(self, total):
        self.drawn.append(total)
        self.table.show(["What", "Value"], [["total", total]], title="Count")


class Demo(Page):
    name = "demo"
    settings_type, work_type = DemoSettings, DemoWork
    views: ClassVar = {
        "waves": ("Waves", "tests.pages.demo:Waves"),
        "again": ("Again", "tests.pages.demo:Waves"),
    }
    presets: ClassVar = {"Many": {"n": 1000}}
    uploads: ClassVar = {"notes": FileControl("Upload notes…", ".txt")}

    def read(self, role, paths, data):
        content = paths[0].read_bytes()
        if not content.startswith(b"notes"):
            raise ValueError(f"{paths[0].name} holds no notes.")
        return content

    def adopt(self, role):
        self.update(name=f"{len(self.data[role])} bytes")
