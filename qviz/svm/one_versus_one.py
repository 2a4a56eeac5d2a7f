"""The classical baseline for a map: scikit-learn's one-versus-one SVC, on any kernel."""

from dataclasses import dataclass
from math import isqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.svm import SVC

from qviz.kernels.expansion import UNSURE, KernelExpansion
from qviz.kernels.rbf import RBF
from qviz.svm.classifier import KernelClassifier


class Duels(KernelExpansion):
    """An expansion with an output for each pair of classes, which is positive if the first of them wins."""

    @property
    def _sides(self) -> np.ndarray:
        """Classes × pairs: 1 for a pair's first class, −1 for its second, and otherwise 0."""
        count = isqrt(2 * self.coefficients.shape[1]) + 1  # n classes make n(n − 1)/2 pairs
        classes = np.arange(count)[:, None]
        first, second = np.triu_indices(count, 1)
        return 1.0 * (classes == first) - (classes == second)

    def _scores(self, outputs: np.ndarray) -> np.ndarray:
        """Score a class by its worst duel."""
        return np.array([(side[side != 0, None] * outputs[side != 0]).min(axis=0) for side in self._sides])

    def _rank(self, outputs: np.ndarray, error: np.ndarray) -> np.ndarray:
        """Count wins as libsvm does, which gives a tie to the earlier class."""
        winners = (self._sides @ np.where(outputs > 0, 1.0, -1.0)).argmax(axis=0)
        return np.where(np.abs(outputs).min(axis=0) > error, winners, UNSURE)


@dataclass(eq=False, repr=False)
class OneVersusOne(KernelClassifier, BaseEstimator):
    """An SVC with the annealed classifiers' scaling, kernel and fast prediction. libsvm trains it.

    The RBF's width is 1 over the number of features.
    """

    kernel: Any = "rbf"
    scale: bool = True
    C: float = 10.0

    @property
    def gamma(self) -> float:  # type: ignore[override]
        return 1 / self.n_features_in_

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = self._training_rows(X, y)
        kernel = "rbf" if isinstance(self.kernel_, RBF) else self.kernel_
        svc = SVC(C=self.C, kernel=kernel, gamma=self.gamma_).fit(features, labels)
        classes = np.arange(len(self.classes_))
        first, second = np.triu_indices(len(classes), 1)
        owner = np.repeat(classes, svc.n_support_)[:, None]
        # A support vector has a coefficient against each other class, in order.
        dual = svc.dual_coef_
        coefficients = dual[second - 1].T * (owner == first) + dual[first].T * (owner == second)
        # With two classes, scikit-learn flips libsvm's signs.
        sign = -1 if len(classes) == 2 else 1
        self.support_ = svc.support_
        points = features[svc.support_]
        self.expansion_ = Duels(points, sign * coefficients, self.kernel_, sign * svc.intercept_)
        return self
