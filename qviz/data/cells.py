"""What the text in a table's cell means: a number in some spelling, a missing value, or a word."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import islice, zip_longest

import numpy as np
import pandas as pd


def _spelling(mark: str, groups: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{groups}' ]\d{{3}})+)"
    return re.compile(rf"[-+]?(?:(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?|inf|infinity)", re.I)


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_TWO_READINGS = "may have decimals or thousands. Save it without thousands separators, or pass decimal="
_MISSING = re.compile(r"|[-–—?.]+|-?nan|na|n/a|null|none|#.*[!?]|#n/?[av]", re.I)


def text(cell: object) -> str:
    """Return a cell without stray spaces, and with one spelling for each accented letter."""
    return unicodedata.normalize("NFC", str(cell)).strip()


def _plain(cell: str) -> str:
    """Fold no-break spaces, full-width digits and typographic signs to ASCII."""
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")


def _marks(cell: str) -> list[str]:
    return [mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(_plain(cell))]


def kind(cell: str) -> str:
    """Return "number", "missing" or "word". An accountant's (1.5) or 1.5- counts as a number."""
    if _MISSING.fullmatch(cell):
        return "missing"
    return "number" if _marks(cell.strip("()-")) else "word"


def decimal_mark(rows: Sequence[Sequence[object]], doubtful: str) -> str | None:
    """Return the mark of most cells that can be read in only one way: 1,5 tells, and 1,500 does not.

    A `doubtful` mark is refused if some column looks like 53, 1,122 and 6,037, as thousands would.
    """
    columns = islice(zip_longest(*rows), 50)
    typed = [
        {cell.strip(): _marks(cell.strip()) for cell in column if isinstance(cell, str)} for column in columns
    ]
    votes = [marks[0] for column in typed for marks in column.values() if len(marks) == 1]
    if not votes:
        return None
    mark = max(_SPELLINGS, key=votes.count)
    for column in typed if mark in doubtful else ():
        marked = [cell for cell, marks in column.items() if marks and mark in cell]
        small = any(re.fullmatch(r"[1-9]\d{0,2}", cell) for cell in column)
        if small and len(marked) > 2 and all(len(column[cell]) == 2 for cell in marked):
            raise ValueError(f"{marked[0]!r} {_TWO_READINGS}.")
    return mark


def parse_column(column: pd.Series, mark: str | None, doubtful: str) -> pd.Series:
    """Return a column, indexed by line, as floats if it is mostly numbers and otherwise as text.

    In a column of numbers a word is a missing value, but anything else with a digit in it is an error:
    leaving out every "<0.1" would bias the result. With no known decimal `mark`, so is a number like
    1,500 whose separator is among `doubtful`.
    """
    if column.dtype.kind in "iuf":
        return column.astype(float)
    filled = column.dropna()
    kinds = [kind(text(cell)) for cell in filled.iloc[:: len(filled) // 1000 + 1]]
    if kinds.count("number") < kinds.count("word"):
        return filled.map({cell: text(cell) for cell in filled.unique()}).astype(str).reindex(column.index)
    spelling = _SPELLINGS[mark or "."]
    to_python = str.maketrans({"'": "", " ": "", ".": "", ",": "", mark or ".": "."})

    def parse(line: object, cell: object) -> float:
        if isinstance(cell, float):
            return cell
        number = _plain(str(cell)).strip()
        if mark is None and any(sign in number for sign in doubtful) and len(_marks(number)) == 2:
            fault = _TWO_READINGS
        elif spelling.fullmatch(number):
            return float(number.translate(to_python))
        elif _MISSING.fullmatch(number) or not re.search(r"\d", number):
            return np.nan
        else:
            fault = f"is not a number like -12{mark or '.'}5. Correct the cell, or empty it"
        raise ValueError(f"Line {line}, column {column.name!r}: {number[:40]!r} {fault}.")

    # pandas reads the plainly written cells many times faster, which leaves only the odd ones to `parse`.
    plain = filled.astype(str)
    if mark == "," or (mark is None and "." in doubtful):
        plain = plain.str.replace(".", "?").str.replace(",", "." if mark else "?")
    numbers = pd.to_numeric(plain, errors="coerce").astype(float)
    odd = numbers.isna()
    numbers[odd] = np.array([parse(line, cell) for line, cell in filled[odd].items()], float)
    return numbers.reindex(column.index)
