"""QMSVM beside one-versus-one SVC: speed, memory, and accuracy on data set aside from tuning."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import Row, best_time
from qviz import QMSVM
from qviz.data.builtin_scenes import SCENES, load_scene
from qviz.mapping.fitting import fit_stages, method_name, methods
from qviz.mapping.pixels import Pixels
from qviz.mapping.study import MapStudy
from qviz.runtime import last

MEGAPIXEL = 1_000_000
PEER_PIXELS = 5_000
SOUTH, EAST, WHOLE = np.s_[221:], np.s_[:, 192:], np.s_[:]
SET_ASIDE = (
    ("indian-pines", (5, 10, 12), WHOLE),
    ("indian-pines", (3, 10, 11), WHOLE),
    ("indian-pines", (1, 10, 12), WHOLE),
    ("indian-pines", (1, 5, 10, 11, 12, 15), WHOLE),
    ("indian-pines", (2, 4, 7, 10, 12, 13), WHOLE),
    ("north-carolina", (1, 5, 6), SOUTH),
    ("north-carolina", (2, 3, 4), SOUTH),
    ("north-carolina", (1, 2, 3, 4, 5, 6), SOUTH),
    ("38-cloud", (1, 2), EAST),
)
"""Scenes, classes and regions that had no part in choosing the defaults."""


def peer_svc():
    return make_pipeline(StandardScaler(), SVC(C=10, gamma="auto"))


def draw(name, classes, region=WHOLE, size=2_000, seed=0):
    """Return random training pixels in their natural proportions, and up to 5,000 others."""
    data = load_scene(name)
    labels = np.zeros_like(data.reference)
    labels[region] = data.reference[region]
    pixels = Pixels.from_grid(labels * np.isin(labels, classes)).read(data.scene, MEGAPIXEL)
    order = np.random.default_rng(seed).permutation(len(pixels))
    size = min(size, len(pixels) * 4 // 5)
    return pixels[order[:size]], pixels[order[size : size + 5_000]]


def accuracies(name, classes, region, seed=0):
    """Return each method's accuracy in per cent, and its seconds to fit."""
    training, test = draw(name, classes, region, seed=seed)
    fits = {
        key: last(fit_stages(training, model))
        for key, model in methods(QMSVM(random_state=seed), training).items()
        if key not in ("forest", "random published")
    }
    return {key: (100 * fit.model.score(test.values, test.labels), fit) for key, fit in fits.items()}


def accuracy():
    for name, classes, region in SET_ASIDE:
        scores = accuracies(name, classes, region)
        ours, theirs = scores["stacked"][0], scores["classical"][0]
        allowed = 1.5 if len(classes) <= 3 else 3
        others = "; ".join(
            f"{method_name(scores[key][1].model)}: {100 - scores[key][0]:.1f}%"
            for key in ("published", "random")
        )
        # The least ratio of error rates that is still within the allowed points.
        target = round((100 - theirs) / (100 - theirs + allowed), 3)
        what = f"Test error, {name}, classes {', '.join(map(str, classes))}"
        yield Row(
            what,
            100 - ours,
            "One-versus-one SVC",
            100 - theirs,
            target,
            "%",
            f"Within {allowed} points. {others}",
        )


def scoring(name, seed=0):
    """Compare the score from folds of full labels with the accuracy of the map that they train."""
    data = load_scene(name)
    study = MapStudy.of(data.scene, data.reference, QMSVM(random_state=seed), seed=seed)
    fit, every = last(study.fit()), study.labelled.read(data.scene, MEGAPIXEL)
    true, scored = fit.model.score(every.values, every.labels), next(study.compare(fit)).score.overall
    what, note = f"Error of the score from full labels, {name}", f"{scored:.1%} for a map {true:.1%} right"
    yield Row(what, 100 * abs(scored - true), "The limit", 5, 1, "points", note)


def peer_seconds(model, X):
    return best_time(lambda: model.predict(X[:PEER_PIXELS]), 2)[0] * len(X) / PEER_PIXELS


def prediction(bands, target):
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(6, bands)).astype(np.float32)
    X = rng.standard_normal((MEGAPIXEL, 6), np.float32) @ mixing
    y = np.digitize(np.sin(X[:2_000, 0]) + X[:2_000, 1] / X[:, 1].std(), [-0.5, 0.5])
    model = QMSVM(rounds=8, tol=0, random_state=0).fit(X[:2_000], y)
    count = len(model.support_)
    # With random labels and a small C, every training row is a support vector.
    peer = SVC(C=0.01).fit(X[:count], rng.permutation(count) % 3)
    seconds, labels = best_time(lambda: model.predict(X), 2)
    agreement = np.mean(labels[:200_000] == model.decision_function(X[:200_000]).argmax(axis=1))
    assert agreement >= 0.9999
    note = f"{count} and {len(peer.support_)} support vectors; "
    note += f"{agreement:.4%} of 200,000 labels equal float64's; SVC scaled from {PEER_PIXELS:,} pixels"
    yield Row(
        f"Predict a megapixel of {bands} bands",
        seconds,
        "SVC.predict",
        peer_seconds(peer, X),
        target,
        note=note,
    )


def fit_and_map(name, classes):
    training, test = draw(name, classes, size=20_000)
    X = np.resize(test.values, (MEGAPIXEL, test.values.shape[1]))
    seconds, _ = best_time(lambda: QMSVM(random_state=0).fit(training.values, training.labels).predict(X), 2)
    fitting, peer = best_time(lambda: peer_svc().fit(training.values, training.labels), 1)
    what, note = (
        f"Fit 20,000 pixels and map a megapixel, {name}",
        f"SVC's mapping scaled from {PEER_PIXELS:,} pixels",
    )
    yield Row(what, seconds, "One-versus-one SVC", fitting + peer_seconds(peer, X), 20, note=note)


def large_scene(side=10_000):
    """Classify the cloud patch, tiled, with every pixel labelled: the worst case for memory."""
    data = load_scene("38-cloud")
    layers = {
        "scene": np.moveaxis(data.scene.read()[0], 2, 0).astype("uint16"),
        "labels": data.reference[None].astype("uint8"),
    }
    place = {"crs": "EPSG:32618", "transform": rasterio.Affine(30, 0, 0, 0, -30, 0)}
    with tempfile.TemporaryDirectory() as folder, rasterio.Env(GDAL_CACHEMAX=2**26):
        for name, patch in layers.items():
            strip = np.tile(patch, side // patch.shape[2] + 1)[:, :, :side]
            with rasterio.open(
                Path(folder, f"{name}.tif"), "w", "GTiff", side, side, len(patch), dtype=patch.dtype, **place
            ) as file:
                for top in range(0, side, strip.shape[1]):
                    part = strip[:, : side - top]
                    file.write(part, window=((top, top + part.shape[1]), (0, side)))
        # A child's ru_maxrss starts from its parent's size, so the child reports its own peak.
        script = "import qviz; qviz.classify('scene.tif', 'labels.tif', 'map.tif', {})"
        script += "; print(open('/proc/self/status').read())"
        (plain, _), (smoothed, status) = (
            best_time(
                partial(
                    subprocess.check_output,
                    [sys.executable, "-c", script.format(option)],
                    cwd=folder,
                    text=True,
                ),
                1,
            )
            for option in ("smooth=0", "")
        )
    peak, what = int(status.split("VmHWM:")[1].split()[0]) / 1024, "10,000 × 10,000 × 4 scene, smoothed"
    yield Row(f"Peak memory, {what}", peak, "The limit", 1024, 1, "MiB")
    yield Row(f"Classify a {what}", smoothed, "The same, pixel by pixel", plain, 0.5)


def run():
    yield from prediction(8, 30)
    yield from prediction(200, 5)
    yield from fit_and_map("north-carolina", (1, 5, 6))
    yield from fit_and_map("38-cloud", (1, 2))
    yield from large_scene()
    yield from accuracy()
    for name in SCENES:
        yield from scoring(name)
