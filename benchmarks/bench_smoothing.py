"""Maps from a few strokes a class: the default, smoothed map beside a random forest's."""

import numpy as np
from scipy import ndimage
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import Row
from qviz import QMSVM
from qviz.data import load_scene
from qviz.mapping.mapper import Block
from qviz.mapping.smoothing import RADIUS, Smoothing
from qviz.mapping.strokes import Coverage, Stroke

STROKES, BUFFER = 4, 5
SEEDS = range(5)
"""The smoothing's constants were chosen on the first four cases, with strokes from seeds 100 to 102."""
CASES = (
    ("indian-pines", (2, 3, 6, 8, 11, 14)),
    ("indian-pines", (2, 5, 10, 11, 12, 15)),
    ("north-carolina", (1, 3, 5, 6)),
    ("38-cloud", (1, 2)),
    ("indian-pines", (2, 5, 6, 8, 11, 14)),
    ("north-carolina", (1, 5, 6)),
)


def paint(reference, classes, rng):
    """Return labels from short, straight strokes at random places, cut off where they leave their class."""
    strokes, half = [], max(4, max(reference.shape) / 50)
    for label in classes:
        for y, x in rng.choice(
            np.argwhere(ndimage.binary_erosion(reference == label, iterations=2)), STROKES
        ):
            angle = rng.uniform(0, np.pi)
            right, down = half * np.cos(angle), half * np.sin(angle)
            strokes.append(Stroke(label=label, radius=1.5, points=(x - right, y - down, x + right, y + down)))
    labels = Coverage.of(strokes, reference.shape).raster()
    return np.where(labels == reference, labels, 0)


def errors(name, classes):
    """Return the mean per cent wrong of QMSVM and then the forest, each pixel by pixel and then smoothed."""
    data, found = load_scene(name), []
    values, valid = data.scene.read()
    reference, smoothing = np.where(valid, data.reference, 0), Smoothing.of(data.scene, RADIUS)
    for seed in SEEDS:
        labels = paint(reference, classes, np.random.default_rng(seed))
        test = np.isin(reference, classes) & ~ndimage.maximum_filter(labels > 0, 2 * BUFFER + 1)
        for model in (QMSVM(random_state=seed), RandomForestClassifier(random_state=seed)):
            model.fit(values[labels > 0], labels[labels > 0])
            found += [
                np.mean((Block(model, values, valid, s).ids != reference)[test]) for s in (None, smoothing)
            ]
    return (100 * np.reshape(found, (-1, 4)).mean(axis=0)).tolist()


def run():
    for name, classes in CASES:
        plain, smoothed, forest, smoothed_forest = errors(name, classes)
        what = f"Error of the smoothed map, {name}, classes {', '.join(map(str, classes))}"
        note = f"QMSVM pixel by pixel {plain:.1f}%; forest {forest:.1f}%, and smoothed {smoothed_forest:.1f}%"
        if name == "38-cloud":
            yield Row(what, smoothed, "Pixel by pixel, plus half a point", plain + 0.5, 1, "%", note)
        else:
            yield Row(what, smoothed, "Random forest, pixel by pixel", forest, 1.333, "%", note)
