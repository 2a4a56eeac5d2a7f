"""How good a map is, measured away from the pixels that trained it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import sklearn  # It loads `sklearn.metrics` on first use, which a map without scores never reaches.

from qviz.data.labels import to_values
from qviz.data.scenes import Scene
from qviz.mapping.fitting import MapFit, fit_stages, method_name
from qviz.mapping.folds import PixelSplit
from qviz.mapping.mapper import Mapper
from qviz.mapping.smoothing import Smoothing
from qviz.runtime import last, track

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Score:
    """A model's answers on test pixels, and scikit-learn's metrics of them.

    Parameters
    ----------
    truth, predicted : ndarray
        Each test pixel's true class and its class on the map.
    weights : ndarray, optional
        How many pixels each stands for, if they are a sample.
    folds : tuple of float
        The overall accuracy in each fold.

    Attributes
    ----------
    classes : ndarray
        The classes that are true or mapped anywhere, in order.
    confusion : ndarray
        Pixel counts, with a row for each true class and a column for each mapped one. From a sample, they
        are estimates for all the pixels that it was drawn from.
    overall : float
        The share of pixels that are right.
    balanced : float
        The mean of that share over the classes that have test pixels.
    users : ndarray
        Each class's user's accuracy (precision): the share of the pixels mapped as it that are it.
    producers : ndarray
        Each class's producer's accuracy (recall): the share of its pixels that are mapped as it. Either is
        NaN for a class with no such pixels.
    f1 : ndarray
        Each class's F1.

    Examples
    --------
    >>> from qviz.mapping import Score
    >>> score = Score([1, 1, 1, 2], [1, 1, 2, 2])
    >>> score.overall, score.confusion.tolist()
    (0.75, [[2, 1], [0, 1]])
    """

    truth: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray | None = None
    folds: tuple[float, ...] = ()

    def _metric(self, metric: Any, **options: Any) -> Any:
        return metric(self.truth, self.predicted, sample_weight=self.weights, **options)

    @cached_property
    def classes(self) -> np.ndarray:
        return np.union1d(self.truth, self.predicted)

    @cached_property
    def confusion(self) -> np.ndarray:
        return self._metric(sklearn.metrics.confusion_matrix).round().astype(int)

    @cached_property
    def overall(self) -> float:
        return self._metric(sklearn.metrics.accuracy_score)

    @cached_property
    def balanced(self) -> float:
        return self._metric(sklearn.metrics.recall_score, labels=np.unique(self.truth), average="macro")

    @cached_property
    def users(self) -> np.ndarray:
        return self._metric(sklearn.metrics.precision_score, average=None, zero_division=np.nan)

    @cached_property
    def producers(self) -> np.ndarray:
        return self._metric(sklearn.metrics.recall_score, average=None, zero_division=np.nan)

    @cached_property
    def f1(self) -> np.ndarray:
        return self._metric(sklearn.metrics.f1_score, average=None)


class Entry(NamedTuple):
    name: str
    fit: MapFit
    """With several folds, the first one's."""
    score: Score


@dataclass(frozen=True, eq=False)
class MapComparison:
    """Methods that were trained and tested on the same pixels.

    Attributes
    ----------
    split : tuple
        The `training` and `test` pixels, and a `protocol` that says in words how they were chosen.
    entries : dict
        Each method's `name`, `fit` and `score`, under these keys and in this order:

        - The model that was asked for: "stacked" or "published" for a QMSVM, "annealed" for a Q-SVM, and
          "model" for any other classifier.
        - "random": the same annealed model, with random bits in place of the sampler's reads.
        - For a QMSVM, its other rule ("published" or "stacked"), and then that rule on random bits
          ("random published" or "random stacked").
        - "same kernel": an SVC on the model's kernel, if that is not RBF.
        - "classical" and "forest": an RBF SVC and a random forest.
    score : Score
        The score of the model that was asked for.

    Examples
    --------
    >>> import numpy as np
    >>> import qviz
    >>> truth = np.repeat([[1, 2]], 20, axis=1).repeat(40, axis=0)
    >>> bands = np.random.default_rng(0).normal(truth, 0.1)
    >>> strokes = truth * (np.arange(40) == 5)[:, None]
    >>> result = qviz.classify(bands, strokes, reference=truth, rounds=2)
    >>> result.comparison.score.overall
    1.0
    >>> result.comparison.table()["method"][0]
    'QMSVM with classical stacking'
    """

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
        """Return a row of scores for each method."""
        import pandas as pd

        rows = [(n, s.overall, s.balanced, fit.energy, fit.seconds) for n, fit, s in self.entries.values()]
        columns = ["method", "overall accuracy", "balanced accuracy", "lowest energy", "seconds to fit"]
        table = pd.DataFrame(rows, columns=columns)
        if len(self.split.folds) > 1:
            table["worst fold"] = [min(entry.score.folds) for entry in self.entries.values()]
            table["best fold"] = [max(entry.score.folds) for entry in self.entries.values()]
        return table


def compare_methods(
    scene: Scene,
    split: PixelSplit,
    rivals: Mapping[str, Any],
    smoothing: Smoothing | None = None,
    own: MapFit | None = None,
) -> Iterator[MapComparison]:
    """Fit and score each of `rivals`, from `fitting.methods`, with the same smoothing.

    If the split has one fold and the caller has fitted the first rival on it already, `own` is that fit.
    """
    if smoothing:
        split = split.noting(f" Every method's map is smoothed classically, over {smoothing.radius} pixels.")
    test, entries = split.test, dict[str, Entry]()
    for key, method in track(rivals.items(), "Comparing methods"):
        is_first = not entries
        predicted, fits, accuracies = np.zeros_like(test.labels), [], []
        for training, held in track(split.folds, "Fitting folds"):
            fit = own if own and is_first else last(fit_stages(training, method))
            if fit.whole_map is None:
                predicted[held] = Mapper(scene, fit.model, smoothing).at(test[held])
            else:
                predicted[held] = to_values(fit.whole_map[test.rows[held], test.columns[held]])
            fits.append(fit)
            accuracies.append(float(np.average((predicted == test.labels)[held], weights=test.weights[held])))
        if is_first and len(accuracies) > 1:
            split = split.noting(f" The folds score from {min(accuracies):.1%} to {max(accuracies):.1%}.")
        score = Score(test.labels, predicted, test.weights, tuple(accuracies))
        entries = entries | {key: Entry(method_name(method, key), fits[0], score)}
        yield MapComparison(split, entries)
