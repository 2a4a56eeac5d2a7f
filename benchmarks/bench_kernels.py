"""Quantum kernels beside Qiskit, sQUlearn and PennyLane, and the Kernels page's sliders.

Qiskit Machine Learning and sQUlearn live in an environment of their own:

    uv venv ../peers && uv pip install -p ../peers qiskit-machine-learning squlearn qulacs
    QVIZ_PEERS=../peers/bin/python python -m benchmarks kernels
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pennylane as qml

from benchmarks.harness import Row, best_time
from qviz import QuantumKernel
from qviz.kernels.maps import zz_layer
from qviz.kernels.training import gradient, ideal_kernel, target_columns
from tests.driving import Visitor, chromium, serving

PEERS = {"qiskit_gram": "Qiskit's `FidelityStatevectorKernel`", "qulacs_gram": "sQUlearn on Qulacs"}

# Moves a slider, and returns the milliseconds until a frame shows a new boundary.
STEP = """async (slider, steps) => {
  const drawn = () => document.querySelector(".qviz-page-kernel .contourlayer image")?.getAttribute("href");
  const before = drawn(), start = performance.now();
  slider.stepUp(steps);
  slider.dispatchEvent(new Event("input"));
  do await new Promise(requestAnimationFrame); while (!drawn() || drawn() === before);
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""


def gram_matrices(rng):
    sets = {f"{n} points on {q} qubits": rng.random((n, q)) for q in (4, 8, 12) for n in (100, 200)}
    with tempfile.TemporaryDirectory() as folder:
        points, results = Path(folder, "points.npz"), Path(folder, "results.npz")
        np.savez(points, **sets)
        script = Path(__file__).with_name("kernel_peers.py")
        subprocess.run([os.environ["QVIZ_PEERS"], script, points, results], check=True)
        theirs = dict(np.load(results))
    for size, X in sets.items():
        ours, matrix = best_time(lambda X=X: QuantumKernel("zz", layers=2, gamma=1.0)(X), 7)
        seconds, peer = min((float(theirs[f"{size} {peer} seconds"]), peer) for peer in PEERS)
        difference = max(np.abs(matrix - theirs[f"{size} {peer}"]).max() for peer in PEERS)
        note = f"The faster of two peers; largest difference from either {difference:.0e}"
        yield Row(f"ZZ Gram matrix of {size}", ours, PEERS[peer], seconds, 4, note=note)


def training_step(rng):
    @qml.qnode(qml.device("default.qubit", wires=4))
    def overlap(a, b, gamma):
        for _ in range(2):
            zz_layer(a, gamma)
        for _ in range(2):
            qml.adjoint(zz_layer)(b, gamma)
        return qml.probs()

    def alignment(gamma):
        return qml.kernels.target_alignment(
            X[:10], y[:10], lambda a, b: overlap(a, b, gamma)[0], assume_normalized_kernel=True
        )

    X, y = rng.random((100, 4)), np.tile([-1, 1], 50)
    theirs, _ = best_time(lambda: qml.grad(alignment)(qml.numpy.ones(4)), 2)
    ideal = ideal_kernel(target_columns(y, 100, False))
    kernels = {
        "A training step on 100 points and four entangled qubits": QuantumKernel("zz", gamma=np.ones(4)),
        "The same as your own map, called point by point": QuantumKernel(
            zz_layer, layers=2, gamma=np.ones(4)
        ),
    }
    for what, kernel in kernels.items():
        ours, _ = best_time(lambda kernel=kernel: gradient(kernel, X, ideal))
        peer = "`qml.kernels.target_alignment` with its gradient"
        yield Row(what, ours, peer, theirs * 4950 / 45, 100, note="Peer timed on 45 of 4,950 pairs")


def sliders():
    cases = [("reupload", 4, "null"), ("reupload", 8, "null"), ("zz", 8, "null"), ("zz", 8, 1000)]
    with chromium() as browser, serving(ready=True) as server:
        visitor = Visitor(browser, server.link)
        for name, qubits, shots in [*cases, ("reupload", 12, "null"), ("zz", 12, "null")]:
            visitor.open("kernel", feature_map=name, qubits=qubits, shots=shots, gamma=0.3)
            slider, times = visitor.control("gamma").locator("[type=range]"), []
            for _ in range(7):
                times.append(slider.evaluate(STEP, 5) / 1000)
                visitor.settle()
                time.sleep(0.2)
            what = f"Slider to boundary: {name}, {qubits} qubits{'' if shots == 'null' else ', 1,000 shots'}"
            note = "A coarse picture first" if qubits > 8 or shots != "null" else ""
            yield Row(what, statistics.median(times), "the allowance", 0.15, 1, note=note)
        visitor.close()


def run():
    rng = np.random.default_rng(0)
    if "QVIZ_PEERS" in os.environ:
        yield from gram_matrices(rng)
    else:
        yield Row("ZZ Gram matrices", np.nan, note="**Not run**: set QVIZ_PEERS, as bench_kernels.py says")
    yield from training_step(rng)
    yield from sliders()
