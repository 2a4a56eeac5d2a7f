"""How good a map is, measured away from the pixels that trained it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from qviz.annealing import ReadCache
from qviz.data.scenes import Scene
from qviz.runtime import last, track
from qviz.studies.mapping import MapFit, fit_stages, method_name, methods, predict_block
from qviz.studies.pixels import TRAINING_PIXELS, Pixels
from qviz.svm.qmsvm import QMSVM

if TYPE_CHECKING:
    import pandas as pd

BUFFER = 3
TEST_PIXELS = 10_000
FEWEST_TEST_PIXELS = 30
SIZES = (100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000)


class TooLittleToScore(ValueError):
    """No honest accuracy can be given. The message says what would allow one."""


@dataclass(frozen=True, eq=False)
class Score:
    classes: np.ndarray
    confusion: np.ndarray
    """Pixel counts, with a row for each true class and a column for each predicted one."""

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray) -> Self:
        classes, index = np.unique([truth, predicted], return_inverse=True)
        confusion = np.zeros((len(classes),) * 2, int)
        np.add.at(confusion, tuple(index.reshape(2, -1)), 1)
        return cls(classes, confusion)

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


class PixelSplit(NamedTuple):
    training: Pixels
    test: Pixels
    protocol: str
    """A sentence that says which pixels are scored."""


class Entry(NamedTuple):
    name: str
    fit: MapFit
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
        return pd.DataFrame(rows, columns=columns)


def split_pixels(
    scene: Scene,
    painted: Pixels,
    reference: Pixels | None = None,
    *,
    buffer: int = BUFFER,
    most: int = TRAINING_PIXELS,
    seed: int = 0,
) -> PixelSplit:
    """Choose test pixels more than `buffer` from all training paint: the reference's, or whole strokes.

    Only classes that are trained on are scored. Raises `TooLittleToScore` if that leaves too few pixels.
    """
    if reference is None:
        held = _hold_out(painted, seed)
        painted, candidates = painted[~held], painted[held]
        source = f"pixels of held-out strokes, more than {buffer} from the strokes that trained these models"
        advice = "Paint at least two separate strokes of each class."
    else:
        candidates, source = reference, f"reference pixels, more than {buffer} from any painted pixel"
        advice = (
            "Use a smaller buffer, or paint classes that the reference has and leave some of it unpainted."
        )
    training = painted.read(scene, most, seed)
    known = np.isin(candidates.labels, training.labels)
    test = candidates[known].away_from(painted, buffer).read(scene, TEST_PIXELS, seed, rare=0)
    scored, trained = len(np.unique(test.labels)), len(np.unique(training.labels))
    if len(test) < FEWEST_TEST_PIXELS or scored < 2:
        raise TooLittleToScore(
            f"Too little to score: there are {len(test)} {source}. It takes {FEWEST_TEST_PIXELS}, "
            f"from two classes. {advice}"
        )
    protocol = f"Scored on {len(test):,} {source}."
    if scored < trained:
        protocol += f" Only {scored} of the {trained} classes have such pixels."
    if not known.all():
        protocol += f" Classes that were not painted ({1 - known.mean():.0%} of the labels) are left out."
    return PixelSplit(training, test, protocol)


def _hold_out(painted: Pixels, seed: int) -> np.ndarray:
    """Return a mask of a third of each class's strokes. A class's only stroke stays for training."""
    rng, strokes, held = np.random.default_rng(seed), painted.patches(), np.zeros(len(painted), bool)
    for label in np.unique(painted.labels):
        members = painted.labels == label
        own = rng.permutation(np.unique(strokes[members]))
        held |= members & np.isin(strokes, own[: (len(own) + 1) // 3])
    return held


def chessboard_split(
    scene: Scene, reference: Pixels, *, most: int = TRAINING_PIXELS, buffer: int = BUFFER, seed: int = 0
) -> PixelSplit:
    """Split a reference by squares: thousands of scattered pixels would leave none outside their buffers."""
    side = max(max(scene.shape) // 16, 4 * buffer, 1)
    black = (reference.rows // side + reference.columns // side) % 2 == 0
    split = split_pixels(scene, reference[black], reference[~black], buffer=buffer, most=most, seed=seed)
    return split._replace(
        protocol=f"Trained in the black squares of a chessboard, each {side} pixels wide, and scored on "
        f"{len(split.test):,} pixels of the white squares, more than {buffer} from any training pixel."
    )


def compare_methods(
    split: PixelSplit, model: Any = None, own: MapFit | None = None
) -> Iterator[MapComparison]:
    """Fit and score `model`, the other way to combine its reads, the random-bits control and the SVC.

    `own` is `model` fitted to the split's training pixels, if the caller has that already.
    """
    entries: dict[str, Entry] = {}
    for key, method in track(methods(model, split.training).items(), "Comparing methods"):
        fit = own if own and not entries else last(fit_stages(split.training, method))
        predicted, _ = predict_block(fit.model, split.test.values, np.ones(len(split.test), bool))
        entries = entries | {key: Entry(method_name(method), fit, Score.of(split.test.labels, predicted))}
        yield MapComparison(split, entries)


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
    buffer: int = BUFFER,
    seed: int = 0,
) -> Iterator[SizeCurve]:
    """Measure accuracy and time against the number of training pixels (the RAISE report's Figure 10).

    The pixels come from `chessboard_split`, and sizes stop at the number that it has.
    """
    pool, test, protocol = chessboard_split(scene, reference, most=max(sizes), buffer=buffer, seed=seed)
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
                accuracy = method.fit(training.values, training.labels).score(test.values, test.labels)
            point = SizePoint(key, method_name(method), size, accuracy, time.perf_counter() - start)
            curve = replace(curve, points=(*curve.points, point))
        yield curve
