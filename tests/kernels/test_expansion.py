import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from qviz.kernels.expansion import KernelExpansion, gram
from qviz.svm.one_versus_one import one_versus_one, vote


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
)
def test_the_fused_loop_gives_float64s_winner_and_lead(rows, bands, points, classes, dtype):
    rng = np.random.default_rng(rows)
    X = rng.normal(30_000, 200, (rows, bands)).astype(dtype, order="F")
    mean, spread = rng.normal(30_000, 20, bands), rng.uniform(100, 300, bands)
    tau, bias = rng.normal(size=(points, classes)), rng.normal(size=classes)
    expansion = KernelExpansion(rng.normal(size=(points, bands)), tau, 1 / bands, bias)
    exact = kernel((X - mean) / spread, expansion.points, 1 / bands) @ tau + bias
    index, lead = expansion.winner(X, mean, spread)
    assert np.array_equal(index, exact.argmax(axis=1))
    assert lead == pytest.approx(np.diff(np.sort(exact))[:, -1], abs=1e-4)
    assert expansion.decision((X - mean) / spread) == pytest.approx(exact)


@pytest.mark.parametrize(("distance", "gap"), [(1, 1e-8), (12, 1), (1e30, 1)])
def test_what_float32_cannot_decide_is_decided_in_float64(distance, gap):
    rng = np.random.default_rng(0)
    points, X = rng.normal(size=(40, 2)), distance * rng.normal(size=(2_000, 2))
    tau = rng.normal(size=(40, 1)) + gap * rng.normal(size=(40, 3))
    expected = (kernel(X, points, 1) @ tau).argmax(axis=1)
    assert np.mean(KernelExpansion(points, tau, 1).winner(X)[0] == expected) > 0.999


def test_one_output_wins_where_it_is_positive():
    X = np.random.default_rng(0).normal(size=(300, 2))
    expansion = KernelExpansion(X[:20], X[:20, 0], 1, bias=0.2)
    assert np.array_equal(expansion.winner(X)[0], expansion.decision(X) > 0)


@pytest.mark.parametrize("classes", [2, 3, 16])
def test_our_one_versus_one_vote_is_libsvms(classes):
    rng = np.random.default_rng(0)
    X = rng.normal(5, 3, (1_500, 3))
    model = one_versus_one().fit(X[:200], 10 + rng.integers(classes, size=200))
    assert np.array_equal(vote(model, X), model.predict(X))


@pytest.mark.parametrize("svc", [SVC(gamma=5), SVC(gamma="scale"), SVC(kernel="linear")], ids=str)
def test_the_vote_follows_the_svcs_own_kernel(svc):
    rng = np.random.default_rng(0)
    X, y = rng.normal(5, 3, (600, 3)), rng.integers(3, size=200)
    for model in (svc, make_pipeline(MinMaxScaler(), svc)):
        assert np.array_equal(vote(model.fit(X[:200], y), X), model.predict(X))
