import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

from qviz.alignment import gaussian_peak, landscape, peak_fits, period, toy_data, toy_landscape, toy_mean
from qviz.alignment.toy import COLUMNS, paper_width, toy_curve


def by_definition(x, y, gammas):
    ideal = np.outer(y, y)
    kernels = (np.cos(gamma * np.subtract.outer(x, x) / 2) ** 2 for gamma in gammas)
    return np.array([(K * ideal).sum() / np.sqrt((K * K).sum() * (ideal * ideal).sum()) for K in kernels])


@given(
    seed=st.integers(0, 2**32),
    n=st.integers(1, 40),
    count=st.integers(1, 150),
    start=st.floats(-3000, 3000),
    span=st.floats(-3000, 3000),
    offset=st.sampled_from([0, -7, 1e6]),
)
@pytest.mark.parametrize("jitter", [0, 1e-7, 5], ids=["even", "nearly even", "uneven"])
def test_landscape_equals_the_gram_definition(jitter, seed, n, count, start, span, offset):
    rng = np.random.default_rng(seed)
    x = offset + rng.choice(rng.normal(size=n), n)
    y = rng.choice([-1, 1], n, p=[0.2, 0.8])
    gammas = np.linspace(start, start + span, count) + jitter * rng.normal(size=count)
    np.testing.assert_allclose(landscape(x, y, gammas), by_definition(x, y, gammas), rtol=0, atol=1e-9)


@pytest.mark.parametrize("spread", [0, 1e-9, 1, 40])
def test_dense_uneven_angles_are_interpolated_to_the_definition(spread, monkeypatch):
    monkeypatch.delattr("qviz.alignment.fourier.run_blocks")  # the direct sum
    rng = np.random.default_rng(0)
    x, y = 5 + spread * rng.exponential(size=100), rng.choice([-1, 1], 100, p=[0.3, 0.7])
    gammas = rng.uniform(-7, 3, 1500) + 900
    expected = by_definition(x, y, gammas[:200])
    np.testing.assert_allclose(landscape(x, y, gammas)[:200], expected, rtol=0, atol=1e-9)


def test_a_numpy_integer_does_not_overflow():
    n = np.int32(70_001)
    assert gaussian_peak(n) == gaussian_peak(70_001)
    assert toy_landscape(n, period(n) / 2) == pytest.approx(0.5**0.5)


def test_landscape_is_right_across_its_blocks():
    n = 20_001
    even = np.linspace(-30, 30, 61) + period(n) / 2
    for gammas in (even, np.delete(even, 3), even[:20]):
        np.testing.assert_allclose(landscape(*toy_data(n), gammas), toy_landscape(n, gammas), atol=1e-9)


@pytest.mark.parametrize("n", [2, 3, 4, 5, 10, 101, 200])
def test_both_forms_hold_at_and_beside_the_singular_points(n):
    singular = period(n) * np.arange(-16, 17) / 4
    for gammas in (singular, singular + 1e-9, singular + 0.3):
        expected = by_definition(*toy_data(n), gammas)
        np.testing.assert_allclose(toy_landscape(n, gammas), expected, rtol=0, atol=1e-9)
        np.testing.assert_allclose(landscape(*toy_data(n), gammas), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("n", "curvature", "formula", "mean", "height"),
    [
        (2, 1.41421, 1.41421, 0.336433, 0.70711),
        (4, 2.44949, 2.44949, 0.185126, 0.70711),
        (10, 3.08697, 3.08697, 0.076382, 0.70711),
        (50, 3.39346, 3.39346, 0.015367, 0.70711),
        (200, 3.44669, 3.44669, 0.003843, 0.70711),
        (5, 3.07482, 2.66667, 0.179835, 0.72111),
    ],
)
def test_the_toy_has_its_known_widths_and_means(n, curvature, formula, mean, height):
    mu, sigma = gaussian_peak(n)
    measured = (mu, sigma, paper_width(n), toy_mean(n), toy_landscape(n, mu))
    assert measured == pytest.approx((np.pi * (n - 1), curvature, formula, mean, height), abs=1e-5)


@given(st.integers(2, 60))
def test_the_gaussian_has_the_landscapes_curvature(n):
    mu, sigma = gaussian_peak(n)
    left, top, right = by_definition(*toy_data(n), mu + np.array([-1e-3, 0, 1e-3]))
    assert sigma == pytest.approx(1e-3 * np.sqrt(top / (2 * top - left - right)), rel=1e-5)


@pytest.mark.parametrize("n", [2, 3, 10, 101])
def test_the_least_squares_gaussian_is_scipys(n):
    def bell(gamma, height, mu, sigma):
        return height * np.exp(-0.5 * ((gamma - mu) / sigma) ** 2)

    paper, fitted = peak_fits(n)
    gammas = paper.mu + np.linspace(-1, 1, 101) * period(n) / n
    values = by_definition(*toy_data(n), gammas)
    best, _ = curve_fit(bell, gammas, values, (0.6, paper.mu + 0.3, 2))
    assert fitted[:3] == pytest.approx(best, abs=1e-4)
    assert fitted.residual == pytest.approx(np.sqrt(np.mean((bell(gammas, *best) - values) ** 2)))
    assert fitted.residual < paper.residual


@given(st.integers(2, 10_000), st.floats(0.3, 0.5), st.sampled_from([1e-7, 1e-3, 0.03, 0.3, 1]))
def test_a_drawn_curve_spans_what_the_landscape_spans_in_every_column(n, start, width):
    low, high = start * period(n), (start + width) * period(n)
    gammas, values = toy_curve(n, low, high)
    dense = np.linspace(low, high, COLUMNS * max(20, int(n * width / 15)), endpoint=False)
    true = toy_landscape(n, dense).reshape(COLUMNS, -1)
    edges = np.linspace(low, high, COLUMNS + 1)
    assert len(gammas) <= 2 * COLUMNS + 2
    for column in range(COLUMNS):
        # The line through a column is set by its own points and its neighbours'.
        near = values[(gammas >= edges[max(column - 1, 0)]) & (gammas <= edges[min(column + 2, COLUMNS)])]
        assert near.max() >= 0.98 * true[column].max() - 1e-9
        assert near.min() <= true[column].min() + 0.02 * true[column].max() + 1e-9


@pytest.mark.parametrize("high", [0.0, 1e15, np.nan])
def test_an_empty_or_vast_range_is_refused_before_allocating(high):
    with pytest.raises(ValueError, match="up to 100 periods"):
        toy_curve(10, 0.0, high)


def test_any_two_labels_give_the_same_landscape():
    x, y = toy_data(7)
    for labels in (y > 0, (y + 1) // 2, np.where(y > 0, "clear", "cloud")):
        assert landscape(x, labels, [1, 2]) == pytest.approx(by_definition(x, y, [1, 2]))


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([0, np.nan], [1, -1], "NaN"),
        ([0, 1], [1, np.nan], "NaN"),
        ([0, 1], ["ice", None], "missing labels"),
        ([0, 1], [1], "Give each point a label"),
        ([], [], "Give each point a label"),
        ([0, 1, 2], [0, 1, 2], "two classes"),
        ([[0, 1], [2, 3]], [1, -1], "one number a point"),
    ],
)
def test_bad_input_is_refused_by_name(x, y, message):
    with pytest.raises(ValueError, match=message):
        landscape(x, y, [1.0])
