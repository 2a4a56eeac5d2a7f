"""An anneal playing in the browser: its frame rate, and what it costs the kernel."""

import time

from benchmarks.harness import Row
from qviz.regression.small import FILM_SWEEPS
from tests.driving import Visitor, chromium, kernels, serving

PLAY = """async (sketch) => {
  const times = [], play = sketch.querySelector(".qviz-sketch-tools button");
  const observer = new MutationObserver(() => times.push(performance.now()));
  observer.observe(sketch, { characterData: true, subtree: true });
  play.click();
  while (play.textContent === "Pause") await new Promise((resolve) => setTimeout(resolve, 100));
  observer.disconnect();
  return (times.at(-1) - times[0]) / (times.length - 1) / 1000;
}"""


def kernel_seconds(server):
    return sum(sum(kernel.cpu_times()[:2]) for kernel in kernels(server))


def browser_seconds(browser):
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes)


def run():
    with chromium() as browser, serving(ready=True) as server:
        visitor = Visitor(browser, server.link)
        for K in (3, 8):
            sketch = visitor.open("regression", view="toy", K=K).plot("Watch it anneal")
            time.sleep(2)
            start, drawing = kernel_seconds(server), browser_seconds(browser)
            frame = sketch.evaluate(PLAY)
            drawing = (browser_seconds(browser) - drawing) / (FILM_SWEEPS + 1)
            note = (
                f"the browser's processes use {drawing * 1000:.1f} ms of CPU a frame; the kernel uses "
                f"{(kernel_seconds(server) - start) * 1000:.0f} ms in the whole run, for the page's heartbeat"
            )
            # The player is paced at 30 a second, so it can meet that but not pass it.
            yield Row(f"A frame of an anneal of {16 * K} bits", frame, "30 a second", 1 / 30, 0.99, note=note)
        visitor.close()
