"""What a column of a table holds: numbers, categories, or something that no model can use."""

import re
from collections.abc import Iterable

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
    sample = _sample(column)
    if sample.empty:
        return EMPTY
    if column.dtype.kind in "mM" or sample.str.fullmatch(_DATE).mean() > 0.5:
        return DATES
    levels = cells.hashable(column).nunique()
    repeats = 2 * levels <= column.count()
    if not is_numeric(column):
        return CATEGORY if repeats else TEXT
    words = words_in(column)
    if repeats and levels <= MOST_LEVELS and len(words):
        return CATEGORY
    return ODD if odd_cell(words) else NUMBER


def is_numeric(column: pd.Series) -> bool:
    """Return whether most of a column's filled cells are numbers."""
    if column.dtype.kind in "biuf":
        return bool(column.notna().any())
    return bool(_sample(column).map(_is_number).astype(bool).mean() > 0.5)


def numbers_in(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the numeric columns as floats, with NaN for any other cell. It refuses nothing."""
    numbers = {name: _read(column, ".") for name, column in frame.items() if is_numeric(column)}
    return pd.DataFrame(numbers, frame.index)


def as_numbers(column: pd.Series) -> pd.Series:
    """Return a column that is in use as floats. A gap, a word or an infinity is NaN.

    Any other cell with a digit in it is refused: leaving out every "<0.1" would bias the result.
    """
    if column.dtype.kind in "mM":
        raise ValueError(f"Column {column.name!r} holds dates, not numbers. Choose another column.")
    numbers = _read(column)
    if column.dtype.kind == "O" and (odd := odd_cell(as_labels(column[numbers.isna().to_numpy()]).dropna())):
        raise ValueError(
            f"Column {column.name!r} is used as numbers, but holds {odd!r}. Correct or empty "
            "such cells, name them as missing when the table is read, or leave the column out."
        )
    return numbers.where(np.isfinite(numbers))


def as_labels(column: pd.Series) -> pd.Series:
    """Return a column as text, with NaN for an empty cell. The number 1.0 becomes "1"."""
    codes, values = pd.factorize(cells.hashable(column))
    texts = np.array([*(cells.text(value) or None for value in values.tolist()), None], object)
    return pd.Series(texts[codes], column.index, "str", column.name)


def is_boolean(column: pd.Series) -> bool:
    """Return whether a column holds true and false."""
    return column.dtype.kind not in "iuf" and bool(_sample(column).str.lower().isin(_TRUTHS).any())


def words_in(column: pd.Series) -> list[str]:
    """Return the distinct cells that are neither numbers nor marks for a missing value."""
    labels = as_labels(column).dropna().unique()
    return [cell for cell in labels if cells.kind(cell) == "word" and cell.lower() not in _TRUTHS]


def odd_cell(words: Iterable[str]) -> str:
    """Return the start of the first word with a digit in it, such as "3+" or "<0.1", or else nothing."""
    return next((word[:40] for word in words if re.search(r"\d", word) and cells.kind(word) != "missing"), "")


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


def sentinels(numbers: pd.DataFrame) -> pd.DataFrame:
    """Return which cells of these columns of floats stand for a missing value."""
    values = numbers.to_numpy(float)
    return pd.DataFrame(is_sentinel(values, *span(values)), numbers.index, numbers.columns)


def _is_number(cell: str) -> bool:
    return cells.kind(cell) == "number" or cell.lower() in _TRUTHS


def _read(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Return numbers and truths as floats. The mark that the column's file had overrules `decimal`."""
    numbers = cells.to_numbers(column, column.attrs.get("reading", {}).get("decimal", decimal))
    if not is_boolean(column):
        return numbers
    return numbers.where(numbers.notna(), as_labels(column).str.lower().map(_TRUTHS).to_numpy(float))


def _sample(column: pd.Series) -> pd.Series:
    """Return up to 300 filled cells as text, from all over the column."""
    filled = column.dropna()
    sample = as_labels(filled.iloc[:: len(filled) // 300 + 1]).dropna()
    return sample[sample.map(cells.kind) != "missing"]
