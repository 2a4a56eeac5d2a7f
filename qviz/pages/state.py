"""What a page holds, and the file that saves it.

Settings go in the link and the file. Work (strokes, pinned runs) and uploaded data go in the file only.
Settings and work are frozen: a change replaces them, under the page's lock.
"""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from qviz.outputs import check_output, drafting
from qviz.widgets import files
from qviz.widgets.settings import Frozen, Settings


class FileControl(NamedTuple):
    label: str
    accept: str
    help: str = ""
    group: str = "Data"
    multiple: bool = False


TABLE_TYPES = ".csv,.tsv,.txt,.xlsx"


class State:
    name: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    work_type: ClassVar[type[Frozen]] = Frozen
    views: ClassVar[dict[str, tuple[str, str]]]
    """Each view's name, its title and its "module:Class", which is imported when first shown."""
    uploads: ClassVar[dict[str, FileControl]] = {}
    """The files that the page takes, by role."""

    _refreshing = False
    _temporary: tempfile.TemporaryDirectory[str] | None = None

    def _begin(self, data: dict[str, Any], work: Any, settings: dict[str, Any]) -> None:
        self.lock = threading.RLock()
        self.data, self.files = dict(data), dict[str, list[Path]]()
        self._work = self.work_type() if work is None else work
        self._settings = self._opening = self._checked(self.settings_type().replace(**settings))

    def refresh(self) -> None:
        raise NotImplementedError

    def read(self, role: str, paths: list[Path], data: dict[str, Any]) -> Any:
        """Return the data in a role's files, given the other roles' `data`. Must change nothing."""
        from qviz.data.tables import read_table

        return read_table(paths[0])

    def adopt(self, role: str) -> None:
        """Change the settings or work to suit the newly uploaded `self.data[role]`."""

    @property
    def settings(self) -> Any:
        return self._settings

    @settings.setter
    def settings(self, settings: Any) -> None:
        with self.lock:
            self._settings = self._checked(self.settings_type.of(dict(settings)))
            self.refresh()

    def update(self, /, **changes: Any) -> None:
        """Change some settings and keep the rest."""
        with self.lock:
            self.settings = self._settings.replace(**changes)

    @property
    def work(self) -> Any:
        return self._work

    @work.setter
    def work(self, work: Any) -> None:
        with self.lock:
            self._work = work
            self.refresh()

    def _checked(self, settings: Settings) -> Any:
        if settings.view not in ("", *self.views):
            raise ValueError(f"There is no view {settings.view!r:.60}. Choose from {', '.join(self.views)}.")
        return settings if settings.view else settings.model_copy(update={"view": next(iter(self.views))})

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Make several changes with one refresh, or none if one fails."""
        with self.lock:
            before = dict(self.data), dict(self.files), self._settings, self._work
            self._refreshing = True
            try:
                yield
            except Exception:
                self.data, self.files, self._settings, self._work = before
                raise
            finally:
                self._refreshing = False
            self.refresh()

    def _keep_on_reset(self, names: set[str]) -> None:
        """Let Reset and the presets start from the present value of some settings."""
        with suppress(ValueError):  # They may be out of range beside the other opening values.
            self._opening = self._opening.replace(
                **{key: value for key, value in self._settings if key in names}
            )

    @property
    def folder(self) -> Path:
        """This page's private folder, deleted when it closes."""
        self._temporary = self._temporary or tempfile.TemporaryDirectory(prefix="qviz-")
        return Path(self._temporary.name)

    def attach(self, role: str, paths: list[Path]) -> None:
        """Read files in a role and keep them for the saved work. Bad files leave the page as it was."""
        data = self.read(role, paths, self.data)
        with self._all_or_nothing():
            before = dict(self._settings)
            self.data, self.files = self.data | {role: data}, self.files | {role: paths}
            self.adopt(role)
            self._keep_on_reset({name for name, value in self._settings if value != before[name]})

    def _take(self, role: str, paths: list[Path]) -> None:
        """Use an upload, then delete whichever files are no longer needed."""
        known = [*paths, *(path for group in self.files.values() for path in group)]
        try:
            self.load(paths[0]) if role == "open" else self.attach(role, paths)
        finally:
            kept = {path for group in self.files.values() for path in group}
            files.discard([path for path in known if path not in kept], self.folder)

    def _packed(self) -> bytes:
        table: Any = self.data.get("table")
        if hasattr(table, "to_csv") and "table" not in self.files:
            # A DataFrame that came from Python is saved as if it had been uploaded.
            from qviz.data.tables import to_exact

            path = files.new_file(self.folder, "table.json")
            path.write_bytes(to_exact(table))
            self.files = self.files | {"table": [path]}
        with self.lock:
            settings, work, kept = self._settings, self._work, self.files
        state = {"settings": settings.model_dump(mode="json"), "work": work.model_dump(mode="json")}
        return files.pack({"page": self.name, **state}, kept)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the settings, the work and the uploaded files to one file."""
        with drafting(check_output(Path(path))) as draft:
            draft.write_bytes(self._packed())

    def load(self, path: str | PathLike[str]) -> None:
        """Open a file written by `save` or the Save button. A bad file leaves the page as it was."""
        state, saved = files.unpack(Path(path), self.folder)
        if state["page"] != self.name:
            raise ValueError(f"{Path(path).name} was saved by the {state['page']!s:.30} page. Open it there.")
        settings = self._checked(self.settings_type.of(state["settings"]))
        work = self.work_type.of(state["work"])
        saved = {role: saved[role] for role in self.uploads if saved.get(role)}
        # The file's uploads replace the page's as a set. Work saved without any keeps using the page's.
        data = {role: value for role, value in self.data.items() if not (saved and role in self.files)}
        for role, paths in saved.items():
            data[role] = self.read(role, paths, data)
        with self._all_or_nothing():
            self.data, self.files, self._settings, self._work = data, saved or self.files, settings, work
            if saved:
                self._opening = settings  # so that Reset stays on the file's data
