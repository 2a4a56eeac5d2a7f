"""Tables in and out."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd


def read_table(path: str | PathLike[str]) -> pd.DataFrame:
    """Return the table in a CSV, TSV or xlsx file."""
    import clevercsv

    if Path(path).suffix.lower() == ".xlsx":
        return pd.read_excel(path, engine="calamine")
    return clevercsv.read_dataframe(path)


def numeric_rows(frame: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.DataFrame, int]:
    """Return the rows with a finite number in each of `columns`, and how many rows that leaves out.

    Those columns come back as floats; the others and the index are kept.
    """
    numbers = {}
    for name in columns:
        if name not in frame:
            shown = ", ".join(map(str, frame.columns[:30]))
            raise ValueError(f"The table has no column {name!r}. Its columns are: {shown}.")
        numbers[name] = pd.to_numeric(frame[name], errors="coerce").astype(float)
        if len(frame) and (frame[name].dtype.kind in "mM" or numbers[name].isna().all()):
            raise ValueError(f"Column {name!r} holds no numbers. Choose another column.")
    kept = np.isfinite(pd.DataFrame(numbers, index=frame.index)).all(axis=1).to_numpy()
    result = frame.copy()
    for name, values in numbers.items():
        result[name] = values
    return result[kept], int((~kept).sum())


def to_csv(frame: pd.DataFrame) -> bytes:
    """Return `frame` without its index, as a CSV file in which a spreadsheet runs no text as a formula."""

    def defuse(cell: object) -> object:
        risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if risky else cell

    safe = frame.apply(lambda column: column if column.dtype.kind in "biufmM" else column.map(defuse))
    # Excel needs the byte-order mark to read UTF-8.
    return safe.rename(columns=defuse).to_csv(index=False).encode("utf-8-sig")
