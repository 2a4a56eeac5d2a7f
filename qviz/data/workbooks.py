"""From the bytes of an xlsx workbook to names and cells. calamine parses them."""

import io
import re
import zipfile
import zlib
from typing import Any

import pandas as pd

from qviz import limits
from qviz.data import cells, layout
from qviz.data.cells import AmbiguousTable

_FILLED_CELL = rb"""r=["']%s["'][^>]*(?<!/)>"""
"""The address in a sheet's XML of a cell that has content, as in <c r="B7">."""


def read_workbook(data: bytes, reading: dict[str, Any]) -> layout.Cells:
    """Read the sheet that is named, or else the one with a table, and fill in the open choices."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_extent(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
        reading["sheets"] = visible
        if reading["sheet"] not in (None, *book.sheet_names):
            cause = f"There is no sheet {reading['sheet']!r}."
            raise AmbiguousTable(f"{cause} Set sheet to one of: {', '.join(visible)}.", "sheet")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in ([reading["sheet"]] if reading["sheet"] else visible)
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError("The workbook is cut off or damaged. Save it again.") from error
    samples = {
        name: [[*map(cells.text, row)] for row in layout.spread([row for row in rows if any(row)])]
        for name, rows in sheets.items()
    }
    name = reading["sheet"] = _sheet_with_a_table(samples)
    top = layout.down_to_names(
        ([*map(cells.text, row)] for row in sheets[name]), samples[name], reading["header"]
    )
    reading["header"] = len(top) - 1
    body = pd.DataFrame(sheets[name][len(top) :], dtype=object)
    return layout.Cells(top[-1], body.mask(body.isin(layout.BLANKS)).infer_objects(), set())


def _sheet_with_a_table(samples: dict[str, list[list[str]]]) -> str:
    """Return the one sheet whose rows mostly hold numbers, or else the only one that is not empty."""
    numbers = {name: sum("number" in map(cells.kind, row) for row in rows) for name, rows in samples.items()}
    filled = [name for name in samples if samples[name]]
    tables = [name for name in filled if numbers[name] >= len(samples[name]) / 2] or filled
    if not tables:
        raise ValueError("The sheet is empty.")
    if len(tables) > 1:
        cause = f"The sheets {', '.join(tables)} all hold tables."
        raise AmbiguousTable(f"{cause} Set sheet to one of them.", "sheet")
    return tables[0]


def _check_extent(archive: zipfile.ZipFile) -> None:
    """Bound the sheets' extent first: calamine allocates the whole rectangle up to the farthest cell."""
    if "xl/workbook.xml" not in archive.namelist():
        raise ValueError("This archive is not an xlsx workbook. Save the table as CSV, TSV or xlsx.")
    unpacked = sum(part.file_size for part in archive.infolist())
    limits.check(unpacked, limits.UPLOAD_BYTES, "bytes of unpacked workbook", "Save the table as CSV.")
    for part in archive.infolist():
        if part.header_offset < 0:
            raise zipfile.BadZipFile("bytes are missing")
        xml = archive.read(part)
        if last_row := re.match(rb"(?s).*\s" + _FILLED_CELL % rb"[A-Z]+(\d+)", xml):
            # Most sheets end before column Z, and are taken to reach it. Letters count in base 26.
            letters = {b"Z", *re.findall(_FILLED_CELL % rb"([A-Z]{2,3})\d+", xml)}
            columns = max(sum((c - 64) * 26**i for i, c in enumerate(name[::-1])) for name in letters)
            layout.check_size(int(last_row[1]) - 1, columns)
