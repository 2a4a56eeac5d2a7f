"""Where the table is among a file's cells: its header, its rows, and what is neither."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from qviz.data import cells

_SUMMARY = re.compile(r"(grand )?(total[es]?|sum|summe|gesamt|mean|average):?", re.I)


def find_header(rows: Sequence[Sequence[object]]) -> int:
    """Return the index of the row of names: the fullest row of words above the first row of numbers."""
    top = [[_name(cell) for cell in row[:100]] for row in rows[:100]]
    width = max(map(len, top), default=0)
    kinds = np.array([[*map(cells.kind, row), *["missing"] * (width - len(row))] for row in top])
    # The first word of a column may be its name, and does not count against it.
    is_word = kinds == "word"
    numeric = (kinds == "number").sum(axis=0) >= np.maximum(is_word.sum(axis=0) - 1, 1)
    if not width or not numeric.any():
        raise ValueError("There are no rows of numbers. A table needs a row of names, then a row a case.")
    numbers, words = (kinds[:, numeric] == "number").sum(axis=1), is_word[:, numeric].sum(axis=1)
    first = int(np.argmax(numbers > np.maximum(words, np.median(numbers[numbers > 0]) / 2)))
    if (
        _counts_up(top[first])
        and not all(map(_counts_up, top[first + 1 : first + 3]))
        and max(words[:first], default=0) < 3
    ):
        return first
    above = [row for row in range(first) if words[row] >= numeric.sum() / 2]
    if not above:
        raise ValueError(f"Line {first + 1} holds numbers, with no column names above. Add a row of names.")
    # Of equally full rows, take the one that follows a gap: details come before it, and units after.
    return max(above, key=lambda row: (len(set(top[row]) - {""}), row - 1 not in above, row))


def _counts_up(row: list[str]) -> bool:
    """Return whether a row's numbers are rising integers, as epochs or wavelengths in a header are."""
    numbers = [cell for cell in row if cells.kind(cell) == "number"]
    return len(numbers) > 3 and all(map(str.isdecimal, numbers)) and min(np.diff([*map(int, numbers)])) > 0


def _name(cell: object) -> str:
    return cells.text(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def tidy(
    head: Sequence[object], body: pd.DataFrame, header: int, mark: str | None, doubtful: str
) -> pd.DataFrame:
    """Name and parse the cells below `head`, which is row `header` counted from 0."""
    body.index += header + 2
    filled = body.notna()
    for place, column in body.select_dtypes(exclude="number").items():
        filled[place] &= column.astype(str).str.strip() != ""
    body = body.where(filled).loc[filled.any(axis=1), filled.any()]
    names = [_name(cell) for cell in head]
    if body.empty:
        raise ValueError("There are no rows below the column names.")
    if not any(names[body.columns[-1] :]):
        raise ValueError(
            f"Line {body.iloc[:, -1].first_valid_index()} has more cells than the header has names. "
            "Name every column, and quote text or decimal commas that hold the separator."
        )
    columns: dict[str, pd.Series] = {}
    for place, column in body.items():
        name = names[place] or f"column {place + 1}"
        name = f"{name} (column {place + 1})" if name in columns else name
        columns[name] = cells.parse_column(column.rename(name), mark, doubtful)
    frame = pd.DataFrame(columns)
    numeric = np.array([dtype.kind == "f" for dtype in frame.dtypes])
    _refuse_other_rows(body, frame.loc[:, numeric], numeric)
    return frame.reset_index(drop=True)


def _refuse_other_rows(body: pd.DataFrame, numbers: pd.DataFrame, numeric: np.ndarray) -> None:
    """Refuse rows of units, second headers and totals, which would otherwise pass for cases."""
    for line in numbers.index[numbers.isna().all(axis=1)][:100]:
        row = body.loc[line]
        words = [cells.kind(cells.text(cell)) for cell in row[numeric].dropna()].count("word")
        if words > max(numeric.sum() / 2, 1) or (line == body.index[0] and set(row.dropna()) == {"-"}):
            raise ValueError(f"Line {line} holds units or names where numbers belong. Delete that row.")
    label = body.iloc[-1].dropna().head(1)
    named = (
        _SUMMARY.fullmatch(cells.text(label.iloc[0])) and (body[label.index[0]] == label.iloc[0]).sum() == 1
    )
    last, sums = numbers.iloc[-1].dropna(), numbers.iloc[:-1].sum()
    adds_up = len(numbers) > 4 and last.any() and np.allclose(last, sums[last.index], rtol=1e-6, atol=0)
    if named or (adds_up and (numbers[last.index] != 0).sum().max() > 4):
        raise ValueError(
            f"Line {body.index[-1]} is a total of the rows above it, not a case. Delete that row."
        )
