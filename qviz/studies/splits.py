"""Which rows train a regressor, which tune it and which test it."""

from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import QuantileTransformer
from sklearn.utils import check_X_y

from qviz import limits

MOST_SPLITS = 1_000
FEWEST_SCORED = 2


class Split(NamedTuple):
    """Row numbers, counted from 0."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Splits:
    """A table's rows and the ways to divide them; `splits[i]` is the i-th.

    Under the "fair" protocol, rows of one group stay together, and the validation rows are set aside once,
    so that no split trains or tests on them. "report" is the RAISE report's, which leaks: it transforms
    all rows to quantiles together, and ignores groups.
    """

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    splits: int = 10
    train_size: int = 20
    test_size: int = 1_000
    """The most rows to test on, and the most to validate on."""
    protocol: str = "fair"
    random_state: int = 0
    room_for: int = 0
    """A larger `train_size` to leave room for, so that several sizes share their validation rows."""
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """The splits, and results that depend on these rows and on no setting of the annealing."""

    OPTIONS = ("splits", "train_size", "test_size", "protocol", "random_state")

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, **options: Any) -> Self:
        """Validate a table. Without `groups`, rows with equal features form a group."""
        try:
            features, target = check_X_y(X, y, dtype=float, y_numeric=True, order="C")
            target = target.astype(float)
        except (ValueError, TypeError) as error:
            cause = str(error).splitlines()[0].rstrip(".:")
            raise ValueError(f"X and y must be rows of finite numbers, a target to each: {cause}.") from error
        limits.check(len(target), limits.TABLE_ROWS, "rows", "Take a sample of them.")
        if np.ptp(target) == 0:
            raise ValueError("The target has one value in every row, so there is nothing to predict.")
        if not np.ptp(features, axis=0).any():
            raise ValueError("Every feature has one value in every row. Choose features that vary.")
        if groups is None:
            # Adding zero gives −0 the bits of 0.
            groups = pd.util.hash_pandas_object(pd.DataFrame(features + 0.0), index=False)
        if np.shape(groups) != target.shape:
            raise ValueError(f"groups must hold one value for each of the {len(target):,} rows.")
        if options.get("protocol") == "report":
            quantiles = QuantileTransformer(n_quantiles=min(50, len(target)), random_state=0)
            features = quantiles.fit_transform(features)
            target = quantiles.fit_transform(target[:, None])[:, 0]
        return cls(features, target, pd.factorize(pd.Series(groups), use_na_sentinel=False)[0], **options)

    def __post_init__(self) -> None:
        if self.protocol not in ("fair", "report"):
            raise ValueError(f'protocol must be "fair" or "report", not {self.protocol!r}.')
        for name, least in (("splits", 1), ("train_size", 2), ("test_size", 2), ("random_state", 0)):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < least:
                raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
        limits.check(self.splits, MOST_SPLITS, "splits", "Ask for fewer.")
        count = len(self.y)
        most = count // 2 - FEWEST_SCORED if self.protocol == "report" else count - 3 * FEWEST_SCORED
        if self.train_size > most:
            way_out = f"Train on at most {most:,}." if most >= 2 else "At least 8 are needed."
            raise ValueError(
                f"{count:,} rows are too few to train on {self.train_size:,} and test. {way_out}"
            )

    def __len__(self) -> int:
        return self.splits

    def __getitem__(self, index: int) -> Split:
        if not 0 <= index < self.splits:
            raise IndexError(index)
        if index not in self.memo:
            self.memo[index] = Split(*(rows.copy() for rows in self._make(index)))
        return self.memo[index]

    def _make(self, index: int) -> tuple[np.ndarray, ...]:
        if self.protocol == "report":
            rows = np.arange(len(self.y))
            train, test = train_test_split(rows, test_size=0.5, random_state=self.random_state + index)
            validation = train[self.train_size :]
        else:
            rng = np.random.default_rng([self.random_state, index + 1])
            validation, others = self._set_aside
            train, test = self._divide(others, max(self.train_size, len(others) // 2), rng)
            if len(train) < self.train_size or min(len(validation), len(test)) < FEWEST_SCORED:
                raise ValueError(
                    f"The rows form {self.groups.max() + 1:,} groups of repeats, too few to keep each on one "
                    "side of a split. Train on fewer rows, add features, or give each row a group of its own."
                )
        return (train[: self.train_size], validation[: self.test_size], test[: self.test_size])

    def seed(self, index: int) -> int:
        """Return the seed that every sampler gets on a split."""
        return int(np.random.SeedSequence([self.random_state, index]).generate_state(1)[0])

    @cached_property
    def _set_aside(self) -> tuple[np.ndarray, np.ndarray]:
        """The validation rows, which are the same for any `train_size` up to half, and the others."""
        count = len(self.y)
        size = max(min(count // 4, (count - max(self.train_size, self.room_for)) // 2), FEWEST_SCORED)
        return self._divide(np.arange(count), size, np.random.default_rng([self.random_state, 0]))

    def _divide(self, rows: np.ndarray, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return whole groups that hold `size` rows or just more, and the other rows, each shuffled."""
        rows = rng.permutation(rows)
        place = rng.permutation(self.groups.max() + 1)[self.groups[rows]]
        first = place <= np.searchsorted(np.bincount(place).cumsum(), size)
        return rows[first], rows[~first]
