"""From the bytes of a CSV, TSV or other delimited text file to names and cells. pandas parses them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qviz.data import cells, layout
from qviz.data.cells import AmbiguousTable
from qviz.data.decoding import find_encoding

_STRAY_SPACE = re.compile(rb' (?:[,"\r\n]|(?<=[,"\r\n] ))')
_PLAIN_NAME = re.compile(r"[A-Za-z_][^;|]*")
_LINE = re.compile(rb"[\r\n](?!%b)( *[^ \r\n][^\r\n]*)" % layout.COMMENT.pattern.encode())
"""A line that is neither blank nor a comment."""
_CODE_FENCE = "```"
"""It ends a table that was copied from Markdown."""


def read_plain(path: Path, data: bytes) -> pd.DataFrame | None:
    """Return the table in a CSV file that needs nothing found out, or else None. `data` is its content.

    That is ASCII, with names in the first line and a whole case in the second, and no surprise after them.
    Most files are so, and the search for a layout would take longer than parsing them.
    """
    if not (data.isascii() and data.endswith(b"\n")) or b"\t" in data or b"\0" in data:
        return None
    if (b" " in data and _STRAY_SPACE.search(data)) or (b'"' in data and _ditto(",").search(data)):
        return None
    lines = list(islice(io.TextIOWrapper(io.BytesIO(data), "ascii"), 2))
    names, first = (layout.split(line, ",") for line in (lines[0], lines[-1]))
    kinds = [*map(cells.kind, first)]
    named = all(map(_PLAIN_NAME.fullmatch, names)) and len(set(names)) == len(names) == len(first)
    if not named or "missing" in kinds or "number" not in kinds or re.search("[;|]", lines[-1]):
        return None
    rows = _count_lines(data) - 1
    layout.check_size(rows, len(names))
    types = {name: float if kind == "number" else "str" for name, kind in zip(names, kinds, strict=True)}
    with suppress(ValueError):
        # Given a path, pandas parses a large file on several threads. A relative one could pass for a URL.
        frame = pd.read_csv(
            path.absolute(),
            compression=None,
            dtype=types if "word" in kinds else float,
            keep_default_na=False,
            na_values=[""],
        )
        # A stray quote swallows lines, and a row of empty cells is none.
        if len(frame) == rows and list(frame.columns) == names and not frame[names[0]].hasnans:
            return frame
    return None


def read_text(data: bytes, reading: dict[str, Any]) -> layout.Cells:
    """Read delimited text, and fill in the choices that `reading` leaves open."""
    encoding = reading["encoding"] = reading["encoding"] or find_encoding(data)
    try:
        # Lines and quotes are searched for as ASCII bytes, which UTF-16 does not have.
        if "\n".encode(encoding) != b"\n":
            data, encoding = data.decode(encoding).encode(), "utf-8"
    except LookupError as error:
        raise UnicodeError from error
    data = data.removeprefix("\ufeff".encode())
    lines = [line.decode(encoding, "replace") for line in _sample_lines(data)]
    sep_was_given = reading["sep"] is not None
    sep = reading["sep"] = reading["sep"] or layout.find_separator(lines)
    sample = [layout.split(line, sep) for line in lines]
    layout.check_size(0, max(map(len, sample)))

    text = _Text(data, encoding, sep)
    top = layout.down_to_names((_cleaned(row, sep) for row, _ in text.rows()), sample, reading["header"])
    reading["header"] = sum(map(bool, top[:-1]))
    # A space at the end of the line opens no column.
    names = top[-1][:-1] if sep == " " and not top[-1][-1] else top[-1]
    _, start = next(islice(text.rows(), len(top) - 1, None))
    sample = [row for row in sample if row not in top]

    # pandas may parse a column only where its mark is certain. The others are judged whole, as text.
    usual, mark, as_text = {"."}, ".", []
    commas = any("," in "".join(row) for row in sample) if sep == "," else data.find(b",", start) >= 0
    if commas or sep == ";" or reading["decimal"] == ",":
        proven = [cells.proven_marks(column) for column in zip_longest(*sample, fillvalue="")]
        usual = set().union(*proven)
        mark = "," if "," in usual and sep != "," else "."
        as_text = [place for place in range(len(names)) if proven[place : place + 1] != [{mark}]]
    body = _parse(text.with_dittos_quoted(start, len(names)), start, len(names), mark, as_text)
    if sep == " " and not sep_was_given and body.count(axis=1).between(2, len(names) - 1).any():
        cause = "Spaces do not show which cells of a short row are empty."
        raise AmbiguousTable(f'{cause} Set sep to "space" if they are the last.', "sep")
    if len(body) > 1 and text.seems_cut_off(len(names)):
        raise ValueError("The file seems cut off in its last row. If it is whole, end it with a line break.")
    return layout.Cells(names, body, usual)


class _Text(NamedTuple):
    """A file's content. It is never decoded whole, which would take as long as parsing it."""

    data: bytes
    encoding: str
    sep: str

    def stream(self, start: int) -> io.BytesIO:
        stream = io.BytesIO(self.data)
        stream.seek(start)
        return stream

    def rows(self, start: int = 0, strict: bool = False) -> Iterator[tuple[list[str], int]]:
        """Yield the rows from byte `start` on, each with the byte at which it ends."""
        end = start

        def lines() -> Iterator[str]:
            nonlocal end
            for line in io.TextIOWrapper(self.stream(start), self.encoding, newline=""):
                end += len(line.encode(self.encoding))
                # A quote in a comment must not swallow the lines after it.
                yield line.replace('"', "") if not strict and layout.COMMENT.match(line) else line

        for row in csv.reader(lines(), delimiter=self.sep, skipinitialspace=True, strict=strict):
            layout.check_size(0, len(row))
            yield row, end

    def with_dittos_quoted(self, start: int, width: int) -> "_Text":
        """Make text of each quote that is alone in a cell of a whole row. It opens no quoted text there."""
        ditto, sign = _ditto(self.sep), self.sep.encode()
        if not (b'"' in self.data and ditto.search(self.data)):
            return self
        lines = self.data[start:].splitlines(keepends=True)
        lines = [ditto.sub(b'""""', line) if line.count(sign) == width - 1 else line for line in lines]
        return self._replace(data=self.data[:start] + b"".join(lines))

    def seems_cut_off(self, width: int) -> bool:
        """Return whether the text stops without a line break, in a short row that follows a whole one."""
        if self.data.endswith((b"\n", b"\r")):
            return False
        lines = self.data[-50_000:].decode(self.encoding, "replace").splitlines()
        before, last = (layout.split(line, self.sep) for line in lines[-2:])
        return len(last) < len(before) == width and "number" in map(cells.kind, last)


def _parse(text: _Text, start: int, width: int, mark: str, as_text: list[int]) -> pd.DataFrame:
    """Return the cells from byte `start` on, which stand below `width` names."""
    lines = _count_lines(text.data, start)

    def parse(columns: int) -> pd.DataFrame:
        layout.check_size(lines, columns)
        return pd.read_csv(
            text.stream(start),
            encoding=text.encoding,
            sep=text.sep,
            names=range(columns),
            decimal=mark,
            dtype=dict.fromkeys(as_text, object) or None,
            skipinitialspace=b" " in text.data,  # It slows the parser, even where there is none to skip.
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[*layout.BLANKS, _CODE_FENCE],
            low_memory=False,
        )

    with suppress(pd.errors.ParserError):
        body = parse(width)
        first_row, _ = next(text.rows(start), ([], start))
        # pandas makes an index of the surplus cells of a long first row.
        if len(body) == lines and len(first_row) <= width:
            return body
    # Some row is longer than the names, or some cell spans lines. Has a quote or a separator strayed?
    widest, begin = width, start
    try:
        for row, end in text.rows(start, strict=True):
            if any(map(str.strip, row[width:])) and "number" in map(cells.kind, row):
                raise AmbiguousTable(
                    f"Line {len(text.data[:begin].splitlines()) + 1} has more cells than there are names. "
                    f"Quote text that holds {text.sep!r} and name every column, or set sep or header.",
                    "sep",
                )
            widest, begin = max(widest, len(row)), end
    except csv.Error as error:
        line = len(text.data[:begin].splitlines()) + 1
        raise ValueError(f"Line {line} has an open quote. Close it, or delete it.") from error
    return parse(widest)


def _sample_lines(data: bytes) -> list[bytes]:
    """Return the first line that is no comment, and about seven from all over the rest."""
    first = _LINE.match(b"\n" + data[:100_000]) or _LINE.search(data)
    if not first:
        raise ValueError("The file is empty, or holds only comments.")
    places = range(first.end() - 1, len(data), (len(data) - first.end()) // 7 + 2)
    found = [first, *filter(None, (_LINE.search(data, place) for place in places))]
    return list(dict.fromkeys(match[1] for match in found))


def _cleaned(row: list[str], sep: str) -> list[str]:
    """Return a row's cells as `cells.text` spells them, and none for a blank line."""
    row = [*map(cells.text, row)]
    # In the names "# a b", as NumPy writes them, the comment sign is no column.
    if sep == " " and len(row) > 1 and layout.COMMENT.fullmatch(row[0]):
        return [f"{row[0]} {row[1]}", *row[2:]]
    return [] if row == [""] else row


def _count_lines(data: bytes, start: int = 0) -> int:
    """Count the lines from byte `start` on. NumPy takes half as long as `bytes.count`."""
    line_break = ord("\n" if b"\n" in data else "\r")
    return int(np.count_nonzero(np.frombuffer(data, np.uint8)[start:-1] == line_break)) + 1


def _ditto(sep: str) -> re.Pattern[bytes]:
    """Return the pattern of a ditto mark: a quote alone in its cell."""
    sign = re.escape(sep.encode())
    return re.compile(rb'"(?<![^%b\r\n]")(?![^%b\r\n])' % (sign, sign))
