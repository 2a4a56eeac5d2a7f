import numpy as np
import pytest

from qviz import QMSVM, QSVC, QSVR
from qviz.annealing import Encoding, Problem
from qviz.kernels.rbf import gram


@pytest.fixture
def small():
    """Twelve bits, neither convex nor evenly spaced."""
    rng = np.random.default_rng(0)
    return Problem(rng.normal(size=(6, 6)), rng.normal(size=6), Encoding([0.3, 1.0], origin=-0.5), 2.0)


@pytest.fixture(scope="session")
def model_problem():
    """Return a function that builds one of the estimators' own problems."""

    def build(model="QSVR", rows=20, seed=0, **parameters):
        rng = np.random.default_rng(seed)
        X, labels = rng.normal(size=(rows, 4)), np.arange(rows) % 3
        if model == "QSVR":
            return QSVR(**parameters).formulate(X, np.tanh(X[:, 0]) + X[:, 1] / 3)
        if model == "QSVC":
            return QSVC(sampler="random", **parameters).fit(X + labels[:, None], labels > 0).problem_
        return QMSVM().formulate(gram(X, X, parameters.get("gamma", 0.3)), labels, 3)

    return build
