"""Tables in and out, as people save them.

`text_files` or `workbooks` turns a file into cells, `layout` finds the table among them, and `cells` reads
their numbers. No row or cell is judged here: `columns` does that for the columns in use.
"""

import csv
import json
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qviz import limits
from qviz.data import cells, layout
from qviz.data.cells import AmbiguousTable as AmbiguousTable
from qviz.data.columns import check_names
from qviz.data.text_files import read_plain, read_text
from qviz.data.workbooks import read_workbook

_PLAIN = {"header": 0, "sep": ",", "decimal": ".", "encoding": "utf-8"}
_EXACT = b'{"qviz-table": 1,'
_EXACT_TYPES = re.compile(
    r"(u?int|float)\d+|bool(ean)?|str(ing)?|object|category|(datetime|timedelta|period).+", re.I
)


def read_table(
    path: str | PathLike[str],
    *,
    header: int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str | float] = (),
) -> pd.DataFrame:
    """Return the table in a CSV, TSV, text or xlsx file. Choices that are not given are found from the file.

    Parameters
    ----------
    path : str or path
        The file. Its content tells the format.
    header : int, optional
        The row of names, from 0. As in pandas, blank lines of a text file are not counted.
    sep : str, optional
        The character between cells, or "tab" or "space". A run of spaces is one separator.
    decimal : {".", ","}, optional
        The decimal mark of columns whose own cells do not show it.
    encoding : str, optional
        The encoding of a text file, such as "cp1250".
    sheet : str, optional
        The name of a workbook's sheet.
    missing : sequence of str or float
        Further cells that stand for no value, such as -99 or "n.d.".

    Returns
    -------
    pandas.DataFrame
        Every row below the names that is not empty. A column of numbers holds floats, and any other
        holds text. ``attrs["reading"]`` has the choices as found or given, and a workbook's ``sheets``.

    Raises
    ------
    AmbiguousTable
        If one of the choices must be made. Any other fault of the file is a plain ValueError.

    Examples
    --------
    >>> import pathlib, qviz
    >>> _ = pathlib.Path("survey.csv").write_text("Survey\\nsite;depth\\nOslo;1,5\\nBonn;-99\\n")
    >>> frame = qviz.read_table("survey.csv", missing=[-99])
    >>> frame["depth"].tolist(), frame.attrs["reading"]["header"]
    ([1.5, nan], 1)
    """
    path = Path(path)
    sep = {"tab": "\t", "\\t": "\t", "space": " "}.get(sep or "", sep)
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    if sep is not None and (len(sep.encode()) != 1 or sep in '"\r\n'):
        raise ValueError(f'sep must be one character such as ";", or "tab" or "space", not {sep!r}.')
    if header is not None and not (isinstance(header, int | np.integer) and header >= 0):
        raise ValueError(f"header must be the number of a row, from 0, not {header!r}.")
    gaps = [*map(cells.text, [missing] if np.isscalar(missing) else missing)]
    reading: dict[str, Any] = {"header": header, "sep": sep, "decimal": decimal}
    reading |= {"encoding": encoding, "sheet": sheet, "sheets": []}
    limits.check(path.stat().st_size, limits.UPLOAD_BYTES, "bytes of table", layout.SMALLER)
    data = path.read_bytes()
    as_is = not gaps and all(reading[name] in (None, value) for name, value in _PLAIN.items())
    try:
        if data.startswith(_EXACT):
            frame = _read_exact(data)
        elif as_is and (frame := read_plain(path, data)) is not None:
            reading |= _PLAIN
        else:
            read = read_workbook if data.startswith(b"PK\x03\x04") else read_text
            frame, reading["decimal"] = layout.tidy(read(data, reading), decimal, gaps)
    except AmbiguousTable as error:
        raise AmbiguousTable(f"{path.name}: {error}", error.choice, reading["sheets"]) from None
    except UnicodeError as error:
        cause = f"{path.name}: The text is cut off, or its encoding is not {reading['encoding']}."
        raise AmbiguousTable(f'{cause} Set encoding, for example to "cp1250".', "encoding") from error
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path.name}: {error}") from error
    frame.attrs["reading"] = reading
    return frame


def numeric_rows(frame: pd.DataFrame, columns: Sequence[str]) -> tuple[pd.DataFrame, int]:
    """Return the rows with a finite number in each of some columns. `choose_columns` does more.

    Parameters
    ----------
    frame : DataFrame
        The table.
    columns : list of str
        The columns that must hold numbers. They come back as floats; the others and the index are kept.

    Returns
    -------
    rows : DataFrame
        The rows that are left.
    left_out : int
        How many are not.

    Examples
    --------
    >>> import pandas as pd
    >>> from qviz.data import numeric_rows
    >>> rows, left_out = numeric_rows(pd.DataFrame({"depth": ["1.5", "n/a", "4"]}), ["depth"])
    >>> rows.depth.tolist(), left_out
    ([1.5, 4.0], 1)
    """
    check_names(frame, columns)
    result, decimal = frame.copy(), frame.attrs.get("reading", {}).get("decimal")
    for name in columns:
        result[name] = cells.to_numbers(frame[name], decimal)
        if len(frame) and result[name].isna().all():
            raise ValueError(f"Column {name!r} holds no numbers. Choose another column.")
    kept = np.isfinite(result[list(columns)]).all(axis=1)
    return result[kept], int((~kept).sum())


def to_exact(frame: pd.DataFrame) -> bytes:
    """Return `frame` as JSON that `read_table` gives back unchanged. In CSV, the text "01" would become 1."""
    columns = [
        [str(name), column.dtype.name, column.astype(object).where(column.notna(), None).tolist()]
        for name, column in frame.items()
    ]
    return json.dumps({"qviz-table": 1, "columns": columns}, default=str).encode()


def _read_exact(data: bytes) -> pd.DataFrame:
    from pydantic import TypeAdapter, ValidationError

    shape = list[tuple[str, str, list[bool | int | float | str | None]]]
    try:
        columns = TypeAdapter(shape).validate_python(json.loads(data)["columns"])
        layout.check_size(max(len(values) for *_, values in columns), len(columns))
        # Some of NumPy's types, such as "U999999999", would take gigabytes for a cell.
        typed = {
            name: pd.Series(values, dtype=dtype if _EXACT_TYPES.fullmatch(dtype) else object)
            for name, dtype, values in columns
        }
        return pd.DataFrame(typed)
    except (ValidationError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError("The saved table is damaged. Load the table from its own file again.") from error


def _defuse(cell: object) -> object:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def to_csv(frame: pd.DataFrame, sep: str = ",") -> bytes:
    """Return `frame` without its index, as a CSV file in which a spreadsheet runs no text as a formula."""
    safe = frame.apply(lambda column: column if column.dtype.kind in "biufmM" else column.map(_defuse))
    # With these line ends, a cell that holds either character is quoted. Excel needs the byte-order mark.
    text = safe.rename(columns=_defuse).to_csv(index=False, sep=sep, lineterminator="\r\n")
    return text.encode("utf-8-sig")


def check_table_name(path: str | PathLike[str]) -> None:
    """Refuse a name that promises a format which `write_table` does not write."""
    if Path(path).suffix.lower() not in ("", ".csv", ".tsv", ".txt", ".xlsx"):
        raise ValueError(f"Cannot write {path}. Name a .csv, .tsv or .xlsx file.")


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write `frame` without its index: a workbook for .xlsx, tabs for .tsv, and otherwise CSV."""
    check_table_name(path)
    suffix = Path(path).suffix.lower()
    if suffix != ".xlsx":
        Path(path).write_bytes(to_csv(frame, "\t" if suffix == ".tsv" else ","))
        return
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        # By default, text that looks like a formula or a link would become one.
        writer.book.add_worksheet("Sheet1").add_write_handler(str, _write_text)
        frame.to_excel(writer, index=False)


def _write_text(sheet: Any, row: int, column: int, cell: str, *style: object) -> int:
    return sheet.write_string(row, column, cell, *style) if cell else 0
