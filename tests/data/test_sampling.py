import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from qviz.data.sampling import balanced_draw, lowest_in_turn


@given(st.lists(st.integers(1, 30), min_size=2, max_size=5), st.integers(5, 60))
def test_a_draw_is_as_even_as_the_classes_allow(counts, size):
    labels = np.repeat(np.arange(len(counts)), counts)
    rows = balanced_draw(labels, size, np.random.default_rng(0))
    drawn = np.bincount(labels[rows])
    assert len(set(rows)) == min(size, len(labels))
    assert all((drawn == counts) | (drawn >= drawn.max() - 1))


def test_a_row_is_drawn_in_proportion_to_its_preference():
    rng, labels, preference = np.random.default_rng(0), np.zeros(2), np.array([1.0, 3.0])
    second = np.mean([balanced_draw(labels, 1, rng, preference) for _ in range(2000)])
    assert abs(second - 0.75) < 0.03


def test_classes_take_turns_from_their_lowest_keys():
    labels, keys = np.array([1, 1, 1, -1, -1]), np.array([0.3, 0.1, 0.2, 0.9, 0.8])
    assert lowest_in_turn(labels, keys).tolist() == [4, 1, 3, 2, 0]
