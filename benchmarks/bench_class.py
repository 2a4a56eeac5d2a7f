"""Thirty visitors on one server, beside the first release, and one visitor's memory over a long sitting.

Takes about twenty minutes. `QVIZ_VISITORS=4` tries a smaller class.
"""

import os
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import psutil

from benchmarks.harness import Row
from benchmarks.release import release
from tests.driving import Visitor, chromium, kernels, serving
from tests.remote import Remote

VISITORS = int(os.environ.get("QVIZ_VISITORS", 30))
BROWSERS = min(2, VISITORS // 4)
ARRIVAL_SECONDS = 2 * VISITORS
THINKING_SECONDS = (3, 12)
AIMS = [("Map", 50, 0.6), ("Regression", 95, 0.3), ("Open a page", 95, 2), ("Open the explorer", 95, 2)]
"""What is timed, a percentile, and the most seconds that it may take."""
MOVES = {
    "Alignment": [("n", 40), ("gamma", 12.5), ("n", 3000), ("gamma", 999.0)],
    "Regression": [("K", 2), ("B", 0.8), ("xi", 0.3)],
    "Map": [("stroke", 1), ("stroke", 2), ("stroke", 3)],
    "Search": [("fraction", 0.3), ("finish", 7)],
}


class Student(Remote):
    """Keeps what a browser would show: each panel's values, each plot's last message, and the strokes."""

    def __init__(self, link):
        super().__init__(link, timeout=600)
        self.last, self.greeted, self.values = {}, set(), {}
        self.on_custom = self.note
        self.page = self.find("qviz-page-alignment")[0]
        self.greet()

    def note(self, widget, message):
        self.last[widget, message["type"]] = message
        self.values[widget] = message.get("values", self.values.get(widget))

    def find(self, name, root=None):
        """Return the widgets with a class or type, under `root` if given."""
        keys = self.under(root) if root else self.widgets
        names = {
            key: [*(w := self.widgets[key]).get("_dom_classes", ()), w.get("_anywidget_id", "")]
            for key in keys
        }
        return [key for key in names if any(entry.rpartition(".")[2].endswith(name) for entry in names[key])]

    def under(self, root):
        """Return a widget and those in it that are on show."""
        children = (child.removeprefix("IPY_MODEL_") for child in self.widgets[root].get("children", ()))
        shown = (key for key in children if "qviz-hidden" not in self.widgets[key].get("_dom_classes", ()))
        return [root, *(key for child in shown for key in self.under(child))]

    def greet(self):
        self.panel = self.find("Panel", self.page)[0]
        for widget in {
            self.panel,
            *self.find("Plot", self.page),
            *self.find("Canvas", self.page),
        } - self.greeted:
            self.greeted.add(widget)
            self.tell(widget, type="hello")
        self.ask(self.panel, "pong", type="ping")

    def ask(self, widget, answer, **message):
        self.last.pop((widget, answer), None)
        self.tell(widget, **message)
        self.until(lambda: (widget, answer) in self.last)
        return self.last[widget, answer]

    def open(self, title):
        (tabs,) = (
            key for key, state in self.widgets.items() if "Regression" in state.get("_options_labels", ())
        )
        self.set(tabs, index=self.widgets[tabs]["_options_labels"].index(title))
        self.ask(self.panel, "pong", type="ping")
        self.page = self.find(f"qviz-page-{title.lower()}")[0]
        self.greet()

    def move(self, name, value):
        """Move a control or paint, check that the kernel took it, and wait for the first result."""
        if name == "stroke":
            (canvas,) = self.find("Canvas", self.page)
            opened = self.last[canvas, "painting"]
            painting, x = opened["painting"], 10 + value % 120
            stroke = {"label": painting["classes"][0]["id"], "radius": 2, "points": [x, 20, x + 5, 30]}
            edit = {"key": opened["key"], "base": opened["revision"], "revision": f"r{value}"}
            edit |= {"keep": len(painting["strokes"]), "add": [stroke], "classes": painting["classes"]}
            assert self.ask(canvas, "confirmed", type="edit", **edit)["revision"] == edit["revision"]
            self.last.pop((canvas, "picture"), None)
            opened["revision"] = edit["revision"]
            painting["strokes"].append(stroke)
            self.until(lambda: (canvas, "picture") in self.last)
        else:
            assert self.ask(self.panel, "answer", type="set", request=1, changes={name: value})["done"]
            assert self.values[self.panel][name] == value, "an update was lost"
            self.wait_for_none("qviz-stale")

    def wait_for_none(self, name):
        def is_left():
            # An empty text shows nothing, dimmed or not.
            return any(self.widgets[key].get("value") != "" for key in self.find(name, self.page))

        self.until(lambda: not is_left() or self.error())
        assert not self.error(), self.error()

    def error(self):
        return "".join(self.widgets[key]["value"] for key in self.find("qviz-error", self.page))

    def think(self, seconds):
        """Pause, still answering the server as a browser would."""
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(min(1, seconds))
            self.ask(self.panel, "pong", type="ping")


def private_mib(server):
    return [kernel.memory_full_info().uss / 2**20 for kernel in kernels(server)]


def own_value(name, value, chance):
    """Return a value near `value` that no other visitor is likely to choose, if the control has one."""
    if name == "stroke":
        return chance.randrange(10**6)
    return round(value * chance.uniform(0.7, 1.3), 3) if name in ("B", "xi") else value


def remote_visit(link, seed, times, alike=True, arrival=ARRIVAL_SECONDS, thinking=THINKING_SECONDS):
    chance = random.Random(seed)
    time.sleep(chance.uniform(0, arrival))
    start = time.perf_counter()
    student = Student(link)
    times["Open the explorer"].append(time.perf_counter() - start)
    for title, moves in MOVES.items():
        start = time.perf_counter()
        student.open(title)
        student.wait_for_none("qviz-stale")
        if title != "Alignment":
            times["Open a page"].append(time.perf_counter() - start)
        for name, value in moves:
            student.think(chance.uniform(*thinking))
            start = time.perf_counter()
            student.move(name, value if alike else own_value(name, value, chance))
            times[title].append(time.perf_counter() - start)
        student.wait_for_none("qviz-busy")
    return student


def browser_visit(link):
    with chromium() as browser:
        visitor = Visitor(browser, link, timeout=600_000).open("alignment")
        for title, moves in MOVES.items():
            visitor.click(title).page.locator(f".qviz-page-{title.lower()}:visible").wait_for()
            visitor.settle()
            for name, value in moves:
                time.sleep(np.mean(THINKING_SECONDS))
                if name == "stroke":
                    visitor.page.locator("canvas:visible").first.click(position={"x": 60 * value, "y": 90})
                    visitor.settle()
                else:
                    assert visitor.enter(name, value).value(name) == value, (name, visitor.value(name))
                assert visitor.error() == "", visitor.error()
        assert visitor.problems == [], visitor.problems
        visitor.close()


def whole_class(server, alike=True):
    """Return the remote visitors' times by kind, and each kernel's private memory at the end."""
    times, seeds = defaultdict(list), range(VISITORS - BROWSERS)
    with ThreadPoolExecutor(VISITORS) as pool:
        visits = [pool.submit(browser_visit, server.link) for _ in range(BROWSERS)]
        visits += [pool.submit(remote_visit, server.link, seed, times, alike) for seed in seeds]
        while wait(visits, timeout=20).not_done:
            # The server drops a visitor who has finished and no longer answers.
            for visit in visits[BROWSERS:]:
                if visit.done():
                    visit.result().think(0.001)
        students = [visit.result() for visit in visits][BROWSERS:]
        memory = private_mib(server)
        list(pool.map(Student.close, students))
    psutil.wait_procs(kernels(server), 30)
    assert kernels(server) == []
    return times, memory


def beside_the_release(alone, times, released):
    for name, taken in times.items():
        what = name if name.startswith("Open") else f"{name}: control to first result"
        for percentile, called in ((50, "median"), (95, "95th percentile")):
            ours, theirs = np.percentile(taken, percentile), np.percentile(released[name], percentile)
            note = f"one visitor: {np.percentile(alone[name], percentile):.2g} s"
            yield Row(f"{what}, {VISITORS} visitors, {called}", ours, "the release", theirs, note=note)
    for name, percentile, most in AIMS:
        ours = float(np.percentile(times[name], percentile))
        yield Row(f"{name}, percentile {percentile}", ours, "the aim", most, 1)


def long_sitting(server):
    student = Student(server.link)
    yield Row("Private memory, first page", private_mib(server)[0], "the limit", 200, 1, "MiB")
    sittings = {
        "1,000 alignment moves": ("Alignment", [("n", 2 + 9 * step) for step in range(1100)]),
        "1,000 regression moves": ("Regression", [("xi", 0.1 + step / 1000) for step in range(1100)]),
        "200 strokes": ("Map", [("stroke", step) for step in range(220)]),
    }
    for what, (title, moves) in sittings.items():
        student.open(title)
        student.wait_for_none("qviz-busy")
        memory = []
        for part in (moves[: len(moves) // 11], moves[len(moves) // 11 :]):
            for move in part:
                student.move(*move)
            student.wait_for_none("qviz-busy")
            student.think(1)
            memory += private_mib(server)
        yield Row(f"Private memory after {what}", memory[1], "before", memory[0], 0.9, "MiB")
    student.close()


def run():
    with serving(ready=True) as server:
        alone = defaultdict(list)
        remote_visit(server.link, 0, alone, arrival=0, thinking=(2, 2)).close()
        times, memory = whole_class(server)
        varied, _ = whole_class(server, alike=False)
        with release() as options, serving(ready=True, **options) as old:
            released, _ = whole_class(old)
        yield from beside_the_release(alone, times, released)
        for name in ("Regression", "Map"):
            median, slow = np.percentile(varied[name], [50, 95])
            what = f"{name}, each visitor with values of their own, median"
            yield Row(what, float(median), note=f"95th percentile: {slow:.2g} s")
        note = "no error, no lost update, and no kernel left afterwards"
        yield Row("Largest private memory, all pages", max(memory), "the limit", 350, 1, "MiB", note)
        yield from long_sitting(server)
