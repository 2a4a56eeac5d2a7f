"""What the text in a table's cell means: a number in some spelling, a missing value, or a word."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

_NUMBER = r"[-+]?(((\d+|[1-9]\d{0,2}([%s' ]\d{3})+)([%s]\d*)?|[%s]\d+)(e[-+]?\d+)?|inf|infinity)"
_SPELLINGS = {mark: re.compile(_NUMBER % (groups, mark, mark), re.I) for mark, groups in (".,", ",.")}
_MISSING = re.compile(r"|[-–—?.]+|-?nan|<?na>?|n/a|n\.a\.|null|none|#.*[!?]|#n/?[av]", re.I)
_UNIT = re.compile(r" ?(%|(US|R|A|C)?[$€£¥₹₽₩]|\b(USD|EUR|GBP|CHF|JPY|INR|SEK|kr|zł|Kč|Rs)\b|[元円]) ?")
_ONES = bytes.maketrans(b"23456789", b"1" * 8)
_SIMPLE = {mark: re.compile(rf"-?[0-9]+([{mark}][0-9]+)?") for mark in ".,"}
_DIGITS = {mark: str.maketrans({"'": "", " ": "", ".": "", ",": "", mark: "."}) for mark in ".,"}


class AmbiguousTable(ValueError):
    """A file that one of `read_table`'s choices would settle.

    Parameters
    ----------
    message : str
        The cause, and the choice to make.
    choice : str
        "header", "sep", "decimal", "encoding" or "sheet".
    sheets : sequence of str
        The visible sheets, if the file is a workbook.

    Examples
    --------
    >>> import pathlib, qviz
    >>> _ = pathlib.Path("doubtful.csv").write_text("x;y\\n1.234;2\\n5.678;3\\n")
    >>> try:
    ...     qviz.read_table("doubtful.csv")
    ... except qviz.data.AmbiguousTable as error:
    ...     print(error.choice)
    decimal
    """

    def __init__(self, message: str, choice: str = "", sheets: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.choice, self.sheets = choice, list(sheets)


def text(cell: object, mark: str = ".") -> str:
    """Return a cell without stray spaces, and with one spelling for each accented letter."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", mark)
    return unicodedata.normalize("NFC", str(cell)).strip()


def _ascii(cell: str) -> str:
    """Fold typographic signs to ASCII, and turn 3- into -3."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")
    return f"-{cell[:-1]}" if cell.endswith("-") else cell


def _bare(cell: str) -> str:
    """Take off a percent or currency sign too, and turn an accountant's (3) into -3."""
    cell = _ascii(_UNIT.sub("", _ascii(cell), count=1).strip())
    return f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell


def kind(cell: str) -> str:
    """Return "number", "missing" or "word"."""
    if _SPELLINGS["."].fullmatch(cell):
        return "number"
    return "missing" if _MISSING.fullmatch(cell) else "number" if marks(cell) else "word"


def marks(cell: str) -> str:
    """Return the decimal marks by which a cell is a number: "," for 1,5 and both for 1,500 or 15."""
    bare = _bare(cell)
    return "".join(mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(bare))


def forms(column: Iterable[str]) -> set[str]:
    """Return the distinct cells with each digit but 0 as 1. They are of the same kinds, and far fewer."""
    # Text beyond ASCII is translated far sooner as bytes.
    return set("\0".join(column).encode(errors="replace").translate(_ONES).decode().split("\0"))


def proven_marks(column: Iterable[str]) -> set[str]:
    """Return the marks of the cells that can be read in only one way."""
    return {marks(cell) for cell in forms(column) if "." in cell or "," in cell} & {".", ","}


def column_mark(column: set[str], usual: set[str], decimal: str | None) -> str:
    """Return the decimal mark of a column's cells, in a file whose other cells show the `usual` marks.

    The column's own cells decide first, and then `decimal`. If only cells such as 1.122 are left to go by,
    the file's mark is taken, unless it is the comma and the sizes of the numbers speak against it.
    """
    proven = proven_marks(column)
    if len(proven) == 1:
        return proven.pop()
    doubtful = sorted(cell for cell in column if ("." in cell or "," in cell) and len(marks(cell)) == 2)
    if decimal or proven or not doubtful:
        return decimal or max(usual, default=".")
    # 53 beside 1.122 and 6.037 suggests thousands, but 52 beside 51.247 does not.
    whole = max((int(cell) for cell in column if cell.isdecimal() and len(cell) < 4), default=0)
    sign = "," if "," in doubtful[0] else "."
    grouped = whole > max(9, 2 * min(abs(number(cell, sign)) for cell in doubtful))
    if usual == {"."} or (usual == {","} and grouped == (sign == ".")):
        return max(usual)
    raise AmbiguousTable(
        f'{doubtful[0]!r} may have decimals or thousands. Set decimal to "." or ",".', "decimal"
    )


def number(cell: object, mark: str) -> float:
    """Return the number in a cell, or NaN."""
    if isinstance(cell, float):
        return cell
    if _SIMPLE[mark].fullmatch(cell := str(cell)):
        return float(cell.replace(mark, "."))
    bare = _bare(cell)
    return float(bare.translate(_DIGITS[mark])) if _SPELLINGS[mark].fullmatch(bare) else np.nan


def to_numbers(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Return a column as floats, with NaN for each cell that is no number.

    Percent and currency signs are dropped, so "12%" is 12. `decimal` is the mark for a column whose own
    cells do not show it.
    """
    if column.dtype.kind in "biuf":
        return column.astype(float)
    codes, distinct = pd.factorize(hashable(column).astype(object))
    written = {cell for cell in distinct if isinstance(cell, str)}
    mark = column_mark(written, set() if any("," in cell for cell in written) else {"."}, decimal)
    numbers = np.array([*(number(cell, mark) for cell in distinct), np.nan])
    return pd.Series(numbers[codes], column.index, name=column.name)


def hashable(column: pd.Series) -> pd.Series:
    """Return a column in which lists and the like are text, so that its cells can be compared."""
    if column.dtype != object:
        return column
    return column.map(lambda cell: cell if pd.api.types.is_scalar(cell) else str(cell)).astype(object)


def parse_column(column: np.ndarray, mark: str, missing: Sequence[str]) -> np.ndarray:
    """Return a column as floats if every cell is a plain number or missing, and otherwise as text."""
    codes, distinct = pd.factorize(column)
    cells = [text(cell, mark) for cell in distinct]
    if missing:
        # -99 stands for -99.0 too.
        gaps = {number(cell, max(marks(cell), default=".")) for cell in missing} - {np.nan}
        cells = ["" if cell in missing or number(cell, mark) in gaps else cell for cell in cells]
    if all(_SPELLINGS[mark].fullmatch(_ascii(cell)) or _MISSING.fullmatch(cell) for cell in forms(cells)):
        return np.array([*(number(cell, mark) for cell in cells), np.nan])[codes]
    return np.array([*(cell or None for cell in cells), None], object)[codes]
