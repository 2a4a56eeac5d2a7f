"""What the text in a table's cell means: a number in some spelling, a missing value, or a word."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

import numpy as np
import pandas as pd

_NUMBER = r"[-+]?(((\d+|[1-9]\d{0,2}([%s' ]\d{3})+)([%s]\d*)?|[%s]\d+)(e[-+]?\d+)?|inf|infinity)"
_SPELLINGS = {mark: re.compile(_NUMBER % (groups, mark, mark), re.I) for mark, groups in (".,", ",.")}
_MISSING = re.compile(r"|[-–—?.]+|-?nan|na|n/a|null|none|#.*[!?]|#n/?[av]", re.I)


def text(cell: object) -> str:
    """Return a cell without stray spaces, and with one spelling for each accented letter."""
    whole = isinstance(cell, float) and cell.is_integer()
    return f"{cell:.0f}" if whole else unicodedata.normalize("NFC", str(cell)).strip()


def _plain(cell: str) -> str:
    """Fold no-break spaces, full-width digits and typographic signs to ASCII."""
    return unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'").strip()


def _marks(cell: str) -> list[str]:
    return [mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(_plain(cell))]


def kind(cell: str) -> str:
    """Return "number", "missing" or "word". An accountant's (1.5) or 1.5- counts as a number."""
    if _MISSING.fullmatch(cell):
        return "missing"
    return "number" if _marks(cell.strip("()-")) else "word"


def decimal_mark(rows: Sequence[Sequence[object]], separator: str | None) -> str:
    """Return the mark of most cells that can be read in only one way: 1,5 tells, and 1,500 does not."""
    marked = (cell for cell in chain(*rows) if isinstance(cell, str) and ("." in cell or "," in cell))
    readings = {cell: marks for cell in islice(marked, 10_000) if (marks := _marks(cell))}
    votes = [marks[0] for marks in readings.values() if len(marks) == 1]
    if not votes:
        doubtful = [cell for cell in readings if "," in cell or separator in (";", None)]
    else:
        columns = zip_longest(*rows, fillvalue="") if "," in votes else ()
        doubtful = [cell for column in columns for cell in _like_thousands([*map(str, column)])]
    if doubtful:
        raise ValueError(
            f"{doubtful[0]!r} may have decimals or thousands. Save it as xlsx, with numbers as numbers."
        )
    return max(",." if separator == ";" else ".,", key=votes.count)


def _like_thousands(column: list[str]) -> list[str]:
    """Return the commas of a column like 53, 1,122 and 6,037: doubtful even beside decimal commas."""
    large = [cell for cell in column if "," in cell]
    grouped = len(large) > 2 and all(len(_marks(cell)) == 2 for cell in large)
    return large if grouped and any(re.fullmatch(r"[1-9]\d{0,2}", cell) for cell in column) else []


def parse_column(column: pd.Series, mark: str) -> pd.Series:
    """Return a column, indexed by line, as floats if it is mostly numbers and otherwise as text.

    In a column of numbers a word is a missing value, but anything else with a digit in it is an error:
    leaving out every "<0.1" would bias the result.
    """
    if column.dtype.kind in "iuf":
        return column.astype(float)
    filled = column.dropna()
    kinds = [kind(text(cell)) for cell in filled.iloc[:: len(filled) // 1000 + 1]]
    if kinds.count("number") < kinds.count("word"):
        return filled.map({cell: text(cell) for cell in filled.unique()}).astype(str).reindex(column.index)
    to_python = str.maketrans({"'": "", " ": "", ".": "", ",": "", mark: "."})

    def parse(line: object, cell: object) -> float:
        if isinstance(cell, float):
            return cell
        if _SPELLINGS[mark].fullmatch(number := _plain(str(cell))):
            return float(number.translate(to_python))
        if _MISSING.fullmatch(number) or not re.search(r"\d", number):
            return np.nan
        raise ValueError(
            f"Line {line}, column {column.name!r}: {number[:40]!r} is not a number like -12{mark}5. "
            "Correct the cell, or empty it."
        )

    # pandas reads the plainly written cells many times faster, which leaves only the odd ones to `parse`.
    plain = filled.astype(str)
    if mark == ",":
        plain = plain.str.replace(".", "?").str.replace(",", ".")
    numbers = pd.to_numeric(plain, errors="coerce").astype(float)
    odd = numbers.isna()
    numbers[odd] = np.array([parse(line, cell) for line, cell in filled[odd].items()], float)
    return numbers.reindex(column.index)


def to_numbers(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Return a column as floats, with NaN for each cell that is no number. "12%" and "$12" give 12."""
    if column.dtype.kind in "biuf":
        return column.astype(float)
    mark = decimal or "."
    to_python = str.maketrans({"'": "", " ": "", ".": "", ",": "", mark: "."})

    def parse(cell: object) -> float:
        number = _plain(str(cell)).strip("%$€£¥ ")
        return float(number.translate(to_python)) if _SPELLINGS[mark].fullmatch(number) else np.nan

    return column.map(parse).astype(float)


def is_missing(column: pd.Series) -> pd.Series:
    """Return which cells are empty, or stand for no value as "n/a" does."""
    return column.isna() | column.map(lambda cell: bool(_MISSING.fullmatch(text(cell)))).astype(bool)
