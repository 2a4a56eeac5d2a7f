"""Tables in and out, as people save them.

Libraries turn the file into cells: chardet finds the encoding, CleverCSV the separator, and pandas or
calamine parses. `layout` finds the table among those cells, and `cells` reads their numbers.
"""

import csv
import io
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
_SMALLER = "Keep only the rows and columns that you need."


def read_table(
    path: str | PathLike[str], *, sheet: str | None = None, decimal: str | None = None
) -> pd.DataFrame:
    """Return the table in a CSV, TSV or xlsx file, with columns of numbers as numbers and the rest as text.

    Titles above the table, and empty rows and columns, are skipped. `sheet` is needed only if several
    hold tables, and `decimal` ("." or ",") only if no number in the file shows which it is.
    """
    path = Path(path)
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    limits.check(path.stat().st_size, limits.UPLOAD_BYTES, "bytes of table", _SMALLER)
    data = path.read_bytes()
    try:
        if data.startswith(b"PK\x03\x04"):
            return _read_workbook(data, sheet, decimal)
        return _read_text(data, decimal)
    except UnicodeError as error:
        cause = "The text is cut off, or in an encoding that is not read. Save it as UTF-8 CSV or as xlsx."
        raise ValueError(f"{path.name}: {cause}") from error
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path.name}: {error}") from error


def _check_size(rows: int, columns: int) -> None:
    limits.check(rows - 1, limits.TABLE_ROWS, "rows", _SMALLER)
    limits.check(rows * columns, limits.TABLE_CELLS, "cells", _SMALLER)


def _read_text(data: bytes, decimal: str | None) -> pd.DataFrame:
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
    sample = "".join(line for line in stream.readlines(20_000)[:60] if not line.startswith(("sep=", "```")))
    dialect = clevercsv.Detector().detect(sample[:30_000].replace("\0", ""), delimiters=[",", ";", "\t", "|"])
    separator = (dialect and dialect.delimiter) or ","
    limits.check(data.count(separator.encode()), limits.TABLE_CELLS, "cells", _SMALLER)

    def first_rows(count: int) -> list[list[str]]:
        stream.seek(0)
        return list(islice(csv.reader(stream, delimiter=separator, skipinitialspace=True), count))

    top = first_rows(300)
    width = max(map(len, top), default=0)
    _check_size(lines, width)
    header = layout.find_header(top)
    doubtful = ",." if separator == ";" else ","
    mark = decimal or cells.decimal_mark(top[header + 1 :], doubtful)
    head = first_rows(header + 1)[-1]  # This leaves the stream at the first row of data.
    try:
        body = pd.read_csv(
            stream,
            sep=separator,
            names=range(width),
            decimal=mark or ".",
            dtype=object if mark is None and "." in doubtful else None,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=["", "```"],
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise ValueError(f"A row has too many cells or an open quote ({cause}, below the header).") from error
    last = data[max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 :]
    if 0 < last.count(separator.encode()) < len(head) - 1:
        raise ValueError(
            "The file seems cut off in its last row. If that row is whole, end it with a line break."
        )
    return layout.tidy(head, body, header, mark, doubtful)


def _read_workbook(data: bytes, sheet: str | None, decimal: str | None) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_workbook(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
        if sheet not in (None, *book.sheet_names):
            raise ValueError(f"There is no sheet {sheet!r}. Choose from {', '.join(book.sheet_names)}.")
        tables, faults = {}, []
        for name in [sheet] if sheet else visible:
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
        raise ValueError(f"The sheets {', '.join(tables)} all hold tables. Save one alone, or pass sheet=.")
    [(rows, header)] = tables.values()
    body = pd.DataFrame(rows[header + 1 :], dtype=object)
    mark = decimal or cells.decimal_mark(rows[header + 1 : 300], ",.")
    return layout.tidy(rows[header], body.mask(body == "").infer_objects(), header, mark, ",.")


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
