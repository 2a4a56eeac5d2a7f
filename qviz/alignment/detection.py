"""Cloud detection: a trained quantum kernel in an SVM, scored on held-out blocks beside classical kernels.

The kernel is `QuantumKernel("angle")`. It is trained by the paper's plain alignment, with `ascend`, and not
by `QuantumKernel.aligned`, whose centred alignment has its maximum at other angles.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qviz.alignment.samples import Samples, equal_classes
from qviz.alignment.training import Ascent, ascend
from qviz.kernels.separable import alignment_gradient, separable_features
from qviz.runtime import last, run_blocks, track

FOLDS = 4
QUBITS = 4
PENALTY = 10.0
SCORED = 5_000
"""The most held-out rows that a fold is scored on."""
SCALES = 2 ** np.linspace(-5, 5, 21)


class Fold(NamedTuple):
    """A kernel trained on the rows X and y, and scored on a sample of the rows that were held out."""

    inputs: Callable[[np.ndarray], np.ndarray]
    """From bands to the circuit's inputs, which is what `X` and `test_X` hold."""
    X: np.ndarray
    y: np.ndarray
    held_out: np.ndarray
    test_X: np.ndarray
    test_y: np.ndarray
    ascent: Ascent
    scores: dict[str, float]

    @property
    def gammas(self) -> np.ndarray:
        """The trained angles."""
        return self.ascent.gammas[-1, 0]

    def predict(self, gammas: ArrayLike, inputs: np.ndarray) -> np.ndarray:
        """Fit an SVM with the quantum kernel at these angles, and label `inputs`."""
        from sklearn.svm import SVC

        model = SVC(kernel="linear", C=PENALTY).fit(separable_features(self.X, gammas), self.y)
        # One product with the weights, where `predict` would visit every support vector.
        weights, blocks = model.coef_[0], np.array_split(inputs, len(inputs) // 2000 + 1)
        decision = np.concatenate([separable_features(block, gammas) @ weights for block in blocks])
        return np.where(decision + model.intercept_ > 0, 1, -1)

    def score(self, gammas: ArrayLike) -> tuple[float, float]:
        """Return the training alignment and the held-out accuracy at these angles."""
        alignment, _ = alignment_gradient(self.X, self.y, gammas)
        return float(alignment), float(np.mean(self.predict(gammas, self.test_X) == self.test_y))

    def accuracies(self) -> dict[str, float]:
        """Return each kernel's held-out accuracy. The classical ones get the same inputs, standardised."""
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

        scores = {"trained": self.score(self.gammas)[1], "untrained": self.score(1.0)[1]}
        for kernel in ("rbf", "linear"):
            model = make_pipeline(StandardScaler(), SVC(kernel=kernel, C=PENALTY)).fit(self.X, self.y)
            scores[kernel] = model.score(self.test_X, self.test_y)
        return scores


@dataclass(frozen=True, eq=False)
class Detection:
    samples: Samples
    folds: tuple[Fold, ...]
    sweep: tuple[np.ndarray, ...] = ()
    """The `trial` at each of `SCALES`."""

    @property
    def accuracy(self) -> dict[str, np.ndarray]:
        """Each fold's held-out accuracy, for "trained", "untrained" (every γ = 1), "rbf" and "linear"."""
        return {name: np.array([fold.scores[name] for fold in self.folds]) for name in self.folds[0].scores}

    @property
    def alignment(self) -> np.ndarray:
        """The mean training alignment before each step, and after the last."""
        return np.mean([fold.ascent.values[:, 0] for fold in self.folds], axis=0)

    def trial(self, scale: float) -> np.ndarray:
        """Return the folds' mean alignment and accuracy with every trained angle multiplied by `scale`."""
        return np.mean([fold.score(scale * fold.gammas) for fold in self.folds], axis=0)

    def mask(self, scale: float = 1.0) -> np.ndarray:
        """Return ±1 for every row of `samples`, each from the fold that did not train on its block."""
        labels = np.zeros(len(self.samples.X), int)
        for fold in track(self.folds, "Mapping"):
            inputs = fold.inputs(self.samples.X[fold.held_out])
            labels[fold.held_out] = fold.predict(scale * fold.gammas, inputs)
        return labels

    def mask_table(self, scale: float = 1.0) -> Any:
        """Return a DataFrame of each row's reference and predicted class, with its place in a scene."""
        import pandas as pd

        samples, names, predicted = self.samples, np.array(self.samples.classes), self.mask(scale).clip(0)
        table = pd.DataFrame({"reference": names[samples.codes], "predicted": names[predicted]})
        if samples.image is not None and samples.positions is not None:
            table["row"], table["column"] = np.divmod(samples.positions, samples.image.shape[1])
        return table


def detections(
    samples: Samples, size: int = 500, steps: int = 150, random_state: int = 0
) -> Iterator[Detection]:
    """Yield `detect`'s first fold, then all folds, and then those with a sweep of the angles' scale."""
    samples = samples.pair()
    rng = np.random.default_rng(random_state)
    splits = list(zip(_split(samples, rng), rng.spawn(FOLDS), strict=False))
    result = Detection(samples, ())
    # The first fold goes alone, so that a page has something to show soon.
    for part in track((splits[:1], splits[1:]), "Training"):
        folds = run_blocks(lambda split: _train(samples, size, steps, *split), part, "Training")
        result = Detection(samples, (*result.folds, *folds))
        yield result
    yield replace(result, sweep=tuple(run_blocks(result.trial, SCALES, "Moving γ")))


def detect(samples: Samples, size: int = 500, steps: int = 150, random_state: int = 0) -> Detection:
    """Train a quantum kernel on two classes, and score its SVM on held-out rows beside classical kernels.

    Parameters
    ----------
    samples : Samples
        The data. Of more than two classes, the two largest are used.
    size : int
        Training rows in each of the four folds, half from each class.
    steps : int
        Steps of gradient ascent on the alignment.
    random_state : int, optional
        The seed of every random draw.

    Returns
    -------
    Detection
        `accuracy` holds each fold's held-out accuracy under "trained", "untrained", "rbf" and "linear".
        `alignment` is the mean T at each step. `mask_table()` gives each row's true and predicted class.

    Examples
    --------
    >>> from qviz import alignment
    >>> samples = alignment.Samples.from_scene("indian-pines").pair("woods", "hay")
    >>> result = alignment.detect(samples, size=20, steps=5)
    >>> bool(result.accuracy["trained"].mean() > 0.9)
    True
    """
    return last(detections(samples, size, steps, random_state))


def _split(samples: Samples, rng: np.random.Generator) -> list[np.ndarray]:
    """Return each fold's held-out rows, as a mask.

    The groups are dealt to the folds like cards: first those with only the first class, then those with both,
    and then those with only the second. That spreads each class over the folds.
    """
    present, groups = np.unique(samples.groups, return_inverse=True)
    holds = np.zeros((2, len(present)), int)
    holds[samples.codes, groups] = 1
    for name, count in zip(samples.classes, holds.sum(axis=1), strict=True):
        if count < 2:
            what = "one distinct row" if samples.image is None else "one block of the scene"
            raise ValueError(f"Class {name!r} is all in {what}, so none can be held out. Choose another.")
    order = np.lexsort((rng.random(len(present)), holds[1] - holds[0]))
    fold_of = np.argsort(order)[groups] % FOLDS
    return [fold_of == fold for fold in np.unique(fold_of)]


def _train(samples: Samples, size: int, steps: int, held: np.ndarray, rng: np.random.Generator) -> Fold:
    rows = np.flatnonzero(~held)[equal_classes(samples.y[~held], size, rng)]
    scored = rng.permutation(np.flatnonzero(held))[:SCORED]
    inputs = samples.fit_inputs(rows, QUBITS)
    X, y = inputs(samples.X[rows]), samples.y[rows]
    # Correlated bands make a long narrow ridge, which plain ascent takes thousands of steps to follow.
    ascent = ascend(X, y, np.ones(X.shape[1]), steps, momentum=0.9)
    fold = Fold(inputs, X, y, np.flatnonzero(held), inputs(samples.X[scored]), samples.y[scored], ascent, {})
    return fold._replace(scores=fold.accuracies())
