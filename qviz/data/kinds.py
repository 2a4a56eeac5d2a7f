"""What a column of a table holds: numbers, categories, or something that no model can use."""

import numpy as np
import pandas as pd

from qviz.data import cells

NUMBER, CATEGORY, ODD = "number", "category", "numbers with an odd cell"
DATES, TEXT, EMPTY = "dates", "names or free text", "mostly empty"
SENTINELS = (-999, -999.25, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999)
"""What instruments and archives write for a missing value."""
MOST_LEVELS = 12
"""Numbers mixed with words are a category if they take no more values than this, as 0, 1, 2 and 3+ do."""
_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?|\d{4}-\d\d|\d\d?:\d\d(:\d\d)?"
_TRUTHS = {"true": 1.0, "false": 0.0}


def kind_of(column: pd.Series) -> str:
    """Return `NUMBER`, `CATEGORY`, `ODD`, `DATES`, `TEXT` or `EMPTY`. True and false are numbers."""
    if column.dtype.kind in "biuf":
        return NUMBER if column.notna().any() else EMPTY
    if isinstance(column.dtype, pd.CategoricalDtype):
        return CATEGORY
    filled = column.dropna()
    sample = as_labels(_sample(filled))
    sample = sample[~cells.is_missing(sample)]
    if sample.empty:
        return EMPTY
    if column.dtype.kind in "mM" or sample.str.fullmatch(_DATE).mean() > 0.5:
        return DATES
    levels = filled.nunique()
    repeats = 2 * levels <= len(filled)
    numbers = loose_numbers(column)
    if numbers is None:
        return CATEGORY if repeats else TEXT
    if repeats and levels <= MOST_LEVELS and len(words_among(column, numbers)):
        return CATEGORY
    return ODD if len(odd_cells(column, numbers)) else NUMBER


def loose_numbers(column: pd.Series) -> pd.Series | None:
    """Return floats, with NaN for any other cell, if most filled cells are numbers. It refuses nothing."""
    if column.dtype.kind in "biuf":
        return column.astype(float)
    if column.dtype.kind in "mM":
        return None
    sample = _sample(column.dropna()).astype(object)
    sample = sample[~cells.is_missing(sample)]
    # Every cell is tried with both marks, since 1,234 is a number whichever was meant.
    readable = _read(sample, ".").notna() | _read(sample, ",").notna()
    if 2 * readable.sum() <= len(sample):
        return None
    try:
        return _read(column)
    except ValueError:
        return _read(column, ".")


def numbers_in(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the `loose_numbers` of the columns that have them."""
    numbers = {name: loose_numbers(column) for name, column in frame.items()}
    return pd.DataFrame({name: each for name, each in numbers.items() if each is not None}, frame.index)


def as_numbers(column: pd.Series) -> pd.Series:
    """Return a column that is in use as floats. A gap, a word or an infinity is NaN.

    Any other cell with a digit in it is refused: leaving out every "<0.1" would bias the result.
    """
    if column.dtype.kind in "mM":
        raise ValueError(f"Column {column.name!r} holds dates, not numbers. Choose another column.")
    numbers = _read(column)
    if column.dtype.kind == "O" and len(odd := odd_cells(column, numbers)):
        raise ValueError(
            f"Column {column.name!r} is used as numbers, but holds {odd.iloc[0][:40]!r}. Correct or empty "
            "such cells, name them as missing when the table is read, or leave the column out."
        )
    return numbers.where(np.isfinite(numbers))


def as_labels(column: pd.Series) -> pd.Series:
    """Return a column as text, with NaN for an empty cell. The number 1.0 becomes "1"."""
    codes, values = pd.factorize(column)
    texts = np.array([*(cells.text(value) or None for value in values), None], object)
    return pd.Series(texts[codes], column.index, "str", column.name)


def is_boolean(column: pd.Series) -> bool:
    """Return whether a column holds true and false."""
    if column.dtype.kind in "iuf":
        return False
    return bool(as_labels(_sample(column.dropna())).str.lower().isin(_TRUTHS).any())


def words_among(column: pd.Series, numbers: pd.Series) -> pd.Series:
    """Return the cells that are neither among a column's `numbers` nor a mark for a missing value."""
    unread = as_labels(column[numbers.isna().to_numpy()]).dropna()
    return unread[~cells.is_missing(unread)]


def odd_cells(column: pd.Series, numbers: pd.Series) -> pd.Series:
    """Return the cells that hold a digit but are no number, such as "3+" and "<0.1"."""
    words = words_among(column, numbers)
    return words[words.str.contains(r"\d")]


def span(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's least and greatest value, leaving gaps and `SENTINELS` aside."""
    ordinary = np.isfinite(values) & ~np.isin(values, SENTINELS)
    return values.min(0, where=ordinary, initial=np.inf), values.max(0, where=ordinary, initial=-np.inf)


def is_sentinel(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return which values are among `SENTINELS` and lie far outside their column's `span`.

    Far is further from the span than it is wide, or four times as far below zero as it goes.
    """
    distance = np.maximum(low - values, values - high)
    return np.isin(values, SENTINELS) & ((distance > high - low) | (low > values / 4))


def sentinels_outside(values: np.ndarray) -> list[float]:
    """Return those of `SENTINELS` that would mean "missing" among these values."""
    codes = np.array(SENTINELS)
    return codes[is_sentinel(codes, *span(values))].tolist()


def _read(column: pd.Series, decimal: str | None = None) -> pd.Series:
    if column.dtype.kind in "biuf":
        return column.astype(float)
    truths = as_labels(column).str.lower().map(_TRUTHS).astype(float)
    decimal = decimal or column.attrs.get("reading", {}).get("decimal")
    return truths.where(truths.notna(), cells.to_numbers(column.astype(object), decimal).to_numpy())


def _sample(column: pd.Series) -> pd.Series:
    return column.iloc[:: len(column) // 1_000 + 1]
