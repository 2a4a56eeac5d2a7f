"""What the annealed classifiers share: labels of any type, and fast prediction from a kernel expansion."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qviz import limits
from qviz.svm.base import AnnealedEstimator, Scaling, rbf_width


@dataclass(kw_only=True, eq=False, repr=False)
class AnnealedClassifier(ClassifierMixin, AnnealedEstimator):
    """A classifier whose `fit` ends in `expansion_`, a `KernelExpansion` over the scaled features.

    Parameters
    ----------
    {inherited}
    """

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Learn the scaling and `classes_`, and return the scaled rows with their classes' indices."""
        self._check_range("num_reads", 1, limits.READS, whole=True)
        # A refit that fails must not mix the old model with the new.
        vars(self).pop("expansion_", None)
        features, target = validate_data(self, X, y, dtype=float)
        limits.check(len(target), limits.TABLE_ROWS, "training rows", "Train on a random sample of them.")
        check_classification_targets(target)
        self.classes_, labels = np.unique(target, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The training rows hold only one class. Add rows of another.")
        self.scaling_ = Scaling.fit(features, self.scale)
        features = self.scaling_.apply(features)
        self.gamma_ = rbf_width(self.gamma, features)
        return features, labels

    def _features(self, X: ArrayLike) -> np.ndarray:
        """Validate new rows and scale them as the training rows were."""
        check_is_fitted(self)
        return self.scaling_.apply(validate_data(self, X, reset=False))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return each class's score in float64; with two classes, the second's less the first's."""
        features = self._features(X)
        scores = self.expansion_.decision(features)
        return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the class of each row."""
        return self.predict_with_lead(X)[0]

    def predict_with_lead(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's class, and how far that class's score is above the runner-up's."""
        check_is_fitted(self)
        index, lead = self.expansion_.winner(validate_data(self, X, reset=False), *self.scaling_)
        return self.classes_[index], lead

    def compact(self) -> Self:
        """Return a copy that only predicts: without a sampler or reads, it is cheap to send to a worker."""
        bare = copy(self).set_params(sampler=None)
        for name in ("rounds_", "problem_", "reads_"):
            vars(bare).pop(name, None)
        return bare
