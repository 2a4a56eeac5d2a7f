"""From the bytes of a text file or a workbook to names and cells.

chardet finds the encoding, and pandas or calamine parses. Each reader fills in the open choices of `reading`,
and returns the names, the cells below them, and the decimal marks that it has seen.
"""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from qviz import limits
from qviz.data import cells, layout
from qviz.data.cells import AmbiguousTable

SMALLER = "Keep only the rows and columns that you need."
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "gb18030", "cp949", "big5"),
    "koi8-r",
    *(f"cp{page}" for page in range(1250, 1258)),
)
"""Those that spreadsheets save in. Offered every encoding, chardet reads "°C" as Urdu."""
_WEIGHTS = {"cp1252": 2, "gb18030": 2, "cp1257": 0.7}
"""How common an encoding is counts too, since a table has few letters."""
_UNIT = re.compile("[A-Za-z_]*[°µ][A-Za-z]+|[a-z]*m[²³]".encode("cp1252"))
"""These are in no language, and chardet takes them for Korean."""
_CLEAR_LEAD = 1.5
"""The best encoding must score this many times more than any that gives other letters."""
_STRAY_SPACE = re.compile(rb' (?:[,"\r\n]|(?<=[,"\r\n] ))')
_PLAIN_NAME = re.compile(r"[A-Za-z_][^;|]*")
_LINE = re.compile(rb"[\r\n](?!%b)( *[^ \r\n][^\r\n]*)" % layout.COMMENT.pattern.encode())
Reading = dict[str, Any]
Cells = tuple[list[str], pd.DataFrame, set[str]]


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that is past a limit."""
    limits.check(rows - 1, limits.TABLE_ROWS, "rows", SMALLER)
    limits.check(columns, limits.TABLE_COLUMNS, "columns", SMALLER)
    limits.check(rows * columns, limits.TABLE_CELLS, "cells", SMALLER)


def _find_encoding(data: bytes) -> str:
    import chardet

    if b"\0" not in data:
        # Figures and repeats would drown the few letters that tell, so chardet sees each word once.
        start = max((np.frombuffer(data, np.uint8) > 127).tobytes().find(1) - 200, 0)
        words = dict.fromkeys(re.findall(rb"[@-\xff]+", data[start : start + 20_000]))
        data = b" ".join(word for word in words if not _UNIT.fullmatch(word))
        if data.isascii() and not b"".join(words).isascii():
            return "cp1252"
    found = chardet.detect_all(data, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False)
    if not found[0]["encoding"]:
        raise ValueError(f"This is {found[0]['mime_type']}, not a table. Save it as CSV, TSV or xlsx.")
    scores = {str(one["encoding"]).replace("ascii", "utf-8"): one["confidence"] for one in found}
    scores = {name: score * _WEIGHTS.get(name, 1) for name, score in scores.items()}
    best, *rivals = sorted(scores, key=scores.__getitem__, reverse=True)
    for rival in (name for name in rivals if _CLEAR_LEAD * scores[name] > scores[best]):
        for word in data.split():
            one, other = word.decode(best, "replace")[:40], word.decode(rival, "replace")[:40]
            if one != other:
                cause = f'The text may read {one!r} (encoding "{best}") or {other!r} ("{rival}").'
                raise AmbiguousTable(f"{cause} Set encoding, or save the table as UTF-8.", "encoding")
    return best


def read_plain(data: bytes) -> pd.DataFrame | None:
    """Return the table in a CSV file that needs nothing found out, or else None.

    That is ASCII, with names in the first line and a whole case in the second, and no surprise after them.
    Most files are so, and the search for a layout would take longer than parsing them.
    """
    if not (data.isascii() and data.endswith(b"\n")) or b"\t" in data or b"\0" in data:
        return None
    if (b" " in data and _STRAY_SPACE.search(data)) or (b'"' in data and _ditto(",").search(data)):
        return None
    lines = [line.decode() for line in data[:50_000].splitlines()[:2]]
    names, first = (layout.split(line, ",") for line in (lines[0], lines[-1]))
    kinds = [*map(cells.kind, first)]
    named = all(map(_PLAIN_NAME.fullmatch, names)) and len(set(names)) == len(names) == len(first)
    if not named or "missing" in kinds or "number" not in kinds or re.search("[;|]", lines[-1]):
        return None
    length = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    check_size(length, len(names))
    types = {name: float if kind == "number" else "str" for name, kind in zip(names, kinds, strict=True)}
    with suppress(ValueError):
        frame = pd.read_csv(
            io.BytesIO(data), dtype=types if "word" in kinds else float, keep_default_na=False, na_values=[""]
        )
        # A stray quote swallows lines, and a row of empty cells is none.
        if len(frame) == length - 1 and list(frame.columns) == names and not frame[names[0]].hasnans:
            return frame
    return None


def _sample_lines(data: bytes) -> list[str]:
    """Return the first line that is no comment, and lines from all over the rest."""
    first = _LINE.match(b"\n" + data[:100_000]) or _LINE.search(data)
    if not first:
        raise ValueError("The file is empty, or holds only comments.")
    places = range(first.end() - 1, len(data), (len(data) - first.end()) // 7 + 2)
    found = [first, *filter(None, (_LINE.search(data, place) for place in places))]
    return [line.decode(errors="replace") for line in dict.fromkeys(match[1] for match in found)]


def _rows(data: bytes, start: int, sep: str, strict: bool = False) -> Iterator[tuple[list[str], int]]:
    """Yield the rows from byte `start` on, each with the byte at which it ends."""

    def lines() -> Iterator[str]:
        nonlocal start
        stream = io.BytesIO(data)
        stream.seek(start)
        for line in io.TextIOWrapper(stream, "utf-8", newline=""):
            start += len(line.encode())
            # A quote in a comment must not swallow the lines after it.
            yield line.replace('"', "") if not strict and layout.COMMENT.match(line) else line

    for row in csv.reader(lines(), delimiter=sep, skipinitialspace=True, strict=strict):
        limits.check(len(row), limits.TABLE_COLUMNS, "columns", SMALLER)
        yield row, start


def read_text(data: bytes, reading: Reading) -> Cells:
    """Read delimited text."""
    reading["encoding"] = reading["encoding"] or _find_encoding(data)
    if reading["encoding"] != "utf-8":
        try:
            data = data.decode(reading["encoding"]).encode()
        except LookupError as error:
            raise UnicodeError from error
    data = data.removeprefix("\ufeff".encode())
    lines, given = _sample_lines(data), reading["sep"]
    sep = reading["sep"] = given or layout.find_separator(lines)
    sample = [layout.split(line, sep) for line in lines]
    check_size(1, max(map(len, sample)))

    top: list[tuple[list[str], int]] = []

    def filled_rows() -> Iterator[list[str]]:
        """Yield the rows from the top, and keep those that are no blank line, which `header` counts."""
        for row, end in _rows(data, 0, sep):
            row = [*map(cells.text, row)]
            if sep == " " and len(row) > 1 and layout.COMMENT.fullmatch(row[0]):
                row = [f"{row[0]} {row[1]}", *row[2:]]
            if row not in ([], [""]):
                top.append((row, end))
            yield row

    if reading["header"] is None:
        found = layout.find_header(filled_rows(), sample)
        reading["header"] = [row for row, _ in top].index(found)
    elif not any(len(top) > reading["header"] for _ in filled_rows()):
        raise AmbiguousTable(f"There is no row {reading['header']}. Set header to a lower number.", "header")
    names, start = top[reading["header"]]
    if sep == " ":
        names = [name for name in names if name]
    above = [row for row, _ in top[: reading["header"] + 1]]
    sample = [row for row in sample if row not in above]

    # pandas may parse a column only where its mark is certain. The others are judged whole, as text.
    usual, mark, as_text = {"."}, ".", []
    commas = any("," in "".join(row) for row in sample) if sep == "," else data.find(b",", start) >= 0
    if commas or sep == ";" or reading["decimal"] == ",":
        proven = [cells.proven_marks(column) for column in zip_longest(*sample, fillvalue="")]
        usual = set().union(*proven)
        mark = "," if "," in usual and sep != "," else "."
        as_text = [place for place in range(len(names)) if proven[place : place + 1] != [{mark}]]
    body = _parse(data, start, len(names), sep, mark, as_text)
    if sep == " " and not given and body.count(axis=1).between(2, len(names) - 1).any():
        cause = "Spaces do not show which cells of a short row are empty."
        raise AmbiguousTable(f'{cause} Set sep to "space" if they are the last.', "sep")
    if len(body) > 1 and not data.endswith((b"\n", b"\r")):
        *_, before, last = (
            layout.split(line, sep) for line in data[-50_000:].decode(errors="replace").splitlines()[-2:]
        )
        if len(last) < len(before) == len(names) and "number" in map(cells.kind, last):
            raise ValueError(
                "The file seems cut off in its last row. If it is whole, end it with a line break."
            )
    return names, body, usual


def _ditto(sep: str) -> re.Pattern[bytes]:
    """Return the pattern of a quote alone in its cell."""
    sign = re.escape(sep.encode())
    return re.compile(rb'"(?<![^%b\r\n]")(?![^%b\r\n])' % (sign, sign))


def _parse(data: bytes, start: int, width: int, sep: str, mark: str, as_text: list[int]) -> pd.DataFrame:
    """Return the cells from byte `start` on, which stand below `width` names."""
    sign = sep.encode()
    if b'"' in data and _ditto(sep).search(data):
        # A quote alone in a cell of a whole row is a ditto mark, and opens no quoted text.
        lines = data[start:].splitlines(keepends=True)
        data = data[:start] + b"".join(
            _ditto(sep).sub(b'""""', line) if line.count(sign) == width - 1 else line for line in lines
        )
    breaks = np.frombuffer(data, np.uint8)[start:-1] == ord("\n" if b"\n" in data else "\r")
    length = int(np.count_nonzero(breaks)) + 1

    def parse(columns: int) -> pd.DataFrame:
        check_size(length + 1, columns)
        stream = io.BytesIO(data)
        stream.seek(start)
        return pd.read_csv(
            stream,
            sep=sep,
            names=range(columns),
            decimal=mark,
            dtype=dict.fromkeys(as_text, object) or None,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=["", "```"],
            low_memory=False,
        )

    with suppress(pd.errors.ParserError):
        body = parse(width)
        # pandas makes an index of the surplus cells of a long first row.
        if len(body) == length and len(next(_rows(data, start, sep))[0]) <= width:
            return body
    # Some row is longer than the names, or some cell spans lines. Has a quote or a separator strayed?
    widest, begin = width, start
    try:
        for row, end in _rows(data, start, sep, strict=True):
            if any(map(str.strip, row[width:])) and "number" in map(cells.kind, row):
                raise AmbiguousTable(
                    f"Line {len(data[:begin].splitlines()) + 1} has more cells than there are names. "
                    f"Quote text that holds {sep!r} and name every column, or set sep or header.",
                    "sep",
                )
            widest, begin = max(widest, len(row)), end
    except csv.Error as error:
        line = len(data[:begin].splitlines()) + 1
        raise ValueError(f"Line {line} has an open quote. Close it, or delete it.") from error
    return parse(widest)


def read_workbook(data: bytes, reading: Reading) -> Cells:
    """Read the sheet that is named, or else the one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_workbook(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        reading["sheets"] = [
            one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible
        ]
        if reading["sheet"] not in (None, *book.sheet_names):
            cause = f"There is no sheet {reading['sheet']!r}."
            raise AmbiguousTable(f"{cause} Set sheet to one of: {', '.join(reading['sheets'])}.", "sheet")
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in ([reading["sheet"]] if reading["sheet"] else reading["sheets"])
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError("The workbook is cut off or damaged. Save it again.") from error
    samples = {
        name: [[*map(cells.text, row)] for row in layout.spread([row for row in rows if any(row)])]
        for name, rows in sheets.items()
    }
    # Sheets of notes give way to sheets with rows of numbers.
    numbers = {name: sum("number" in map(cells.kind, row) for row in rows) for name, rows in samples.items()}
    tables = [name for name in sheets if numbers[name] >= max(len(samples[name]) / 2, 1)]
    tables = tables or [name for name in sheets if samples[name]]
    if not tables:
        raise ValueError("The sheet is empty.")
    if len(tables) > 1:
        raise AmbiguousTable(
            f"The sheets {', '.join(tables)} all hold tables. Set sheet to one of them.", "sheet"
        )
    name = reading["sheet"] = tables[0]
    rows = sheets[name]
    if reading["header"] is None:
        names = layout.find_header(([*map(cells.text, row)] for row in rows), samples[name])
        reading["header"] = next(index for index, row in enumerate(rows) if [*map(cells.text, row)] == names)
    if reading["header"] >= len(rows):
        raise AmbiguousTable(f"There is no row {reading['header']}. Set header to a lower number.", "header")
    body = pd.DataFrame(rows[reading["header"] + 1 :], dtype=object)
    return [*map(cells.text, rows[reading["header"]])], body.mask(body == "").infer_objects(), set()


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
            check_size(int(last[1]), columns)
