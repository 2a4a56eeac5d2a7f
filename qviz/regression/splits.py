"""Which rows train a regressor, which tune it and which test it."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from numbers import Integral
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import QuantileTransformer
from sklearn.utils import check_X_y

from qviz import limits
from qviz.svm.features import Encoded, TableEncoder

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

    X: Any
    """An array of floats, which is quickest, or a DataFrame if there are categories or gaps."""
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
    columns: tuple[Any, ...] = ()
    """The features' names, if they came as a DataFrame."""

    OPTIONS = ("splits", "train_size", "test_size", "protocol", "random_state")

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, **options: Any) -> Self:
        """Validate an array or the X of `choose_columns`. By default, equal features make a group."""
        columns = tuple(X.columns) if isinstance(X, pd.DataFrame) else ()
        features, target = _checked(X, y)
        limits.check(len(target), limits.TABLE_ROWS, "rows", "Take a sample of them.")
        frame = pd.DataFrame(features)
        if np.ptp(target) == 0:
            raise ValueError("The target has one value in every row, so there is nothing to predict.")
        if _row_hashes(frame).nunique() == 1:
            raise ValueError("Every feature has one value in every row. Choose features that vary.")
        numbers = frame.select_dtypes("number").columns
        if groups is None:
            # Cases that share only their categories are no repeats, and a model must see each category.
            measured = isinstance(features, np.ndarray) or (frame[numbers].nunique() > 2).any()
            groups = _row_hashes(frame if measured else pd.concat([frame, pd.Series(target)], axis=1))
        if np.shape(groups) != target.shape:
            raise ValueError(f"groups must hold one value for each of the {len(target):,} rows.")
        if options.get("protocol") == "report":
            quantiles = QuantileTransformer(n_quantiles=min(50, len(target)), random_state=0)
            if isinstance(features, np.ndarray):
                features = quantiles.fit_transform(features)
            elif len(numbers):
                features[numbers] = quantiles.fit_transform(features[numbers].to_numpy())
            target = quantiles.fit_transform(target[:, None])[:, 0]
        codes = pd.factorize(pd.Series(groups), use_na_sentinel=False)[0]
        return cls(features, target, codes, columns=columns, **options)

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
        return self.cached(Splits._make, index)

    def __getstate__(self) -> dict[str, Any]:
        # The caches stay behind when the splits travel to a worker.
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def cached(self) -> Callable[..., Any]:
        """`cached(function, *arguments)` is `function(self, *arguments)`, cached with these splits."""
        return lru_cache(4 * MOST_SPLITS)(lambda function, *arguments: function(self, *arguments))

    def _make(self, index: int) -> Split:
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
        parts = train[: self.train_size], validation[: self.test_size], test[: self.test_size]
        return Split(*(rows.copy() for rows in parts))

    def features(self, rows: np.ndarray) -> Any:
        """Return some rows of `X`."""
        return self.X.iloc[rows] if isinstance(self.X, pd.DataFrame) else self.X[rows]

    def named(self, rows: np.ndarray) -> Any:
        """Return some rows of `X`, as a DataFrame if it came as one."""
        features = self.features(rows)
        return pd.DataFrame(features, columns=list(self.columns)) if self.columns else features

    def as_given(self, index: int, part: str) -> tuple[Any, np.ndarray]:
        """Return the features and the target of a split's "train", "validation" or "test" rows."""
        rows = getattr(self[index], part)
        return self.named(rows), self.y[rows]

    @cached_property
    def encoded(self) -> Callable[[int, str], tuple[Any, np.ndarray]]:
        """Like `as_given`, but in numbers. Encoding takes longer than an anneal, so methods share it."""
        return lru_cache(32)(self._encode)

    def _encode(self, index: int, part: str) -> tuple[Any, np.ndarray]:
        rows = getattr(self[index], part)
        X = self.features(rows)
        if isinstance(X, pd.DataFrame):
            encoder = TableEncoder(X) if part == "train" else self.encoded(index, "train")[0].encoder
            X = Encoded(encoder, encoder.transform(X))
        return X, self.y[rows]

    @cached_property
    def first_encoder(self) -> TableEncoder:
        """What a model learns about the columns from the first split's training rows."""
        return TableEncoder(self.named(self[0].train))

    @cached_property
    def values(self) -> np.ndarray:
        """An array that differs whenever `X` does."""
        return _row_hashes(self.X).to_numpy() if isinstance(self.X, pd.DataFrame) else self.X

    @property
    def checksum(self) -> str:
        """Eight characters that tell one table's rows from another's."""
        return f"{crc32(np.c_[self.values, self.y].astype('f4').tobytes()):08x}"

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


def _checked(X: Any, y: ArrayLike) -> tuple[Any, np.ndarray]:
    """Return a DataFrame with categories or gaps as it is, any other X as an array, and y as floats."""
    mixed = isinstance(X, pd.DataFrame) and (
        any(dtype.kind not in "biuf" for dtype in X.dtypes) or X.isna().any(axis=None)
    )
    try:
        features, target = check_X_y(
            np.zeros((len(X), 1)) if mixed else X, y, dtype=float, order="C", y_numeric=True
        )
        return X.reset_index(drop=True) if mixed else features, target.astype(float)
    except (ValueError, TypeError) as error:
        cause = str(error).splitlines()[0].rstrip(".:")
        raise ValueError(
            f"X and y must be rows of finite numbers, a target to each: {cause}. "
            "For categories and gaps, give X as a DataFrame."
        ) from error


def _row_hashes(frame: pd.DataFrame) -> pd.Series:
    # Adding zero gives −0 the bits of 0.
    columns = (column + 0.0 if column.dtype.kind == "f" else column for _, column in frame.items())
    return pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(columns))), index=False)
