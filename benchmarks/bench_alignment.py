"""The alignment landscape and circuits, beside the direct ways of computing them."""

import subprocess
import sys
import time
from contextlib import closing
from statistics import median

import numpy as np
import pennylane as qml

import qviz
from benchmarks.bench_pages import step_time
from benchmarks.harness import Row, best_time
from qviz.alignment import circuit_landscape, landscape
from tests.driving import Visitor, chromium, serving

MILLION = """
import numpy as np, qviz
rng = np.random.default_rng(0)
qviz.alignment.landscape(rng.random(10**6), rng.choice([-1, 1], 10**6), np.linspace(0, 6000, 8000))
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def landscapes(rng):
    def by_gram(gamma):
        kernel = np.cos(gamma * half_differences) ** 2
        return y @ kernel @ y / (len(y) * np.linalg.norm(kernel))

    def by_sums(gammas):
        phases = np.exp(1j * np.outer(gammas, x))
        signed, plain, doubled = (np.abs(s) ** 2 for s in (phases @ y, phases.sum(1), (phases**2).sum(1)))
        return (y.sum() ** 2 + signed) / (2 * len(y) * np.sqrt(3 * len(y) ** 2 / 8 + plain / 2 + doubled / 8))

    x, y, gammas = rng.random(1000), rng.choice([-1.0, 1.0], 1000), np.linspace(0, 6000, 8000)
    half_differences = np.subtract.outer(x, x) / 2
    ours, values = best_time(lambda: landscape(x, y, gammas), 20)
    theirs, expected = best_time(lambda: [by_gram(gamma) for gamma in gammas[::200]])
    note = f"Peer timed on 1 γ in 200; largest difference {np.abs(values[::200] - expected).max():.0e}"
    peer = "a NumPy Gram matrix for each γ"
    yield Row("Landscape of 1,000 points at 8,000 even γ", ours, peer, 200 * theirs, 10_000, note=note)
    summed, expected = best_time(lambda: np.concatenate([by_sums(part) for part in np.split(gammas, 80)]))
    note = f"Largest difference {np.abs(values - expected).max():.0e}"
    yield Row("The same", ours, "the three sums in plain NumPy", summed, None, note=note)
    uneven = rng.uniform(0, 6000, 8000)
    ours, _ = best_time(lambda: landscape(x, y, uneven))
    yield Row("The same at uneven γ", ours, "the three sums in plain NumPy", summed, None)
    peak = int(subprocess.check_output([sys.executable, "-c", MILLION])) / 1024
    yield Row("Peak memory for a million points", peak, "the allowance", 1024, 1, "MiB")


def circuits(rng):
    def feature_map(x, gamma):
        for _ in range(2):
            for wire in range(4):
                qml.RY(gamma * x[..., wire], wire)
            for wire in range(4):
                qml.CNOT([wire, (wire + 1) % 4])

    @qml.qnode(qml.device("default.qubit", wires=4))
    def overlap(a, b):
        feature_map(a, 2.0)
        qml.adjoint(feature_map)(b, 2.0)
        return qml.probs()

    def by_pairs():
        return qml.kernels.target_alignment(
            X[:20],
            y[:20],
            lambda a, b: overlap(a, b)[0],
            assume_normalized_kernel=True,
            rescale_class_labels=False,
        )

    X, y = rng.random((100, 4)), rng.choice([-1, 1], 100)
    theirs, expected = best_time(by_pairs, 2)
    difference = abs(circuit_landscape(feature_map, X[:20], y[:20], [2.0])[0] - expected)
    note = f"Peer timed on 190 of 4,950 pairs; difference {difference:.0e}"
    for what, broadcast in (
        ("An entangling four-qubit map on 100 points", False),
        ("The same with `broadcast=True`", True),
    ):
        ours, _ = best_time(lambda on=broadcast: circuit_landscape(feature_map, X, y, [2.0], broadcast=on), 5)
        yield Row(what, ours, "`qml.kernels.target_alignment`", theirs * 4950 / 190, 100, note=note)


def dragging():
    def latency(starts):
        """Return the median time of one step of the N slider from each of `starts`."""
        slider = visitor.control("n").locator("[type=range]")
        times = []
        for n in starts:
            visitor.enter("n", n)
            times.append(step_time(slider, 1))
        return median(times)

    with chromium() as browser, serving(ready=True) as server:
        visitor = Visitor(browser, server.link).open("alignment")
        small, large = latency([9] * 11), latency(range(8000, 9100, 100))
        visitor.close()
    yield Row("N slider to pixels near N = 10,000", large, "the same at N = 10", small, 0.5)


def detection():
    def latency(**change):
        """Return the seconds until the accuracy is redrawn, and until every plot is complete."""
        result = page.wait().results["tradeoff" if "scale" in change else "detection"]
        start = time.perf_counter()
        page.update(**change)
        while result.value is None and result.error is None:
            time.sleep(0.002)
        first = time.perf_counter() - start
        page.wait()
        whole = time.perf_counter() - start
        page.settings = opening
        return first, whole

    with closing(qviz.alignment_page(view="detection")) as page:
        opening = page.wait().settings
        changes = {"scale": 1.3, "pixels": 650, "steps": 195, "seed": 1, "first_class": opening.second_class}
        first, whole = np.median(
            [latency(**{name: value}) for name, value in changes.items()], axis=0
        ).tolist()
    note = f"Median of five controls, to the first of four folds; all is complete at {whole:.2f} s"
    yield Row("Cloud detection: a control to a new result", first, "the allowance", 0.15, 1, note=note)


def run():
    rng = np.random.default_rng(0)
    yield from landscapes(rng)
    yield from circuits(rng)
    yield from detection()
    yield from dragging()
