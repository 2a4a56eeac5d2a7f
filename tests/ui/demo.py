"""A small page that uses every part of the kit."""

import time
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from qviz.plotting.style import INK, axis, figure, plain, points
from qviz.runtime import track
from qviz.ui.page import Page
from qviz.ui.plot import Plot
from qviz.ui.settings import Frozen, Settings, knob
from qviz.ui.state import FileControl
from qviz.ui.text import Table, column, row
from qviz.ui.view import View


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
    table = partial(points, traces, "series", "x", "y")
    return figure(traces, "Wave", f"The marker is at {at:g}.", table=table, xaxis=axis("x"), yaxis=axis("y"))


def count(n, pause, fail):
    for done in track(range(1, 4), "Counting"):
        time.sleep(pause or 0)
        if fail:
            raise ValueError("It <b>failed</b>.")
        yield n * done


class Waves(View):
    controls = ("n", "at", "shape", "name", "notes", "extras", "pause", "fail")
    hints: ClassVar = {"Make it a cosine": {"shape": "cos"}}
    main = "count"

    def build(self):
        self.drawn = []
        self.plot = Plot(on_click=self.guard(lambda point: self.page.update(at=point["x"])))
        self.table = Table()
        self.keep = self.button("Keep", self.keep_count)
        self.results.add("count", self.draw_count, self.table, self.keep)
        self.results.add("wave", self.plot.show, self.plot)
        return column(row(self.plot, self.table), self.keep)

    def update(self, s):
        self.results["count"].ask(count, s.n, s.pause, s.fail)
        self.results["wave"].ask(wave, s.n, s.at, s.shape, s.name, inline=True)

    def draw_count(self, total):
        self.drawn.append(total)
        self.table.show(["What", "Value"], [["total", total]], title="Count")
        self.page.describe("n", note=f"Counted to {total}.")

    def keep_count(self):
        note = str(self.results["count"].finished())
        self.page.work = DemoWork(notes=sorted({*self.page.work.notes, note}))


class Demo(Page):
    name = "demo"
    settings_type, work_type = DemoSettings, DemoWork
    views: ClassVar = {
        "waves": ("Waves", "tests.ui.demo:Waves"),
        "again": ("Again", "tests.ui.demo:Waves"),
    }
    presets: ClassVar = {"Many": {"n": 1000}}
    uploads: ClassVar = {"notes": FileControl("Upload notes…", ".txt")}

    def read(self, role, paths, data, settings):
        content = paths[0].read_bytes()
        if not content.startswith(b"notes"):
            raise ValueError(f"{paths[0].name} holds no notes.")
        return content

    def adopt(self, role):
        return {"name": f"{len(self.data[role])} bytes"}

    def slots(self, work):
        return {f"qviz-note-1:{note}": "true" for note in work.notes}

    def restored(self, slots):
        kept = self.slots(self.work) | slots
        return DemoWork(
            notes=sorted(key[12:] for key in kept if key.startswith("qviz-note-1:") and kept[key])
        )

    def joined(self, opened, replace):
        return opened if replace else DemoWork(notes=sorted({*self.work.notes, *opened.notes}))
