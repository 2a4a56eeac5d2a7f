"""From typing `qviz` to the first plot in a browser with an empty cache, beside the first release."""

import statistics
import time

from benchmarks.harness import Row
from benchmarks.release import release
from tests.driving import Visitor, chromium, serving

LAUNCHES = 3


def launch(browser, options):
    visitor = Visitor(browser, "")
    start = time.perf_counter()
    with serving(**options) as server:
        listening = time.perf_counter() - start
        visitor.page.goto(server.link, wait_until="commit")
        visitor.page.wait_for_function("document.querySelector('.js-plotly-plot .js-line')")
        drawn = time.perf_counter() - start
        visitor.close()
    return listening, drawn


def run():
    with release() as released, chromium() as browser:
        for options in ({}, released):
            with serving(ready=True, **options):
                pass  # so that both have compiled their annealers
        times = [(*launch(browser, {}), *launch(browser, released)) for _ in range(LAUNCHES)]
    link, plot, released_link, released_plot = map(statistics.median, zip(*times, strict=True))
    yield Row("Launch to the printed link", link, "the release", released_link)
    yield Row("Launch to first plot", plot, "the release", released_plot, 1.5, note=f"median of {LAUNCHES}")
