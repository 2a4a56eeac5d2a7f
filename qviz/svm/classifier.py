"""What the classifiers share: labels of any type, and fast prediction from a kernel expansion."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qviz import limits
from qviz.kernels.expansion import KernelExpansion
from qviz.svm.base import AnnealedEstimator
from qviz.svm.kernel import Scaling, TakesKernel


class KernelClassifier(ClassifierMixin, TakesKernel):
    """A classifier whose `fit` ends in `expansion_`, over the scaled features."""

    expansion_: KernelExpansion

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Learn the scaling, the kernel and `classes_`. Return the scaled rows and their classes' indices."""
        # A refit that fails must not mix the old model with the new.
        self.__dict__.pop("expansion_", None)
        features, target = validate_data(self, X, y, dtype=float)
        limits.check(len(target), limits.TABLE_ROWS, "training rows", "Train on a random sample of them.")
        check_classification_targets(target)
        self.classes_, labels = np.unique(target, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The training rows hold only one class. Add rows of another.")
        self.scaling_ = Scaling.fit(features, self._scales_features)
        features = self.scaling_.apply(features)
        self._fit_kernel(features, labels, numeric=False)
        return features, labels

    def _validated(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "expansion_")
        return validate_data(self, X, reset=False)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class of each row."""
        rows = self._validated(X)
        return self.classes_[self.expansion_.winners(rows, *self.scaling_)]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probability of each of `classes_`. The likeliest is the one from `predict`.

        They are a softmax of the classes' scores, in float32 if `X` is. Being fitted to the training rows,
        they tend to be too confident on others.
        """
        rows = self._validated(X)
        return self.expansion_.probabilities(rows, *self.scaling_)

    def compact(self) -> Self:
        """Return a copy that only predicts: without a sampler or reads, it is cheap to send to a worker."""
        bare = copy(self)
        for name in ("sampler", "rounds_", "problem_", "reads_"):
            bare.__dict__.pop(name, None)
        return bare


@dataclass(kw_only=True, eq=False, repr=False)
class AnnealedClassifier(KernelClassifier, AnnealedEstimator):
    """A classifier whose coefficients come from a sampler.

    Parameters
    ----------
    {inherited}
    """

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return each class's score in float64; with two classes, the second's less the first's."""
        rows = self._validated(X)
        scores = self.expansion_.decision(self.scaling_.apply(rows))
        return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores
