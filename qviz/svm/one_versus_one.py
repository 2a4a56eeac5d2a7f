"""The classical baseline for a map: scikit-learn's one-versus-one SVC."""

from itertools import combinations

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from qviz.runtime import track
from qviz.svm.expansion import KernelExpansion

_VOTES = 2**17
"""Rows × pairs of classes decided at a time."""


def one_versus_one() -> Pipeline:
    """Return an RBF SVC with C = 10 on standardised features, whose width is 1 over their number."""
    return make_pipeline(StandardScaler(), SVC(C=10, gamma="auto"))


def vote(model: Pipeline, X: np.ndarray) -> np.ndarray:
    """Return what `one_versus_one()` predicts, several times as fast as libsvm and open to cancelling."""
    scaler, svc = model[0], model[1]
    classes = np.arange(len(svc.classes_))
    first, second = np.array(list(combinations(classes, 2))).T
    owner = np.repeat(classes, svc.n_support_)[:, None]
    # A support vector has a coefficient against each other class, in order. Positive favours `first`.
    dual = svc.dual_coef_
    coefficients = dual[second - 1].T * (owner == first) + dual[first].T * (owner == second)
    # With two classes, scikit-learn flips libsvm's signs.
    sign = -1 if len(classes) == 2 else 1
    pairs = KernelExpansion(svc.support_vectors_, sign * coefficients, 1 / X.shape[1], sign * svc.intercept_)
    gain = (first[:, None] == classes) - 1.0 * (second[:, None] == classes)
    blocks = track(np.array_split(X, 1 + len(X) * len(first) // _VOTES), "Classifying")
    winners = [
        ((pairs.decision(scaler.transform(rows)) > 0) @ gain + classes).argmax(axis=1) for rows in blocks
    ]
    return svc.classes_[np.concatenate(winners)]
