"""Every public function and command, on a small input and a large one, and the first launch."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dimod
import numpy as np
import pandas as pd
import rasterio
from sklearn.datasets import make_classification, make_friedman1

import qviz
from benchmarks.harness import Row, best_time
from tests.driving import QVIZ, Visitor, chromium, serving


def write_inputs(folder, rows, side):
    """Write a table, a scene of three noisy stripes, and labels for a few of its rows."""
    X, y = make_friedman1(rows, noise=0.5, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(folder / "table.csv", index=False)
    truth = np.broadcast_to(1 + np.arange(side) * 3 // side, (side, side))
    bands = np.random.default_rng(0).normal(500 + 60 * truth, 50, (4, side, side))
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 0, 0, -10, 0), "tiled": True}
    for name, values in (("scene", bands), ("labels", (truth * (np.arange(side) % 50 == 0)[:, None])[None])):
        with rasterio.open(
            folder / f"{name}.tif", "w", "GTiff", side, side, len(values), dtype="uint16", **place
        ) as f:
            f.write(values.astype("uint16"))


def calls(folder, large):
    def size(small, big):
        return big if large else small

    rows, side = size(300, 100_000), size(200, 2000)
    write_inputs(folder, rows, side)
    table, scene, labels = folder / "table.csv", folder / "scene.tif", folder / "labels.tif"
    X, y = make_friedman1(rows, noise=0.5, random_state=1)
    U, classes = make_classification(size(200, 20_000), 8, n_informative=5, n_classes=3, random_state=0)
    points, gammas = qviz.alignment.toy_data(size(100, 100_000)), np.linspace(0, 1000, 8000)
    curves = np.random.default_rng(0).random((size(100, 5000), 1)) + 1 / np.arange(1, 101)
    bqm, chip = (dimod.generators.ran_r(3, n, seed=0) for n in (size(30, 1000), size(30, 180)))
    n, m, k, t = size(20, 300), size(100, 5000), size(40, 300), size(30, 300)
    mixed = pd.DataFrame(X).add_prefix("x").assign(kind=np.resize(["a", "b", "c"], rows))
    mixed.loc[::17, "x3"] = np.nan
    pd.read_csv(table, nrows=t).to_csv(folder / "few.csv", index=False)
    kernel, points_of_gram = qviz.QuantumKernel("zz"), U[: size(200, 2000)]
    kept = qviz.classify(scene, labels).model

    def command(*words):
        return lambda: subprocess.run([*QVIZ, *map(str, words)], check=True, capture_output=True)

    def sweep():
        (folder / "sweep.csv").unlink(missing_ok=True)
        command("sweep", table, "--target=y", "--grid=K=2,3", "--grid=xi=0.1,1", "-o", folder / "sweep.csv")()

    of_table, of_scene = f"{rows:,} rows", f"{side:,}² pixels"
    return {
        "`landscape`, 8,000 γ": (
            f"{len(points[0]):,} points",
            lambda: qviz.alignment.landscape(*points, gammas),
        ),
        "`VectorAnnealingSampler`, 64 reads": (
            f"{len(bqm):,} dense variables",
            lambda: qviz.VectorAnnealingSampler().sample(bqm, num_reads=64),
        ),
        "`QPUEmulator`, 64 reads": (
            f"{len(chip)} dense variables",
            lambda: qviz.QPUEmulator().sample(chip, num_reads=64),
        ),
        "`QSVR.fit`": (f"{n} rows", lambda: qviz.QSVR().fit(X[:n], y[:n])),
        "`QSVREnsemble.fit`": (f"{m:,} rows", lambda: qviz.QSVREnsemble().fit(X[:m], y[:m])),
        "`QSVC.fit`": (f"{k} rows", lambda: qviz.QSVC().fit(U[:k], classes[:k] > 0)),
        "`QSVCEnsemble.fit`": (f"{len(U):,} rows", lambda: qviz.QSVCEnsemble().fit(U, classes > 0)),
        "`QMSVM.fit`": (f"{len(U):,} rows", lambda: qviz.QMSVM().fit(U, classes)),
        "`compare`, defaults": (of_table, lambda: qviz.compare(X, y)),
        "`compare`, with categories and gaps": (of_table, lambda: qviz.compare(mixed, y)),
        "`tune`": (f"{t} rows", lambda: qviz.tune(X[:t], y[:t])),
        "ZZ Gram matrix, 8 qubits": (f"{len(points_of_gram):,} points", lambda: kernel(points_of_gram)),
        "`aligned`, ZZ on 8 qubits": (f"{len(U):,} points", lambda: kernel.aligned(U, classes)),
        "`sweep`, 2 × 2": (of_table, lambda: qviz.sweep(X, y, {"K": [2, 3], "xi": [0.1, 1]})),
        "`replay_search`": (f"{len(curves):,} runs", lambda: qviz.replay_search(curves, minimize=True)),
        "`read_scene` and `read`": (of_scene, lambda: qviz.read_scene(scene).read()),
        "`classify`": (of_scene, lambda: qviz.classify(scene, labels, folder / "map.tif")),
        "`classify` with a kept model": (
            of_scene,
            lambda: qviz.classify(scene, output=folder / "map.tif", model=kept),
        ),
        "`qviz tune`": (f"{t} rows", command("tune", folder / "few.csv", "--target=y")),
        "`qviz compare`": (of_table, command("compare", table, "--target=y")),
        "`qviz sweep`, 2 × 2": (of_table, sweep),
        "`qviz classify`": (
            of_scene,
            command("classify", scene, "--labels", labels, "-o", folder / "map.tif"),
        ),
    }


def launch(browser, **environment):
    """Return the seconds from the command to the first plot, and to the regression page's first result."""
    start = time.perf_counter()
    with serving(env=os.environ | environment) as server:
        visitor = Visitor(browser, server.link)
        visitor.page.goto(server.link)
        visitor.page.wait_for_function("document.querySelector('.js-line')")
        first = time.perf_counter() - start
        visitor.page.get_by_role("button", name="Regression").click()
        visitor.page.locator(".qviz-page-regression td").first.wait_for()
        second = time.perf_counter() - start
        visitor.close()
    return first, second


def run():
    def python(*words):
        return best_time(lambda: subprocess.run(words, check=True, capture_output=True))[0]

    bare = python(sys.executable, "-c", "")
    yield Row("`import qviz`", python(sys.executable, "-c", "import qviz"), "bare Python", bare)
    for word in ("--help", "data"):
        yield Row(f"`qviz {word}`", python(*QVIZ, word), "bare Python", bare)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with chromium() as browser:
            cold, warm = (launch(browser, NUMBA_CACHE_DIR=str(folder / "numba")) for _ in range(2))
        for index, what in enumerate(("the first plot", "the first Q-SVR result")):
            yield Row(f"`qviz` to {what}", warm[index], note=f"{cold[index]:.3g} s with nothing compiled")
        for rows in (300, 100_000):
            write_inputs(folder, rows, 50)
            ours = best_time(lambda: qviz.read_table(folder / "table.csv"), 7)[0]
            peer = best_time(lambda: pd.read_csv(folder / "table.csv"), 7)[0]
            yield Row(f"`read_table`, {rows:,} rows", ours, "pandas, told the format", peer, 1 / 1.5)
        timed = {}
        for large in (False, True):
            for what, (size, call) in calls(folder, large).items():
                timed.setdefault(what, []).append((size, best_time(call, 1 if large else 2)[0]))
        for what, ((small, quick), (big, slow)) in timed.items():
            yield Row(f"{what}, {small}", quick, note=f"{slow:.3g} s for {big}")
        yield Row(
            "`qviz reproduce`",
            best_time(
                lambda: subprocess.run(
                    [*QVIZ, "reproduce", "-o", folder / "a.html"], check=True, capture_output=True
                ),
                1,
            )[0],
            "the limit",
            300,
            1,
        )
