"""From a DataFrame to the scaled numbers that a regressor takes, learnt from the training rows alone."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from qviz.data import kinds
from qviz.svm.kernel import Scaling, TakesKernel

_NUMERIC = (kinds.NUMBER, kinds.ODD, kinds.EMPTY)
MOST_CATEGORIES = 50
INDICATOR_SPREAD = 0.5**0.5
"""Puts two categories as far apart as the two values of a standardised yes-or-no column. Standardising each
indicator instead would let a column of many categories, or a rare one, drown the numbers."""


class TableEncoder:
    """Fills the gaps in columns of numbers with their means, and gives each category a column of 0 and 1.

    Categories that occur once among the training rows share a column with those that never do, so that names,
    ids and free text have no effect. An empty cell is a category.
    """

    def __init__(self, frame: pd.DataFrame) -> None:
        self.names = column_names(frame)
        if len(set(self.names)) < len(self.names):
            raise ValueError("Two columns have the same name. Rename one.")
        frame = frame.set_axis(self.names, axis=1)
        text = frame.select_dtypes(exclude=["number", "bool"])
        self.categories = [name for name in text if kinds.kind_of(text[name]) not in _NUMERIC]
        self.numbers = [name for name in self.names if name not in self.categories]
        self._span = kinds.span(_floats(frame[self.numbers]))
        self.imputer = SimpleImputer(keep_empty_features=True)
        self.one_hot = OneHotEncoder(
            min_frequency=2,
            max_categories=MOST_CATEGORIES,
            handle_unknown="infrequent_if_exist",
            sparse_output=False,
        )
        # The estimator needs arrays, whatever `sklearn.set_config` says.
        if self.numbers:
            self.imputer.set_output(transform="default").fit(self._numbers(frame))
        if self.categories:
            self.one_hot.set_output(transform="default").fit(self._labels(frame))

    def transform(self, X: Any) -> np.ndarray:
        """Return the numbers and then the indicators. Columns are found by name, if they have names."""
        if isinstance(X, Encoded):
            return X.values
        frame = self._named(X)
        parts = [self.imputer.transform(self._numbers(frame))] if self.numbers else []
        parts += [self.one_hot.transform(self._labels(frame))] if self.categories else []
        return np.ascontiguousarray(np.hstack(parts))

    def _named(self, X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            frame = X.set_axis(column_names(X), axis=1)
            missing = [name for name in self.names if name not in frame]
            if not missing:
                return frame
            if any(isinstance(name, str) for name in X.columns):
                raise ValueError(
                    f"The model was fitted with a column {missing[0]!r}, which this table lacks."
                )
        values = check_array(X, dtype=object if self.categories else None, ensure_all_finite=False)
        if values.shape[1] != len(self.names):
            raise ValueError(f"X has {values.shape[1]} features, but the model expects {len(self.names)}.")
        return pd.DataFrame(values, columns=self.names)

    def _numbers(self, frame: pd.DataFrame) -> np.ndarray:
        values = _floats(frame[self.numbers])
        return np.where(kinds.is_sentinel(values, *self._span) | np.isinf(values), np.nan, values)

    def _labels(self, frame: pd.DataFrame) -> np.ndarray:
        return np.column_stack([kinds.as_labels(frame[name]).fillna("") for name in self.categories])


class Encoded(NamedTuple):
    """Rows that `encoder` has transformed. A regressor takes them in place of the DataFrame."""

    encoder: TableEncoder
    values: np.ndarray


class TakesTables(TakesKernel):
    """A regressor's input: an array of finite numbers, or a DataFrame that may hold categories and gaps."""

    encoder_: TableEncoder | None = None

    def expect_columns(self, encoder: TableEncoder) -> Self:
        """Make a model that was fitted on `encoder`'s output take tables with the columns of its input."""
        self.encoder_ = encoder
        self.feature_names_in_ = np.array(encoder.names, object)
        self.n_features_in_ = len(encoder.names)
        return self

    def learn_rows(self, X: ArrayLike, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Set `encoder_` and `scaling_`. Return the features scaled, and the target as it is."""
        encoder = X.encoder if isinstance(X, Encoded) else None
        if isinstance(X, pd.DataFrame) and not X.empty:
            encoder = TableEncoder(X)
        self.encoder_ = encoder
        if isinstance(y, pd.Series) and y.dtype.kind == "O":
            y = kinds.as_numbers(y)
        encoded = encoder.transform(X) if encoder else X
        features, target = validate_data(self, encoded, y, dtype=float, y_numeric=True)
        self.scaling_ = Scaling.fit(features, self._scales_features)
        if encoder:
            self.expect_columns(encoder)
            if self._scales_features:
                self.scaling_.spread[len(encoder.numbers) :] = INDICATOR_SPREAD
        return self.scaling_.apply(features), target.astype(float)

    def _features(self, X: ArrayLike) -> np.ndarray:
        """Validate new rows, and encode and scale them as the training rows were."""
        check_is_fitted(self)
        features = self.encoder_.transform(X) if self.encoder_ else validate_data(self, X, reset=False)
        return self.scaling_.apply(features)


def _floats(frame: pd.DataFrame) -> np.ndarray:
    if any(dtype.kind not in "biuf" for dtype in frame.dtypes):
        frame = pd.DataFrame({name: kinds.as_numbers(column) for name, column in frame.items()})
    return frame.to_numpy(float, na_value=np.nan)


def column_names(frame: pd.DataFrame) -> list[str]:
    """Return the columns' names as text, such as "x0" for one that has only a number."""
    return [name.strip() if isinstance(name, str) else f"x{name}" for name in frame.columns]
