"""Painting on North Carolina in a real browser: from lifting the brush to the new map, and memory."""

import numpy as np

from benchmarks.bench_classification import peer_svc
from benchmarks.harness import Row, best_time
from qviz.mapping.page.source import Source
from qviz.mapping.smoothing import RADIUS
from tests.driving import Visitor, chromium, kernels, serving
from tests.mapping.painter import Painter

AIM, ANGLE_AIM = 0.15, 0.3
# Records when each picture from the kernel is on screen, counted from the end of the last stroke.
STOPWATCH = """{
    let lifted;
    addEventListener("pointerup", () => ((lifted = performance.now()), (window.maps = [])), true);
    const decode = createImageBitmap;
    window.createImageBitmap = async (png) => {
        const bitmap = await decode(png);
        requestAnimationFrame(() => setTimeout(() => window.maps?.push((performance.now() - lifted) / 1000)));
        return bitmap;
    };
}"""


def run():
    source, random = Source.built_in("north-carolina"), np.random.default_rng(0)
    values, valid = source.scene.read()
    classes = list(source.opening.names)

    with serving() as server, chromium() as browser:
        visitor = Visitor(browser, server.link)
        visitor.page.add_init_script(STOPWATCH)
        painter = Painter(
            visitor.open("map", scene="north-carolina", smooth=RADIUS, kernel="angle"), valid.shape
        )

        def paint():
            index = random.integers(len(classes))
            row, column = random.choice(
                np.argwhere(valid & (source.reference.labels.read() == classes[index]))
            )
            painter.press(str(index + 1))
            painter.stroke((float(column), float(row)), (column + 8.0, row + 3.0))
            visitor.page.wait_for_function("window.maps?.length")

        def private_mib():
            visitor.settle()
            # The unique set size counts libraries' pages or not, as other processes come and go.
            memory = max(kernels(server), key=lambda kernel: kernel.create_time()).memory_info()
            return (memory.rss - memory.shared) / 2**20

        def stroke_times():
            """Return the median seconds to the first map and to the refined one."""
            times = []
            for _ in range(12):
                paint()
                times.append(visitor.settle().page.evaluate("window.maps"))
            return [float(np.median([maps[which] for maps in times])) for which in (0, -1)]

        angle = stroke_times()
        visitor.open("map", scene="north-carolina", smooth=RADIUS)
        first, refined = stroke_times()
        memory = [private_mib()]
        for _ in range(2):
            for _ in range(100):
                paint()
            memory.append(private_mib())
        assert not visitor.problems and not visitor.error()
        visitor.close()

    note = f"Median of 12. The refined map follows at {refined:.2f} s."
    yield Row("Stroke to new smoothed map, North Carolina", first, "the aim", AIM, 1, note=note)
    note = f"The refined map follows at {angle[1]:.2f} s."
    yield Row("The same with the angle kernel", angle[0], "the aim", ANGLE_AIM, 1, note=note)

    labels = source.opening.cover(valid.shape).raster() * valid
    svc, _ = best_time(
        lambda: peer_svc().fit(values[labels > 0], labels[labels > 0]).predict(values[valid]), 1
    )
    yield Row(
        "Stroke to refined map, North Carolina", refined, "SVC fit and predict, with no page", svc, None
    )

    note = f"{memory[0]:.0f} MiB before the first. The training set and a bounded cache grow at first."
    yield Row("Kernel memory after 200 strokes", memory[2], "after 100", memory[1], 0.95, "MiB", note)
