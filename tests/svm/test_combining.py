import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR

from qviz.svm.combining import TrainingSet, read_weights, reads_used
from qviz.svm.rules import RULES


def example(seed, reads):
    rng = np.random.default_rng(seed)
    rows = TrainingSet(rbf_kernel(rng.random((6, 2)), gamma=3), rng.random(6), 0.05, 1.0)
    return rows, rng.integers(-4, 5, (reads, 6)) / 4


def residuals(rows, d):
    r = rows.y - rows.gram @ d
    free = [r[n] - rows.epsilon * np.sign(d[n]) for n in range(len(d)) if 1e-9 < abs(d[n]) < rows.C - 1e-9]
    return r - np.mean(free or r)


@given(st.integers(0, 999), st.integers(1, 9))
def test_the_seven_rules_follow_their_formulas(seed, reads):
    rows, d = example(seed, reads)
    u = np.array([1 / np.mean(residuals(rows, each) ** 2) for each in d])
    v = np.array([1 / np.log(np.cosh(residuals(rows, each))).sum() for each in d])
    one = np.eye(reads)
    expected = [u / u.sum(), softmax(u), v / v.sum(), softmax(v), one[u.argmax()], one.mean(axis=0), one[0]]
    for rule, weights in zip(RULES, expected, strict=False):
        assert read_weights(rule, d, rows) == pytest.approx(weights), rule


@given(st.integers(0, 999), st.integers(1, 12))
def test_pqsvr_keeps_the_best_window_of_neighbours(seed, reads):
    rows, d = example(seed, reads)

    def error(each):
        return np.mean(residuals(rows, each) ** 2)

    ranked = np.array(sorted(d, key=error))
    windows = [ranked[start : start + size] for start in range(reads) for size in range(1, 6)]
    best = min(error(read_weights("logcosh", window, rows) @ window) for window in windows)
    assert error(read_weights("pqsvr", d, rows) @ d) == pytest.approx(best)


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "mean"])
def test_a_perfect_fit_takes_all_the_weight(rule):
    rows = TrainingSet(np.eye(2), np.array([1.0, -1.0]), 0.0, 2.0)
    assert read_weights(rule, np.array([[1.0, -1.0], [0.0, 0.5]]), rows) == pytest.approx([1, 0])


def test_the_bias_is_libsvms_at_its_solution():
    x = np.linspace(0, 3, 15)[:, None]
    svr = SVR(C=0.5, gamma=1, epsilon=0.1, tol=1e-9).fit(x, np.exp(x[:, 0] / 2))
    d = np.zeros(15)
    d[svr.support_] = svr.dual_coef_[0]
    rows = TrainingSet(rbf_kernel(x, gamma=1), np.exp(x[:, 0] / 2), 0.1, 0.5)
    assert rows.bias(d) == pytest.approx(svr.intercept_[0], abs=1e-6)


def test_the_fraction_used_is_rounded_down_but_never_under_two():
    assert [reads_used("mse", *case) for case in [(0.004, 1000), (0.004, 64), (0.29, 100)]] == [4, 2, 29]
