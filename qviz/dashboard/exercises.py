"""The check that follows each lesson's coding exercise."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def check_answer(
    answer: Any,
    expected: ArrayLike,
    hint: str = "",
    mistakes: Mapping[str, ArrayLike] | None = None,
    tolerance: float = 1e-6,
) -> None:
    """Print whether a student's numbers are right and, if not, how they differ.

    A wrong answer raises nothing, so that the rest of a notebook still runs.

    Parameters
    ----------
    answer : object
        What the student's code gave. `...` or None means that it is not written yet.
    expected : array-like
        The right number or numbers.
    hint : str
        Shown unless the answer is right or is one of the `mistakes`.
    mistakes : dict, optional
        The feedback for each likely slip, and the numbers which that slip gives.
    tolerance : float
        The absolute or relative difference that still counts as equal.

    Examples
    --------
    >>> import qviz
    >>> qviz.check_answer([1, 4], [1, 4])
    Correct.
    >>> qviz.check_answer([2, 4], [1, 4], mistakes={"You doubled instead of squaring.": [2, 4]})
    Not yet. You doubled instead of squaring.
    """
    if answer is None or answer is ...:
        return print(f"Not written yet: make the function return its result. {hint}".strip())
    try:
        given = np.asarray(answer, float)
    except (TypeError, ValueError):
        return print(f"Not yet. The result should be numbers, not {answer!r:.60}. {hint}".strip())

    def equals(values: ArrayLike) -> bool:
        return given.shape == np.shape(values) and np.allclose(given, values, tolerance, tolerance)

    if equals(expected):
        return print("Correct.")
    slips = [feedback for feedback, values in (mistakes or {}).items() if equals(values)]
    feedback = slips[0] if slips else f"{_difference(given, np.asarray(expected, float), tolerance)} {hint}"
    print(f"Not yet. {feedback}".strip())


def _difference(given: np.ndarray, expected: np.ndarray, tolerance: float) -> str:
    if given.shape != expected.shape:
        yours, right = (f"an array of shape {a.shape}" if a.ndim else "one number" for a in (given, expected))
        return f"The result is {yours}, but should be {right}."
    first = tuple(np.argwhere(~np.isclose(given, expected, tolerance, tolerance))[0].tolist())
    place = f"Entry {list(first)}" if first else "The result"
    return f"{place} is {given[first]:.7g}, but should be {expected[first]:.7g}."
