"""The classical regressors that a Q-SVR is compared with. Each scales its data as the Q-SVR does."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVR

from qviz.runtime import track
from qviz.svm.features import TakesTables
from qviz.svm.kernel import Scaling, rbf_width
from qviz.svm.qsvr import AnnealedRegressor

__all__ = ["least_squares", "matching_svr", "tuned_svr"]

C_GRID = (0.3, 1.0, 10.0, 100.0)
WIDTH_FACTORS = (1.0, 0.2, 0.04)
"""Multiples of the "scale" RBF width to try."""
FOLDS = 4


@dataclass(eq=False, repr=False)
class Standardised(TakesTables, RegressorMixin, BaseEstimator):
    """A regressor on features and a target that are scaled on the training rows, if `scale` is set.

    A scikit-learn pipeline would do the same, but takes 2.5 times as long on a page's 20 rows.
    """

    regressor: Any
    scale: bool = True
    kernel: Any = "rbf"
    """Any other is fixed on the training rows, and takes the place of an SVR's own."""
    gamma = "scale"

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, target = self.learn_rows(X, y)
        self.target_scaling_ = Scaling.fit(target, self.scale)
        target = self.target_scaling_.apply(target)
        self._fit_kernel(features, target, numeric=True)
        own = {"kernel": self.kernel_} if callable(self.kernel) else {}
        self.regressor_ = self._choose(features, target).set_params(**own).fit(features, target)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        features = self._features(X)
        return self.target_scaling_.undo(self.regressor_.predict(features))

    def _choose(self, X: np.ndarray, y: np.ndarray) -> Any:
        return clone(self.regressor)


class _CrossValidated(Standardised):
    """Chooses an SVR's C and RBF width. On 20 rows, GridSearchCV's bookkeeping costs more than its fits."""

    def _choose(self, X: np.ndarray, y: np.ndarray) -> Any:
        fold, width = np.arange(len(y)) % FOLDS, rbf_width("scale", X)
        grid = [
            clone(self.regressor).set_params(C=C, gamma=factor * width)
            for C, factor in product(C_GRID, WIDTH_FACTORS)
        ]

        def error(svr: SVR) -> float:
            total = 0.0
            for held in (fold == each for each in np.unique(fold)):
                predicted = svr.fit(X[~held], y[~held]).predict(X[held])
                total += np.sum((predicted - y[held]) ** 2)
            return total

        # `fit` has checked the rows, and checks the winner's parameters.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return min(track(grid, "Tuning the SVR"), key=error)


def matching_svr(model: AnnealedRegressor) -> Standardised:
    """Return the SVR that `model` approximates: the same kernel, ε and C.

    Parameters
    ----------
    model : QSVR or QSVREnsemble
        It need not be fitted.

    Returns
    -------
    scikit-learn regressor
        Unfitted. It takes the same arrays and DataFrames as `qviz.QSVR`.

    Examples
    --------
    >>> import qviz
    >>> from qviz.svm.baselines import matching_svr
    >>> matching_svr(qviz.QSVR(K=3, B=2, P=0)).regressor.C
    7.0
    """
    svr = SVR(C=model.C or model.encoding().high, epsilon=model.epsilon, gamma=model.gamma)
    return Standardised(svr, model.scale, model.kernel)


def tuned_svr(scale: bool = True, epsilon: float = 0.1) -> Standardised:
    """Return an SVR that picks C and the RBF width by four-fold cross-validation in its training rows.

    Parameters
    ----------
    scale : bool
        Whether to standardise the features and the target on the training rows.
    epsilon : float
        Half the width of the tube within which errors are free, in units of the scaled target.

    Returns
    -------
    scikit-learn regressor
        Unfitted. It takes the same arrays and DataFrames as `qviz.QSVR`.

    Examples
    --------
    >>> import numpy as np
    >>> from qviz.svm.baselines import tuned_svr
    >>> x = np.linspace(0, 6, 30)[:, None]
    >>> tuned_svr().fit(x, np.sin(x[:, 0])).score(x, np.sin(x[:, 0])) > 0.95
    True
    """
    return _CrossValidated(SVR(epsilon=epsilon), scale)


def least_squares(scale: bool = True) -> Standardised:
    """Return a linear regression without regularisation, which often fails badly on 20 rows.

    Parameters
    ----------
    scale : bool
        Whether to standardise the features and the target on the training rows.

    Returns
    -------
    scikit-learn regressor
        Unfitted. It takes the same arrays and DataFrames as `qviz.QSVR`.

    Examples
    --------
    >>> from qviz.svm.baselines import least_squares
    >>> least_squares().fit([[0], [1], [2]], [1, 3, 5]).predict([[10]]).round(6).tolist()
    [21.0]
    """
    return Standardised(LinearRegression(), scale)
