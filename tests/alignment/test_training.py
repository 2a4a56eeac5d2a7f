import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qviz.alignment import ascend, toy_data
from qviz.kernels.separable import alignment_gradient, separable_features


def gram(X, gammas):
    return np.prod(np.cos(gammas * (X[:, None] - X) / 2) ** 2, axis=2)


@given(st.integers(0, 2**32), st.integers(1, 4))
def test_features_alignment_and_gradient_agree_with_the_gram_matrix(seed, qubits):
    def alignment(gammas):
        return y @ gram(X, gammas) @ y / (len(y) * np.linalg.norm(gram(X, gammas)))

    rng = np.random.default_rng(seed)
    X, y, gammas = rng.random((11, qubits)), rng.choice([-1.0, 1.0], 11), rng.uniform(-9, 9, qubits)
    features = separable_features(X, gammas)
    value, slope = alignment_gradient(X, y, gammas)
    np.testing.assert_allclose(features @ features.T, gram(X, gammas), atol=1e-12)
    assert value == pytest.approx(alignment(gammas))
    steps = 1e-5 * np.eye(qubits)
    assert slope == pytest.approx(
        [(alignment(gammas + h) - alignment(gammas - h)) / 2e-5 for h in steps], abs=1e-8
    )


@given(st.integers(2, 300), st.integers(1, 20), st.sampled_from(["adjacent", "random"]))
def test_growing_costs_the_same_to_within_one_pass_and_ends_on_every_point(n, steps, grow):
    costs = ascend(*toy_data(n), [1.0], steps, grow=grow, random_state=0).costs
    assert (steps - 1) * n < costs[-1] <= steps * n
    assert costs[-1] - costs[-2] == n


def test_ascent_ignores_units_and_constant_features():
    x, y = toy_data(10)
    plain = ascend(x, y, [26.0])
    scaled = ascend(np.column_stack([1000 * x, np.full(10, 0.1)]), y, [0.026, 1.0])
    assert plain.gammas[-1, 0] == pytest.approx([9 * np.pi])
    assert scaled.gammas[-1, 0] == pytest.approx([9 * np.pi / 1000, 1.0])
