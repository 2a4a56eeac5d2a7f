"""A page that takes a table: the choices for reading its file, and its first rows as they were read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import ipywidgets as widgets

from qviz.ui import files
from qviz.ui.archive import SavedPage
from qviz.ui.page import Page
from qviz.ui.settings import Settings, knob
from qviz.ui.text import Box, Table, Text, reveal

TABLE_TYPES = ".csv,.tsv,.txt,.xlsx"
READING = ("header", "sep", "decimal", "encoding", "sheet", "missing")

_AUTOMATIC = {"": "Automatic"}
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}
_MARKS = {"point": ".", "comma": ","}
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows)",
    "mac-roman": "Western (Mac)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
}
_ROWS_SHOWN, _COLUMNS_SHOWN = 3, 60

_reading = partial(knob, group="Reading the file", folded=True)


class TableSettings(Settings):
    """The arguments of `read_table`, in forms that suit a control and a link."""

    header: int | None = _reading(None, "Rows above the column names", low=0, high=10**6, slider=False)
    sep: Literal["", "comma", "semicolon", "tab", "space", "bar"] = _reading(
        "", "Cells are parted by a", choices=_AUTOMATIC | {name: name for name in _SEPARATORS}
    )
    decimal: Literal["", "point", "comma"] = _reading(
        "", "Decimal mark", choices=_AUTOMATIC | {"point": "point, as in 1.5", "comma": "comma, as in 1,5"}
    )
    encoding: str = _reading("", "Encoding", choices=_AUTOMATIC | _ENCODINGS)
    sheet: str = _reading("", "Sheet", choices=_AUTOMATIC)
    missing: str = _reading("", "Values that mean missing", "With semicolons: -99; n.d.", kind="text")

    def reading(self) -> dict[str, Any]:
        """Return the choices that are not left to `read_table`."""
        chosen = {
            "header": self.header,
            "sep": _SEPARATORS.get(self.sep),
            "decimal": _MARKS.get(self.decimal),
            "encoding": self.encoding or None,
            "sheet": self.sheet or None,
            "missing": [value.strip() for value in self.missing.split(";") if value.strip()] or None,
        }
        return {name: value for name, value in chosen.items() if value is not None}


class Account(NamedTuple):
    """What a page makes of its table."""

    roles: Mapping[str, str]
    """A few words for each column."""
    note: str = ""
    """What was used and what was left out."""
    warning: str = ""


class TablePage(Page):
    """`data["table"]` is a DataFrame or, while the choices do not suit the file, the error that says why."""

    own: ClassVar[dict[str, Any]]
    """The settings that select the user's table."""

    def suit(self, frame: Any) -> dict[str, Any]:
        """Return the settings that a table decides, as `adopt` does."""
        raise NotImplementedError

    def columns(self) -> dict[str, Any]:
        """Return the arguments of `account` for the present settings."""
        raise NotImplementedError

    def account(self, frame: Any, **columns: Any) -> Account:
        """Say what becomes of the table's columns and rows. Runs on the worker."""
        raise NotImplementedError

    @property
    def uses_own(self) -> bool:
        return all(getattr(self._settings, name) == value for name, value in self.own.items())

    @property
    def table(self) -> Any:
        """The user's table if the settings select it, and otherwise None."""
        if not self.uses_own:
            return None
        table = self.data.get("table")
        if table is None:
            raise ValueError(
                "These settings use your own table, which a link does not carry. Upload it in the side panel."
            )
        if isinstance(table, ValueError):
            raise table.with_traceback(None)
        return table

    def read(self, role: str, paths: list[Path], data: dict[str, Any], settings: Any) -> Any:
        from qviz.data.tables import AmbiguousTable, read_table

        try:
            return read_table(paths[0], **settings.reading())
        except ValueError as error:
            if isinstance(error, AmbiguousTable) or settings.reading():
                return error  # The file stays, since other choices may read it.
            raise

    def adopt(self, role: str) -> dict[str, Any]:
        table = self.data[role]
        choices = {name: getattr(self._settings, name) for name in READING}
        return choices | self.own | ({} if isinstance(table, ValueError) else self.suit(table))

    def attach(self, role: str, paths: list[Path], names: Sequence[str] = ()) -> None:
        # Choices from a link are for the first file to come. Another file's would misread this one.
        names = list(names) or [path.name for path in paths]
        automatic = {name: TableSettings.model_fields[name].default for name in READING}
        changes = {} if self.file_names.get(role, names) == names else automatic
        table = self.read(role, paths, self.data, self._settings.replace(**changes))
        with self._all_or_nothing():
            self._settings = self._settings.replace(**changes)
            self._install(role, table, paths, names)

    def _set(self, settings: Any) -> None:
        """Read the file again if the choices for reading it have changed."""
        if "table" not in self.files or settings.reading() == self._settings.reading():
            return super()._set(settings)
        try:
            self.data["table"] = self.read("table", self.files["table"], self.data, settings)
        except ValueError as error:
            self.data["table"] = error
        self._settings = settings
        if self.uses_own:
            with suppress(ValueError):  # The view says why the table cannot be used like this.
                self._follow_data(self.adopt("table"))

    def snapshot(self) -> SavedPage:
        saved, table = super().snapshot(), self.data.get("table")
        if hasattr(table, "to_csv") and "table" not in saved.files:
            # A DataFrame that came from Python is saved as if it had been uploaded.
            from qviz.data.tables import to_exact

            path = files.new_file(self.folder, "table.json")
            path.write_bytes(to_exact(table))
            saved.files["table"] = [(path.name, path)]
        return saved

    def controls(self) -> Sequence[str]:
        names = list(super().controls())
        if "table" in names and self.uses_own and ("table" in self.files or "table" not in self.data):
            after_data = 1 + max(i for i, name in enumerate(names) if self._control(name)["group"] == "Data")
            names[after_data:after_data] = self._reading_controls()
        return names

    def _reading_controls(self) -> list[str]:
        """Return the choices that apply to the uploaded kind of file, or all of them before an upload."""
        suffix = self.files["table"][0].suffix.lower() if "table" in self.files else ""
        idle = {"": (), ".xlsx": ("sep", "encoding"), ".json": READING}.get(suffix, ("sheet",))
        return [name for name in READING if name not in idle]

    def build(self) -> list[widgets.Widget]:
        self.preview = Preview()
        self.shared.add("rows", self.preview.show, self.preview)
        return [self.preview]

    def update_shared(self) -> None:
        table = self.data.get("table") if self.uses_own and "table" in self.view.controls else None
        reveal(self.preview, hasattr(table, "columns"))
        found = getattr(table, "attrs", {}).get("reading", {})
        sheets = found.get("sheets")
        if isinstance(table, ValueError):
            sheets = getattr(table, "sheets", None)
            for name in READING:
                self.describe(name, folded=False)
        self.describe("sheet", choices=_AUTOMATIC | {name: name for name in sheets or ()})
        for name in ("header", "sep", "decimal", "encoding", "sheet"):
            if found.get(name) is not None and name not in self._settings.reading():
                self.describe(name, note=f"Found: {found[name]!r}")
        if hasattr(table, "columns"):
            self.shared["rows"].ask(self._accounted, table, **self.columns())

    def _accounted(self, frame: Any, **columns: Any) -> tuple[Any, Account]:
        try:
            return frame, self.account(frame, **columns)
        except ValueError:  # The view shows this error, and the rows help to mend it.
            return frame, Account({})


class Preview(Box):
    """A table's first rows under each column's role, and the account of what was left out."""

    def __init__(self) -> None:
        self.rows = Table(preview=True)
        self.note, self.warning = Text(), Text(kind="warning")
        super().__init__("column", self.rows, self.note, self.warning)

    def show(self, accounted: tuple[Any, Account]) -> None:
        frame, account = accounted
        top = frame.iloc[:_ROWS_SHOWN, :_COLUMNS_SHOWN]
        roles = [account.roles.get(name, "") for name in top]
        rows = [_shortened(cells) for cells in top.astype(object).where(top.notna(), "").to_numpy()]
        title = f"Your table as it was read: {len(frame):,} rows, {frame.shape[1]:,} columns"
        self.rows.show(_shortened(top.columns), [_shortened(roles), *rows], title=title)
        self.note.show(account.note)
        self.warning.show(account.warning)


def _shortened(cells: Any) -> list[str]:
    return [f"{cell:.10g}" if isinstance(cell, float) else str(cell)[:200] for cell in cells]
