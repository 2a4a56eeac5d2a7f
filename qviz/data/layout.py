"""Where the table is among a file's cells: its separator, its row of names, and its columns."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pandas as pd

from qviz.data import cells
from qviz.data.cells import AmbiguousTable

COMMENT = re.compile(r"(?:[#!%]|//)(?![\d,;\t])")
_FIGURES = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")
Item = TypeVar("Item")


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


def find_header(rows: Iterable[list[str]], sample: list[list[str]]) -> list[str]:
    """Return the row of names: the fullest row of words above the first three cases.

    `sample`, from all over the file, shows which columns a case fills, and which of them with numbers.
    """
    shapes = [[*map(cells.kind, row[:100])] for row in sample]
    most = max((shape.count("number") for shape in shapes), default=0)
    cases = [shape for shape in shapes if shape.count("number") >= most / 2]
    used = {place for shape in cases for place, kind in enumerate(shape) if kind != "missing"}
    columns = {place: [shape[place] for shape in cases if place < len(shape)] for place in used}
    numeric = [
        place for place, kinds in columns.items() if kinds.count("number") >= max(kinds.count("word"), 1)
    ]

    ranks: dict[tuple[str, ...], tuple[int, ...]] = {}
    run, after_gap = [], False
    for row in rows:
        names = {row[place] for place in used if place < len(row)} - {""}
        full, comment = len(names) >= len(used) / 2, bool(row and COMMENT.match(row[0]))
        kinds = [cells.kind(row[place]) for place in numeric if place < len(row)]
        words = kinds.count("word")
        if full and not numeric and not comment:
            return row
        if full and (words or _counts_up(row)):
            surplus = any(row[max(used) + 1 : 100])
            # A comment may hold the names, as NumPy writes them, if it has exactly one for each column.
            # Of equal rows the first wins, as units follow names. Details stand before a gap.
            plain = (not comment and words > 0, not comment or (len(names) == len(used) and not surplus))
            rank = (*plain, words >= len(numeric) / 2, len(names), not surplus, after_gap and words > 0)
            ranks.setdefault(tuple(row), rank)
        if full and kinds.count("number") > words and not comment:
            run.append(row)
        elif words >= len(numeric) / 2:
            run = []
        if len(run) == 3:
            break
        after_gap = not any(row)
    # Numbers alone are names only in the first of those cases, and only if the others look different.
    for row in run if all(map(_counts_up, run)) else run[1:]:
        if row is not run[0] or all(
            cells.kind(row[place]) != "word" for place in numeric if place < len(row)
        ):
            ranks.pop(tuple(row), None)
    if not ranks:
        raise AmbiguousTable(
            "There are no column names above the numbers. Add a row of names, or set header to the row "
            "that holds them (0 for the first).",
            "header",
        )
    return list(max(ranks, key=ranks.__getitem__))


def _counts_up(row: list[str]) -> bool:
    """Return whether a row's numbers rise as epochs, years or wavelengths do: whole, or in equal steps."""
    numbers = [cells.number(cell, ",") if "," in cell else cells.number(cell, ".") for cell in row[:12]]
    numbers = [number for number in numbers if number == number]
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    whole, even = all(number.is_integer() for number in numbers), len(steps) == 1
    regular = (whole and (len(numbers) > 3 or steps == {1})) or (even and len(numbers) > 2)
    return regular and min(steps) > 0


def tidy(
    names: list[str], body: pd.DataFrame, usual: set[str], decimal: str | None, missing: Sequence[str]
) -> tuple[pd.DataFrame, str]:
    """Name and parse the columns of `body`, and return them with the file's decimal mark.

    `usual` holds the marks of the columns that are numbers already.
    """
    arrays = [column.to_numpy() for _, column in body.items()]
    written = {place: _figures(array) for place, array in enumerate(arrays) if array.dtype == object}
    usual = usual.union(*map(cells.proven_marks, written.values()))
    columns, filled = {}, np.zeros(len(body), bool)
    for place, array in enumerate(arrays):
        name = names[place] if place < len(names) else ""
        present = ~pd.isna(array)
        if array.dtype.kind not in "iuf" or missing:
            mark = cells.column_mark(written.get(place, set()), usual, decimal)
            present[present] = [cell != "" and cell != " " for cell in array[present]]
            array = cells.parse_column(array, mark, missing)
        if name or present.any():
            name = name or f"column {place + 1}"
            name = f"{name} (column {place + 1})" if name in columns else name
            columns[name] = array if array.dtype == object else array.astype(float, copy=False)
            filled |= present
    if not filled.any():
        raise ValueError("There are no rows below the column names.")
    frame = pd.DataFrame(columns, copy=False)
    frame = frame if filled.all() else frame[filled].reset_index(drop=True)
    return frame, decimal or max(usual, default=".")


def _figures(column: np.ndarray) -> set[str]:
    """Return the distinct text of a column, unless it is mostly words, which say nothing of decimals."""
    distinct = pd.unique(column)
    kinds = [cells.kind(cells.text(cell)) for cell in spread(distinct, 20)]
    if kinds.count("word") > max(2, kinds.count("number")):
        return set()
    return {cell.strip() for cell in distinct if isinstance(cell, str)}
