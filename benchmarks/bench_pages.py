"""The explorer's first page beside plain Voila pages that draw the same landscape."""

import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat

from benchmarks.harness import Row
from tests.driving import Visitor, chromium, running, serving

SETUP = """
import plotly.graph_objects as go
from qviz.alignment.figures.toy import landscape_figure
"""
INTERACT = """
from ipywidgets import FloatSlider, IntSlider, interact
@interact(n=IntSlider(20, 2, 500), gamma=FloatSlider(30, min=0, max=100, step=0.5))
def draw(n, gamma):
    return go.Figure(landscape_figure(n, gamma)).update_layout(height=225)
"""
FIGURE_WIDGET = "go.FigureWidget(landscape_figure(20, 30.0))"

# Moves a slider a step, and returns the milliseconds until a frame shows the first plot with new values.
STEP = """async (slider) => {
  const drawn = () => {
    const graph = document.querySelector(".js-plotly-plot");
    const shapes = [...(graph?.querySelectorAll(".js-line, .scatterlayer .point, .xtick") ?? [])];
    return shapes.map((shape) => shape.outerHTML).join();
  };
  const before = drawn(), start = performance.now();
  if (slider.stepUp) {
    slider.stepUp(3);
    slider.dispatchEvent(new Event("input"));
  } else slider.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
  do await new Promise(requestAnimationFrame); while (!drawn() || drawn() === before);
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""


def step_time(slider, steps=21):
    times = []
    for step in range(steps):
        times.append(slider.evaluate(STEP) / 1000)
        time.sleep(0.15 + step * 0.0013)  # lands the steps all over the browser's frame
    return statistics.median(times)


def first_plot(browser, link, visits=3):
    """Return the median time from a new browser profile's request to a drawn curve, and the last visitor."""
    times, visitor = [], None
    for _ in range(visits):
        if visitor:
            visitor.close()
            time.sleep(1)
        visitor = Visitor(browser, link)
        start = time.perf_counter()
        visitor.page.goto(link, wait_until="commit")
        visitor.page.wait_for_function("document.querySelector('.js-plotly-plot .js-line')")
        times.append(time.perf_counter() - start)
    return statistics.median(times), visitor


@contextmanager
def plain_voila(code):
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
        free.close()
        cell = nbformat.v4.new_code_cell(SETUP + code)
        kernel = {"name": "python3", "display_name": "Python", "language": "python"}
        nbformat.write(
            nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel}), Path(folder, "a.ipynb")
        )
        options = ["--no-browser", "--token", "--Voila.ip=127.0.0.1", f"--port={port}"]
        command = [sys.executable, "-m", "voila", *options, Path(folder, "a.ipynb")]
        with running(command, stderr=subprocess.STDOUT) as server:
            yield server.link


def run():
    with chromium() as browser:
        with serving(ready=True) as server:
            opened, visitor = first_plot(browser, server.link + "&alignment.n=20&alignment.gamma=30")
            ours = [step_time(visitor.control(name).locator("[type=range]")) for name in ("gamma", "n")]
            visitor.close()
        with plain_voila(INTERACT) as link:
            _, visitor = first_plot(browser, link, visits=1)
            theirs = [step_time(visitor.page.locator(".noUi-handle").nth(index)) for index in (1, 0)]
            visitor.close()
        for name, mine, other in zip("γN", ours, theirs, strict=True):
            note = "the page redraws two plots, the peer one"
            yield Row(f"{name} slider to pixels", mine, "`interact`", other, 3.03, note=note)
        with plain_voila(FIGURE_WIDGET) as link:
            other, visitor = first_plot(browser, link)
            visitor.close()
        yield Row("First plot, empty browser cache", opened, "one `FigureWidget`", other, 2)
