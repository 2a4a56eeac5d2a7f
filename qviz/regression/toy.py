"""A regression in one dimension, where the whole of a model can be drawn."""

from typing import Any, NamedTuple

import numpy as np

from qviz.regression.methods import bounded_svr
from qviz.svm.baselines import Standardised
from qviz.svm.qsvr import QSVR

NOISE = 0.15


class ToyFit(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    model: QSVR
    svr: Standardised


def wave(x: np.ndarray) -> np.ndarray:
    return np.sin(2 * np.pi * x)


def noisy_wave(rows: int, random_state: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(random_state)
    x = (np.arange(rows) + rng.random(rows)) / rows
    return x, wave(x) + rng.normal(0, NOISE, rows)


def fit_toy(rows: int = 20, random_state: int = 0, **parameters: Any) -> ToyFit:
    """Fit a `QSVR` and its matching SVR to noisy points of one period of a sine."""
    x, y = noisy_wave(rows, random_state)
    model = QSVR(random_state=random_state, **parameters).fit(x[:, None], y)
    return ToyFit(x, y, model, bounded_svr(model).fit(x[:, None], y))
