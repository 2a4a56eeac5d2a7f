"""Drawing rows at random, equally many from each class."""

import numpy as np


def balanced_draw(
    labels: np.ndarray, size: int, rng: np.random.Generator, preference: float | np.ndarray = 1.0
) -> np.ndarray:
    """Return `size` distinct random rows, or all, taking the classes in turn and in sorted order.

    Every start of the result is therefore balanced too, until a class runs out and the others carry on.
    Within its class, a row's chance is proportional to its `preference`.
    """
    keys = rng.exponential(size=len(labels)) / preference
    # Only a class's `size` lowest keys can be drawn, and sorting all of a scene's would be slow.
    classes = (np.flatnonzero(labels == label) for label in np.unique_values(labels))
    rows = np.concatenate(
        [each[np.argpartition(keys[each], min(size, len(each) - 1))[:size]] for each in classes]
    )
    return rows[lowest_in_turn(labels[rows], keys[rows])[:size]]


def lowest_in_turn(labels: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return all rows: each class's row of lowest key, then each one's second lowest, and so on."""
    return np.lexsort((labels, place_in_class(labels, keys)))


def place_in_class(labels: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return each row's rank by key within its class, from 0."""
    order = np.lexsort((keys, labels))
    places = np.empty(len(order), int)
    places[order] = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return places
