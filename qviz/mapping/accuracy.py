"""How good a map is, measured away from the pixels that trained it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from qviz.annealing import ReadCache
from qviz.data.labels import to_values
from qviz.data.scenes import Scene
from qviz.mapping.fitting import MapFit, fit_stages, method_name, methods, predict_block
from qviz.mapping.folds import PixelSplit, chessboard_split
from qviz.mapping.pixels import TRAINING_PIXELS, Pixels
from qviz.runtime import last, track
from qviz.svm.qmsvm import QMSVM

if TYPE_CHECKING:
    import pandas as pd

SIZES = (100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000)


@dataclass(frozen=True, eq=False)
class Score:
    classes: np.ndarray
    confusion: np.ndarray
    """Pixel counts, with a row for each true class and a column for each predicted one.

    From a sample, they are estimates for all the pixels that it was drawn from.
    """
    folds: tuple[float, ...] = ()
    """The overall accuracy in each fold."""

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray | float = 1.0) -> Self:
        classes, index = np.unique([truth, predicted], return_inverse=True)
        confusion = np.zeros((len(classes),) * 2)
        np.add.at(confusion, tuple(index.reshape(2, -1)), weights)
        return cls(classes, confusion.round().astype(int))

    @property
    def overall(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def balanced(self) -> float:
        """The mean recall of the classes that have test pixels."""
        counts = self.confusion.sum(axis=1)
        return float(np.mean(self.confusion.diagonal()[counts > 0] / counts[counts > 0]))

    @property
    def f1(self) -> np.ndarray:
        """Each class's F1, or NaN if it has no test pixel."""
        true, predicted = self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        return np.where(true > 0, 2 * self.confusion.diagonal() / (true + predicted), np.nan)


class Entry(NamedTuple):
    name: str
    fit: MapFit
    """With several folds, the first one's."""
    score: Score


@dataclass(frozen=True, eq=False)
class MapComparison:
    """Methods trained and tested on the same pixels, under the keys of `mapping.methods`."""

    split: PixelSplit
    entries: dict[str, Entry]

    @property
    def own(self) -> Entry:
        """The model that was asked for."""
        return next(iter(self.entries.values()))

    @property
    def score(self) -> Score:
        return self.own.score

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(n, s.overall, s.balanced, fit.energy, fit.seconds) for n, fit, s in self.entries.values()]
        columns = ["method", "overall accuracy", "balanced accuracy", "lowest energy", "seconds to fit"]
        table = pd.DataFrame(rows, columns=columns)
        if len(self.split.folds) > 1:
            table["worst fold"] = [min(entry.score.folds) for entry in self.entries.values()]
            table["best fold"] = [max(entry.score.folds) for entry in self.entries.values()]
        return table


def compare_methods(
    split: PixelSplit, model: Any = None, own: MapFit | None = None
) -> Iterator[MapComparison]:
    """Fit and score `model`, the other way to combine its reads, the random-bits control and the SVC.

    `own` is `model` fitted to the training pixels of a split with one fold, if the caller has that already.
    """
    entries: dict[str, Entry] = {}
    for key, method in track(methods(model, split.training).items(), "Comparing methods"):
        entry = _cross_validate(split, method, None if entries else own)
        if not entries and len(folds := entry.score.folds) > 1:
            spread = f" The folds score from {min(folds):.1%} to {max(folds):.1%}."
            split = split._replace(protocol=split.protocol + spread)
        entries = entries | {key: entry}
        yield MapComparison(split, entries)


def _cross_validate(split: PixelSplit, method: Any, fitted: MapFit | None) -> Entry:
    """Predict each test pixel with the model of its own fold."""
    test, fits, accuracies = split.test, [], []
    predicted = np.zeros_like(test.labels)
    for training, held in track(split.folds, "Fitting folds"):
        fits.append(fitted or last(fit_stages(training, method)))
        predicted[held] = to_values(predict_block(fits[-1].model, test.values, held)[0][held])
        accuracies.append(Score.of(test.labels[held], predicted[held], test.weights[held]).overall)
    score = replace(Score.of(test.labels, predicted, test.weights), folds=tuple(accuracies))
    return Entry(method_name(method), fits[0], score)


def compare_maps(
    scene: Scene, reference: np.ndarray, model: Any = None, *, most: int = TRAINING_PIXELS, seed: int = 0
) -> tuple[dict[str, np.ndarray], MapComparison]:
    """Return the reference, the SVC's map and the model's by title, with their scores (Figure 9).

    `reference` covers the scene at any resolution. The maps are drawn where it is labelled.
    """
    split = chessboard_split(scene, Pixels.from_grid(reference, scene.shape), most=most, seed=seed)
    comparison = last(compare_methods(split, model))
    values, valid = scene.read(out_shape=reference.shape)
    valid &= reference != 0
    shown = comparison.entries["classical"], comparison.own
    maps = {name: predict_block(fit.model, values, valid)[0] for name, fit, _ in shown}
    return {"Reference": reference * valid} | maps, comparison


class SizePoint(NamedTuple):
    method: str
    name: str
    size: int
    accuracy: float
    seconds: float
    """The time to fit, and to classify the test pixels."""


@dataclass(frozen=True)
class SizeCurve:
    protocol: str
    test_pixels: int
    points: tuple[SizePoint, ...] = ()


def size_curve(
    scene: Scene,
    reference: Pixels,
    model: Any = None,
    *,
    sizes: Sequence[int] = SIZES,
    buffer: int | None = None,
    seed: int = 0,
) -> Iterator[SizeCurve]:
    """Measure accuracy and time against the number of training pixels (the RAISE report's Figure 10).

    The pixels come from `chessboard_split`, and sizes stop at the number that it has.
    """
    pool, test, protocol, _ = chessboard_split(scene, reference, most=max(sizes), buffer=buffer, seed=seed)
    curve = SizeCurve(protocol, len(test))
    # Loading the compiled loops would otherwise count against the first point.
    with ReadCache().active():
        QMSVM(rounds=1, num_reads=1).fit([[0], [1]], [1, 2]).predict([[0]])
    for size in track(sorted({min(size, len(pool)) for size in sizes}), "Growing the training set"):
        training = pool.read(scene, size, seed, rare=1)
        for key, method in track(methods(model, training).items(), "Fitting"):
            start = time.perf_counter()
            # An empty cache: with reads from an earlier fit, the anneal would seem to take no time.
            with ReadCache().active():
                method.fit(training.values, training.labels)
                accuracy = method.score(test.values, test.labels, test.weights)
            point = SizePoint(key, method_name(method), size, accuracy, time.perf_counter() - start)
            curve = replace(curve, points=(*curve.points, point))
        yield curve
