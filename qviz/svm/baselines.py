"""The classical regressors that a Q-SVR is compared with. Each scales its data as the Q-SVR does."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from qviz.svm.qsvr import AnnealedRegressor


def matching_svr(model: AnnealedRegressor) -> BaseEstimator:
    """Return the SVR that `model` approximates: the same ε and RBF width, and the C of its encoding."""
    return _scaled(SVR(C=float(model.encoding().high), epsilon=model.epsilon, gamma=model.gamma), model.scale)


def tuned_svr(scale: bool = True) -> BaseEstimator:
    grid = {"C": [0.3, 1, 10, 100], "gamma": ["scale", 0.01], "epsilon": [0.1]}
    folds = KFold(3, shuffle=True, random_state=0)
    return _scaled(GridSearchCV(SVR(), grid, cv=folds, scoring="neg_mean_squared_error"), scale)


def least_squares(scale: bool = True) -> BaseEstimator:
    return _scaled(LinearRegression(), scale)


def _scaled(model: Any, scale: bool) -> BaseEstimator:
    if not scale:
        return model
    return TransformedTargetRegressor(make_pipeline(StandardScaler(), model), transformer=StandardScaler())
