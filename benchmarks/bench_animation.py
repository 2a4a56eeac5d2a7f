"""An anneal playing in the browser: its frame rate, and what it costs the kernel."""

import time

from benchmarks.harness import Row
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


def run():
    with chromium() as browser, serving(ready=True) as server:
        visitor = Visitor(browser, server.link)
        for K in (3, 8):
            sketch = visitor.open("regression", view="toy", K=K).plot("Watch it anneal")
            time.sleep(2)
            start = kernel_seconds(server)
            frame = sketch.evaluate(PLAY)
            note = f"the kernel used {(kernel_seconds(server) - start) * 1000:.0f} ms in the 3 s run"
            # The player is paced at 30 a second, so it can meet that but not pass it.
            yield Row(f"A frame of an anneal of {16 * K} bits", frame, "30 a second", 1 / 30, 0.99, note=note)
        visitor.close()
