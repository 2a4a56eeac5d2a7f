"""Tables in and out, as people save them.

Libraries turn the file into cells: chardet finds the encoding, CleverCSV the separator, and pandas or
calamine parses. `layout` finds the table among those cells, and `cells` reads their numbers.
"""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Sequence
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from qviz import limits
from qviz.data import cells, layout

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
"""A table has too few letters to tell more apart: offered every encoding, chardet reads "Köln" as Chinese."""
_EXACT = b'{"qviz-table": 1,'
_SMALLER = "Keep only the rows and columns that you need."


class AmbiguousTable(ValueError):
    """A file that one of `read_table`'s choices would settle."""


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
    """Return the table in a CSV, TSV or xlsx file, with columns of numbers as numbers and the rest as text.

    Titles above the table, and empty rows and columns, are skipped.
    """
    path = Path(path)
    limits.check(path.stat().st_size, limits.UPLOAD_BYTES, "bytes of table", _SMALLER)
    data = path.read_bytes()
    try:
        if data.startswith(_EXACT):
            return _read_exact(data)
        frame = _read_workbook(data) if data.startswith(b"PK\x03\x04") else _read_text(data)
        choices = {"header": header, "sep": sep, "decimal": decimal, "encoding": encoding, "sheet": sheet}
        frame.attrs["reading"] = choices | {"sheets": []}
        return frame
    except UnicodeError as error:
        cause = "The text is cut off, or in an encoding that is not read. Save it as UTF-8 CSV or as xlsx."
        raise ValueError(f"{path.name}: {cause}") from error
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path.name}: {error}") from error


def to_exact(frame: pd.DataFrame) -> bytes:
    """Return `frame` as JSON that `read_table` gives back unchanged. In CSV, the text "01" would become 1."""
    columns = [
        [str(name), column.dtype.name, column.astype(object).where(column.notna(), None).tolist()]
        for name, column in frame.items()
    ]
    return json.dumps({"qviz-table": 1, "columns": columns}, default=str).encode()


def _read_exact(data: bytes) -> pd.DataFrame:
    columns = json.loads(data)["columns"]
    _check_size(max(len(values) for *_, values in columns), len(columns))
    return pd.DataFrame({name: pd.Series(values, dtype=dtype) for name, dtype, values in columns})


def _check_size(rows: int, columns: int) -> None:
    limits.check(rows - 1, limits.TABLE_ROWS, "rows", _SMALLER)
    limits.check(rows * columns, limits.TABLE_CELLS, "cells", _SMALLER)


def _read_text(data: bytes) -> pd.DataFrame:
    import chardet
    import clevercsv

    if not data.strip():
        raise ValueError("The file is empty.")
    found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)
    if not found["encoding"]:
        raise ValueError(f"This is {found['mime_type']}, not a table. Save the table as CSV, TSV or xlsx.")
    lines = data.count(b"\n") or data.count(b"\r")
    _check_size(lines, 1)
    stream = io.TextIOWrapper(io.BytesIO(data), found["encoding"])
    sample = [line for line in stream.readlines(20_000)[:60] if not line.startswith(("sep=", "```"))]
    # Names such as "depth, m" over decimal commas would make the comma look as good a separator.
    candidates = [sign for sign in ";\t" if all(sign in line for line in sample)] or list(",;\t|")
    dialect = clevercsv.Detector().detect("".join(sample)[:30_000].replace("\0", ""), delimiters=candidates)
    separator = (dialect and dialect.delimiter) or ","
    limits.check(data.count(separator.encode()), limits.TABLE_CELLS, "cells", _SMALLER)
    stream.seek(0)
    top = list(islice(csv.reader(stream, delimiter=separator, skipinitialspace=True), 300))
    width, header = max(map(len, top), default=0), layout.find_header(top)
    _check_size(lines, width)
    last = data[max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 :]
    if 0 < last.count(separator.encode()) < len(top[header]) - 1:
        raise ValueError("The file seems cut off in its last row. If it is whole, end it with a line break.")
    mark = cells.decimal_mark(top[header + 1 :], separator)
    stream.seek(0)
    try:
        body = pd.read_csv(
            stream,
            sep=separator,
            names=range(width),
            skiprows=header + 1,
            decimal=mark,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=["", "```"],
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise ValueError(f"A row has too many cells or an open quote: {cause}.") from error
    return layout.tidy(top[header], body, header, mark)


def _read_workbook(data: bytes) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    tables, faults = {}, []
    try:
        _check_workbook(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in (one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible):
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            try:
                tables[name] = rows, layout.find_header(rows)
            except ValueError as fault:
                faults.append(f"Sheet {name!r}: {fault}")
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError("The workbook is cut off or damaged. Save it again.") from error
    if not tables:
        raise ValueError(" ".join(faults) or "The workbook has no visible sheet.")
    if len(tables) > 1:
        raise ValueError(
            f"The sheets {', '.join(tables)} all hold tables. Hide all but one, or save it alone."
        )
    [(rows, header)] = tables.values()
    body = pd.DataFrame(rows[header + 1 :], dtype=object)
    body = body.mask(body.isin(["", " "])).infer_objects()
    return layout.tidy(rows[header], body, header, cells.decimal_mark(rows[header + 1 : 300], None))


def _check_workbook(archive: zipfile.ZipFile) -> None:
    """Bound the sheets' extent first: calamine allocates the whole rectangle up to the farthest cell."""
    if "xl/workbook.xml" not in archive.namelist():
        raise ValueError("This archive is not an xlsx workbook. Save the table as CSV, TSV or xlsx.")
    unpacked = sum(part.file_size for part in archive.infolist())
    limits.check(unpacked, limits.UPLOAD_BYTES, "bytes of unpacked workbook", "Save the table as CSV.")
    filled = rb"""r=["']%s["'][^>]*(?<!/)>"""
    for part in archive.infolist():
        if part.header_offset < 0:
            raise zipfile.BadZipFile("bytes are missing")
        xml = archive.read(part)
        if last := re.match(rb"(?s).*\s" + filled % rb"[A-Z]+(\d+)", xml):
            wide = {b"Z", *re.findall(filled % rb"([A-Z]{2,3})\d+", xml)}
            columns = max(sum((c - 64) * 26**i for i, c in enumerate(name[::-1])) for name in wide)
            _check_size(int(last[1]), columns)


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


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write `frame` without its index, as CSV or xlsx according to the name."""
    if Path(path).suffix.lower() == ".xlsx":
        frame.to_excel(path, index=False)
    else:
        Path(path).write_bytes(to_csv(frame))
