"""Cloud detection: a trained quantum kernel in an SVM, scored on held-out blocks beside classical kernels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qviz.alignment.samples import Pixels
from qviz.alignment.separable import alignment_gradient, separable_features
from qviz.alignment.training import Ascent, ascend, balanced_sample
from qviz.runtime import last, run_blocks, track

FOLDS, QUBITS, PENALTY = 4, 4, 10.0
SCORED = 5_000
"""The most held-out rows that a fold is scored on."""
SCALES = 2 ** np.linspace(-5, 5, 21)


class Fold(NamedTuple):
    inputs: Callable[[np.ndarray], np.ndarray]
    X: np.ndarray
    y: np.ndarray
    held_out: np.ndarray
    test_X: np.ndarray
    test_y: np.ndarray
    ascent: Ascent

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

    def classical(self, kernel: str) -> float:
        """Return the held-out accuracy of a classical SVM on the same inputs, standardised."""
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

        model = make_pipeline(StandardScaler(), SVC(kernel=kernel, C=PENALTY))
        return model.fit(self.X, self.y).score(self.test_X, self.test_y)


@dataclass(frozen=True, eq=False)
class Detection:
    pixels: Pixels
    folds: tuple[Fold, ...]
    accuracy: dict[str, np.ndarray]
    """Each fold's held-out accuracy, for "trained", "untrained" (every γ = 1), "rbf" and "linear"."""
    sweep: tuple[np.ndarray, ...] = ()
    """The `trial` at each of `SCALES`."""

    @property
    def alignment(self) -> np.ndarray:
        """The mean training alignment before each step, and after the last."""
        return np.mean([fold.ascent.values[:, 0] for fold in self.folds], axis=0)

    def trial(self, scale: float) -> np.ndarray:
        """Return the folds' mean alignment and accuracy with every trained angle multiplied by `scale`."""
        return np.mean([fold.score(scale * fold.gammas) for fold in self.folds], axis=0)

    def mask(self, scale: float = 1.0) -> np.ndarray:
        """Return ±1 for every row of `pixels`, each from the fold that did not train on its block."""
        labels = np.zeros(len(self.pixels.X), int)
        for fold in track(self.folds, "Mapping"):
            inputs = fold.inputs(self.pixels.X[fold.held_out])
            labels[fold.held_out] = fold.predict(scale * fold.gammas, inputs)
        return labels

    def mask_table(self, scale: float = 1.0) -> Any:
        """Return a DataFrame of each row's reference and predicted class, with its place in a scene."""
        import pandas as pd

        pixels, names, predicted = self.pixels, np.array(self.pixels.classes), self.mask(scale).clip(0)
        table = pd.DataFrame({"reference": names[pixels.codes], "predicted": names[predicted]})
        if pixels.image is not None and pixels.positions is not None:
            table["row"], table["column"] = np.divmod(pixels.positions, pixels.image.shape[1])
        return table


def detections(
    pixels: Pixels, size: int = 500, steps: int = 150, random_state: int = 0
) -> Iterator[Detection]:
    """Train a qubit for each input on `size` balanced pixels in each fold, then sweep the angles' scale."""
    pixels, rng = pixels.pair(), np.random.default_rng(random_state)
    samples = [_sample(pixels.y, held, size, rng) for held in _split(pixels, rng)]
    folds = tuple(run_blocks(lambda rows: _train(pixels, steps, *rows), samples, "Training"))
    scores = np.transpose(run_blocks(_accuracies, folds, "Scoring"))
    result = Detection(
        pixels, folds, dict(zip(("trained", "untrained", "rbf", "linear"), scores, strict=True))
    )
    yield result
    yield replace(result, sweep=tuple(run_blocks(result.trial, SCALES, "Moving γ")))


def detect(pixels: Pixels, **options: int) -> Detection:
    """Return the fullest result of `detections`."""
    return last(detections(pixels, **options))


def _accuracies(fold: Fold) -> tuple[float, ...]:
    return fold.score(fold.gammas)[1], fold.score(1.0)[1], fold.classical("rbf"), fold.classical("linear")


def _split(pixels: Pixels, rng: np.random.Generator) -> list[np.ndarray]:
    """Deal the groups to the folds, kind by kind, so that each class is spread over them."""
    present, groups = np.unique(pixels.groups, return_inverse=True)
    first, second = (np.bincount(groups[pixels.codes == code], minlength=len(present)) > 0 for code in (0, 1))
    for name, holds in zip(pixels.classes, (first, second), strict=True):
        if holds.sum() < 2:
            what = "one distinct row" if pixels.image is None else "one block of the scene"
            raise ValueError(f"Class {name!r} is all in {what}, so none can be held out. Choose another.")
    order = np.lexsort((rng.random(len(present)), second.astype(int) - first))
    fold_of = np.argsort(order)[groups] % FOLDS
    return [fold_of == fold for fold in np.unique(fold_of)]


def _sample(labels: np.ndarray, held: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Return a fold's training rows, its held-out rows, and those of them that are scored."""
    rows, held_out = np.flatnonzero(~held)[balanced_sample(labels[~held], size, rng)], np.flatnonzero(held)
    return [rows, held_out, rng.permutation(held_out)[:SCORED]]


def _train(pixels: Pixels, steps: int, rows: np.ndarray, held_out: np.ndarray, scored: np.ndarray) -> Fold:
    inputs, labels = pixels.fit_inputs(rows, QUBITS), pixels.y
    X, y = inputs(pixels.X[rows]), labels[rows]
    # Correlated bands make a long narrow ridge, which plain ascent takes thousands of steps to follow.
    ascent = ascend(X, y, np.ones(X.shape[1]), steps, momentum=0.9)
    return Fold(inputs, X, y, held_out, inputs(pixels.X[scored]), labels[scored], ascent)
