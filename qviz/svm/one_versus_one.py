"""The classical baseline for a map: scikit-learn's one-versus-one SVC."""

from itertools import combinations

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from qviz.kernels.expansion import KernelExpansion
from qviz.runtime import track

_VOTES = 2**17
"""Rows × pairs of classes decided at a time."""


def one_versus_one() -> Pipeline:
    """Return an RBF SVC with C = 10 on standardised features, whose width is 1 over their number."""
    return make_pipeline(StandardScaler(), SVC(C=10, gamma="auto"))


def vote(model: Pipeline | SVC, X: np.ndarray) -> np.ndarray:
    """Return what an SVC, alone or ending a pipeline, predicts.

    With an RBF kernel this is several times as fast as libsvm, and open to cancelling.
    """
    svc = model[-1] if isinstance(model, Pipeline) else model
    if svc.kernel != "rbf" or svc.break_ties:
        return model.predict(X)
    prepare = model[:-1].transform if isinstance(model, Pipeline) and len(model) > 1 else np.asarray
    classes = np.arange(len(svc.classes_))
    first, second = np.array(list(combinations(classes, 2))).T
    owner = np.repeat(classes, svc.n_support_)[:, None]
    # A support vector has a coefficient against each other class, in order. Positive favours `first`.
    dual = svc.dual_coef_
    coefficients = dual[second - 1].T * (owner == first) + dual[first].T * (owner == second)
    # With two classes, scikit-learn flips libsvm's signs.
    sign = -1 if len(classes) == 2 else 1
    # Only `_gamma` holds the number that "scale" or "auto" came to.
    pairs = KernelExpansion(svc.support_vectors_, sign * coefficients, svc._gamma, sign * svc.intercept_)
    gain = (first[:, None] == classes) - 1.0 * (second[:, None] == classes)
    blocks = track(np.array_split(X, 1 + len(X) * len(first) // _VOTES), "Classifying")
    winners = [((pairs.decision(prepare(rows)) > 0) @ gain + classes).argmax(axis=1) for rows in blocks]
    return svc.classes_[np.concatenate(winners)]
