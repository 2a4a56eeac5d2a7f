"""Where the table is among a file's cells: its header, its rows, and what is neither."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from qviz.data import cells

_SUMMARY = re.compile(r"(grand )?(total[es]?|sum|summe|gesamt|mean|average):?", re.I)


def find_header(rows: Sequence[Sequence[object]]) -> int:
    """Return the index of the row of names: the fullest row of words above the first row of numbers."""
    top = [[cells.text(cell) for cell in row[:100]] for row in rows[:100]]
    width = max(map(len, top), default=0)
    kinds = np.array([[*map(cells.kind, row), *["missing"] * (width - len(row))] for row in top])
    # The first word of a column may be its name, and does not count against it.
    is_word = kinds == "word"
    numeric = (kinds == "number").sum(axis=0) >= np.maximum(is_word.sum(axis=0) - 1, 1)
    if not width or not numeric.any():
        raise ValueError("There are no rows of numbers. A table needs a row of names, then a row a case.")
    numbers, words = (kinds[:, numeric] == "number").sum(axis=1), is_word[:, numeric].sum(axis=1)
    first = int(np.argmax(numbers > np.maximum(words, np.median(numbers[numbers > 0]) / 2)))
    rising = [_counts_up(row) for row in top[first : first + 3]]
    if rising[0] and not all(rising) and max(words[:first], default=0) < 3:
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


def tidy(head: Sequence[object], body: pd.DataFrame, header: int, mark: str) -> pd.DataFrame:
    """Name and parse the cells below `head`, which is row `header` counted from 0."""
    body.index += header + 2
    body, names = body.dropna(how="all").dropna(how="all", axis=1), [*map(cells.text, head)]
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
        columns[name] = cells.parse_column(column.rename(name), mark)
    frame = pd.DataFrame(columns)
    _refuse_other_rows(body.set_axis(frame.columns, axis=1), frame.select_dtypes(float))
    return frame.reset_index(drop=True)


def _refuse_other_rows(body: pd.DataFrame, numbers: pd.DataFrame) -> None:
    """Refuse rows of units, second headers and totals, which would otherwise pass for cases."""
    for line in numbers.index[numbers.isna().all(axis=1)][:100]:
        row = [cells.text(cell) for cell in body.loc[line, numbers.columns].dropna()]
        words = [*map(cells.kind, row)].count("word")
        if words > max(numbers.shape[1] / 2, 1) or (line == body.index[0] and (words or set(row) == {"-"})):
            raise ValueError(f"Line {line} holds units or names, not numbers. Keep one row of names.")
    labels = body[body.iloc[-1].first_valid_index()]
    named = _SUMMARY.fullmatch(cells.text(labels.iloc[-1])) and (labels == labels.iloc[-1]).sum() == 1
    last = numbers.iloc[-1].dropna()
    above = numbers.iloc[:-1][last.index]
    adds_up = last.any() and (above != 0).sum().max() > 3 and np.allclose(last, above.sum(), 1e-6, 0)
    if named or adds_up:
        raise ValueError(f"Line {body.index[-1]} is a total, not a case. Delete that row.")
