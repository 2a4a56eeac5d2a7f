"""Where the table is among a file's cells: its separator, its row of names, and its columns."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, tee, zip_longest
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from qviz import limits
from qviz.data import cells
from qviz.data.cells import AmbiguousTable

SMALLER = "Keep only the rows and columns that you need."
BLANKS = ("", " ")
COMMENT = re.compile(r"(?:[#!%]|//)(?![\d,;\t])")
_FIGURES = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
Item = TypeVar("Item")


class Cells(NamedTuple):
    """A table as its file's parser returns it."""

    names: list[str]
    body: pd.DataFrame
    """The cells below the names, with NaN for `BLANKS`."""
    marks: set[str]
    """The decimal marks of the columns that are numbers already."""


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that is past a limit."""
    limits.check(rows, limits.TABLE_ROWS, "rows", SMALLER)
    limits.check(columns, limits.TABLE_COLUMNS, "columns", SMALLER)
    limits.check(rows * columns, limits.TABLE_CELLS, "cells", SMALLER)


def spread(items: Sequence[Item], count: int = 8) -> list[Item]:
    """Return about `count` items, evenly spaced from the last to the first."""
    return list(items[:: -(len(items) // count + 1)])


def split(line: str, sep: str) -> list[str]:
    """Return the cells of one line."""
    return [cell.strip() for cell in next(csv.reader([line], delimiter=sep, skipinitialspace=True), [])]


def find_separator(lines: list[str]) -> str:
    """Return the separator that leaves most figures in cells of their own, or else splits most lines."""
    lines = [line[:2000].strip(" ") for line in lines]
    signs = [sign for sign in "\t;|" if sum(sign in line for line in lines) > (len(lines) > 2)]
    if not signs:
        spaced = sum(" " in line for line in lines) > len(lines) / 2
        return " " if spaced and not re.search(r"\D,|,\D", "\n".join(lines)) else ","

    def merit(sign: str) -> tuple[int, int]:
        rows = [split(line, sign) for line in lines]
        figures = sum(len(cell) for row in rows for cell in row if _FIGURES.fullmatch(cell))
        return figures, sum(len(row) > 1 for row in rows)

    return max([*signs, ","], key=merit)


def down_to_names(rows: Iterable[list[str]], sample: list[list[str]], header: int | None) -> list[list[str]]:
    """Return the rows from the top down to the names. `header` does not count a blank line, which is []."""
    rows, ahead = tee(rows)
    names = _find_names(ahead, sample) if header is None else None
    top, counted = [], 0
    for row in rows:
        top.append(row)
        if row == names or (row and counted == header):
            return top
        counted += bool(row)
    raise AmbiguousTable(f"There is no row {header}. Set header to a lower number.", "header")


def _find_names(rows: Iterable[list[str]], sample: list[list[str]]) -> list[str]:
    """Return the row of names: the fullest row of words above the first three cases."""
    used, numeric = _columns_of_cases(sample)
    ranks: dict[tuple[str, ...], tuple[int, ...]] = {}
    cases, after_gap = [], False

    def kinds_among_numbers(row: list[str]) -> list[str]:
        return [cells.kind(row[place]) for place in numeric if place < len(row)]

    for row in rows:
        names = {row[place] for place in used if place < len(row)} - {""}
        full, comment = len(names) >= len(used) / 2, bool(row and COMMENT.match(row[0]))
        kinds = kinds_among_numbers(row)
        words = kinds.count("word")
        if full and not numeric and not comment:
            return row
        if full and (words or _counts_up(row)):
            surplus = any(row[max(used) + 1 : 100])
            rank = (
                not comment and words > 0,
                # A comment may hold the names, as NumPy writes them, if it has one for each column.
                not comment or (len(names) == len(used) and not surplus),
                words >= len(numeric) / 2,
                len(names),
                not surplus,
                after_gap and words > 0,  # Details of a survey stand before the gap.
            )
            ranks.setdefault(tuple(row), rank)  # Of equal rows the first wins, as units follow names.
        if full and kinds.count("number") > words and not comment:
            cases.append(row)
        elif words >= len(numeric) / 2:
            cases = []
        if len(cases) == 3:
            break
        after_gap = not any(row)
    # The first of those cases may be names after all: if it has a word, or counts up while another does not.
    for row in cases[1:]:
        ranks.pop(tuple(row), None)
    if cases and all(map(_counts_up, cases)) and "word" not in kinds_among_numbers(cases[0]):
        ranks.pop(tuple(cases[0]), None)
    if not ranks:
        raise AmbiguousTable(
            "There are no column names above the numbers. Add a row of names, or set header to the row "
            "that holds them (0 for the first).",
            "header",
        )
    return list(max(ranks, key=ranks.__getitem__))


def _columns_of_cases(sample: list[list[str]]) -> tuple[set[int], list[int]]:
    """Return the columns that a case fills, and those it fills with numbers, from rows all over the file."""
    shapes = [[*map(cells.kind, row[:100])] for row in sample]
    most = max((shape.count("number") for shape in shapes), default=0)
    cases = [shape for shape in shapes if shape.count("number") >= most / 2]
    columns = dict(enumerate(zip_longest(*cases, fillvalue="missing")))
    used = {place for place, kinds in columns.items() if set(kinds) != {"missing"}}
    return used, [place for place in used if columns[place].count("number") >= columns[place].count("word")]


def _counts_up(row: list[str]) -> bool:
    """Return whether a row's numbers rise as epochs, years or wavelengths do: whole, or in equal steps."""
    numbers = [cells.number(cell, ",") if "," in cell else cells.number(cell, ".") for cell in row[:12]]
    numbers = [number for number in numbers if not np.isnan(number)]
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    whole, even = all(number.is_integer() for number in numbers), len(steps) == 1
    regular = (whole and (len(numbers) > 3 or steps == {1})) or (even and len(numbers) > 2)
    return regular and min(steps) > 0


def tidy(table: Cells, decimal: str | None, missing: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """Name and parse the columns, without empty rows, and return them with the file's decimal mark."""
    body = table.body.dropna(how="all")
    if body.empty:
        raise ValueError("There are no rows below the column names.")
    arrays = [column.to_numpy() for _, column in body.items()]
    written = {place: _figures(array) for place, array in enumerate(arrays) if array.dtype == object}
    usual = table.marks.union(*map(cells.proven_marks, written.values()))
    columns = {}
    for place, array in enumerate(arrays):
        name = table.names[place] if place < len(table.names) else ""
        if not name and pd.isna(array).all():
            continue
        name = name or f"column {place + 1}"
        name = f"{name} (column {place + 1})" if name in columns else name
        if array.dtype.kind in "iuf" and not missing:
            columns[name] = array.astype(float, copy=False)
        else:
            mark = cells.column_mark(written.get(place, set()), usual, decimal)
            columns[name] = cells.parse_column(array, mark, missing)
    return pd.DataFrame(columns, copy=False), decimal or max(usual, default=".")


def _figures(column: np.ndarray) -> set[str]:
    """Return the distinct text of a column, unless it is mostly words, which say nothing of decimals."""
    distinct = pd.unique(column)
    kinds = [cells.kind(cells.text(cell)) for cell in spread(distinct, 20)]
    if kinds.count("word") > max(2, kinds.count("number")):
        return set()
    return {cell.strip() for cell in distinct if isinstance(cell, str)}
