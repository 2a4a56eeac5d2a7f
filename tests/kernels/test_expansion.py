import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax

from qviz.kernels.expansion import KernelExpansion
from qviz.kernels.quantum import QuantumKernel
from qviz.kernels.rbf import RBF, gram


def kernel(X, Y, gamma):
    return np.exp(-gamma * cdist(X, Y, "sqeuclidean"))


def test_gram_stays_accurate_far_from_the_origin():
    X = np.random.default_rng(0).normal(1e7, 1, (30, 3))
    assert gram(X, X[:9], 0.4) == pytest.approx(kernel(X, X[:9], 0.4), abs=1e-9)


@given(
    rows=st.integers(1, 600),
    bands=st.sampled_from([1, 3, 4, 9, 250]),
    points=st.integers(1, 70),
    classes=st.integers(2, 7),
    dtype=st.sampled_from(["uint16", "float32", "float64"]),
    angle=st.booleans(),
)
def test_the_fused_loop_gives_float64s_winner_and_probabilities(rows, bands, points, classes, dtype, angle):
    rng = np.random.default_rng(rows)
    X = rng.normal(30_000, 200, (rows, bands)).astype(dtype, order="F")
    mean, spread = rng.normal(30_000, 20, bands), rng.uniform(100, 300, bands)
    tau, bias = rng.normal(size=(points, classes)), rng.normal(size=classes)
    scaled, support = (X - mean) / spread, rng.normal(size=(points, bands))
    if angle:
        expansion = KernelExpansion(support, tau, QuantumKernel("angle", gamma=bands**-0.5), bias)
        values = np.prod(np.cos((scaled[:, None] - support) / bands**0.5 / 2) ** 2, axis=-1)
    else:
        expansion = KernelExpansion(support, tau, RBF(1 / bands), bias)
        values = kernel(scaled, support, 1 / bands)
    exact = values @ tau + bias
    assert np.array_equal(expansion.winners(X, mean, spread), exact.argmax(axis=1))
    assert expansion.probabilities(X, mean, spread) == pytest.approx(softmax(exact, axis=1), abs=1e-4)
    assert expansion.decision((X - mean) / spread) == pytest.approx(exact)


@pytest.mark.parametrize(("distance", "gap"), [(1, 1e-8), (12, 1), (1e30, 1)])
def test_what_float32_cannot_decide_is_decided_in_float64(distance, gap):
    rng = np.random.default_rng(0)
    points, X = rng.normal(size=(40, 2)), distance * rng.normal(size=(2_000, 2))
    tau = rng.normal(size=(40, 1)) + gap * rng.normal(size=(40, 3))
    expected = (kernel(X, points, 1) @ tau).argmax(axis=1)
    assert np.mean(KernelExpansion(points, tau, RBF(1)).winners(X) == expected) > 0.999


def test_one_output_wins_where_it_is_positive():
    X = np.random.default_rng(0).normal(size=(300, 2))
    expansion = KernelExpansion(X[:20], X[:20, 0], RBF(1), bias=0.2)
    assert np.array_equal(expansion.winners(X), expansion.decision(X) > 0)
