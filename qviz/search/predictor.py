"""Predicting how training runs end from how they begin.

Losses span orders of magnitude and diverge, and twenty examples cannot teach a regressor their scale. So
everything is a rank among the runs begun so far, and the regressor learns only how far a run overtakes
or falls behind between the last epoch seen and the end. Where no run overtakes, it ranks by the last value.
"""

import math
from typing import Any

import numpy as np
from sklearn.base import clone

from qviz.search.methods import PREDICTORS
from qviz.svm.baselines import least_squares, matching_svr
from qviz.svm.qsvr import QSVR
from qviz.svm.qsvr_ensemble import QSVREnsemble

FEWEST_EXAMPLES = 2


def regressor(predictor: Any, rows: int, **settings: Any) -> Any:
    """Return an unfitted regressor for `rows` examples, from a name in `PREDICTORS` or any regressor.

    `settings` go to the Q-SVR. The ensemble always has at least two blocks, or it would be the Q-SVR.
    """
    if not isinstance(predictor, str):
        return clone(predictor)
    models = {
        # With ξ given, the model is the annealed one alone, as in the report.
        "qsvr": lambda: QSVR(xi=0.1, **settings),
        "ensemble": lambda: QSVREnsemble(block_size=int(np.clip((rows + 1) // 2, 2, 20)), **settings),
        "svr": lambda: matching_svr(QSVR()),
        "least-squares": least_squares,
        "random-bits": lambda: QSVR(xi=0.1, **settings).set_params(sampler="random"),
    }
    if predictor not in models:
        raise ValueError(f"There is no predictor {predictor!r}. Choose from {', '.join(PREDICTORS)}.")
    return models[predictor]()


def curve_features(partial: np.ndarray, hyperparameters: np.ndarray | None = None) -> np.ndarray:
    """Return each partial curve's last loss, early loss and recent change, then its hyperparameters."""
    seen = partial.shape[1]
    with np.errstate(invalid="ignore", over="ignore"):
        early = partial[:, : math.ceil(seen / 4)].mean(axis=1)
        change = partial[:, -1] - partial[:, (seen - 1) // 2]
    extra = () if hyperparameters is None else (hyperparameters,)
    features = np.column_stack([partial[:, -1], early, change, *extra])
    return np.where(np.isnan(features), np.inf, features)


class CurvePredictor:
    """`model`, fitted to the `final` losses of rows `examples` of `features` (see `curve_features`).

    The other rows only set the scale of the ranks. An infinite final loss is a run that failed later.
    """

    def __init__(self, model: Any, features: np.ndarray, examples: np.ndarray, final: np.ndarray) -> None:
        self._sorted = np.sort(features, axis=0)
        ranks = self._ranks(features[examples])
        # The k-th best at the end takes the place that the k-th best holds now.
        by_final = np.lexsort((ranks[:, 0], final))
        places = np.empty(len(final))
        places[by_final] = np.sort(ranks[:, 0])
        self._model = model.fit(ranks, places - ranks[:, 0])
        ended = np.isfinite(final[by_final])
        self._now, self._final = np.sort(features[examples, 0])[ended], final[by_final][ended]

    def place(self, features: np.ndarray) -> np.ndarray:
        """Return each run's predicted place at the end: about 0 for the best and 1 for the worst."""
        ranks = self._ranks(features)
        return ranks[:, 0] + self._model.predict(ranks)

    def loss(self, places: np.ndarray) -> np.ndarray:
        """Return the final loss that goes with each place, or NaN if no example ended with a loss."""
        if not len(self._final):
            return np.full(len(places), np.nan)
        alive = self._sorted[np.isfinite(self._sorted[:, 0]), 0]
        # Take the loss that holds each place now, and add the change that the examples had from there.
        current = np.interp(places * len(self._sorted) - 0.5, np.arange(len(alive)), alive)
        return current + np.interp(current, self._now, self._final - self._now)

    def _ranks(self, features: np.ndarray) -> np.ndarray:
        pairs = zip(self._sorted.T, features.T, strict=True)
        counts = [known.searchsorted(new, "left") + known.searchsorted(new, "right") for known, new in pairs]
        return np.transpose(counts) / (2 * len(self._sorted))
