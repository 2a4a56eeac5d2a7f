"""What a page holds: settings, uploaded data, and work such as strokes and pins.

Settings go in the link, work in the browser's storage, and all three in saved work. Settings and work are
frozen: a change replaces them, under the page's lock.
"""

import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from qviz.ui import files
from qviz.ui.archive import SavedPage
from qviz.ui.settings import Frozen, Settings
from qviz.ui.storage import Slots, Storage


class FileControl(NamedTuple):
    """An upload button. `accept` lists the suffixes that it offers, with commas."""

    label: str
    accept: str
    help: str = ""
    group: str = "Data"
    multiple: bool = False


class State:
    """The first of a page's three layers. `Host` adds the workers, and `Page` the widgets."""

    name: ClassVar[str]
    settings_type: ClassVar[type[Settings]]
    work_type: ClassVar[type[Frozen]] = Frozen
    views: ClassVar[dict[str, tuple[str, str]]]
    """Each view's name, its title and its "module:Class", which is imported when first shown."""
    uploads: ClassVar[dict[str, FileControl]] = {}
    """The files that the page takes, by role."""

    storage: Storage
    opened_alone: Any = None
    """Straight after a file's work was joined to the page's own: what `replace` would have left."""
    _refreshing = False
    _temporary: tempfile.TemporaryDirectory[str] | None = None

    def _begin(self, data: dict[str, Any], work: Any, settings: dict[str, Any]) -> None:
        self.lock = threading.RLock()
        self.data = dict(data)
        self.files: dict[str, list[Path]] = {}
        self.file_names: dict[str, list[str]] = {}
        """What the user calls each of `files`. Its own name is made safe for any file system."""
        self._work = self.work_type() if work is None else work
        self._settings = self._opening = self.checked(self.settings_type().replace(**settings))

    def refresh(self) -> None:
        """Bring the view and the controls up to date."""
        raise NotImplementedError

    def changed(self) -> None:
        """Refresh after the user has changed the state, which also resumes what Cancel stopped."""
        raise NotImplementedError

    def read(self, role: str, paths: list[Path], data: dict[str, Any], settings: Any) -> Any:
        """Return the data in a role's files, given the other roles' `data`. Must change nothing."""
        raise NotImplementedError

    def adopt(self, role: str) -> dict[str, Any]:
        """Return the settings that the newly uploaded `self.data[role]` decides, or raise if it is unusable.

        Every present value that fits the file is returned as it is: it may have come from a link.
        """
        return {}

    def slots(self, work: Any) -> dict[str, str]:
        """Return `work` as the browser keeps it: JSON under keys that start with "qviz-"."""
        return {}

    def restored(self, slots: Slots) -> Any:
        """Return the work with what the browser holds. None marks a slot that another tab has removed.

        The slots are those of every page, and may be damaged.
        """
        return self._work

    def joined(self, opened: Any, replace: bool) -> Any:
        """Return the page's work and a file's. With `replace`, the file's wins where both have some."""
        return opened

    @property
    def settings(self) -> Any:
        return self._settings

    @settings.setter
    def settings(self, settings: Any) -> None:
        with self.lock:
            self._set(self.checked(self.settings_type.of(dict(settings))))
            self.changed()

    def _set(self, settings: Any) -> None:
        """Take checked settings without a refresh. A page may read its files again here."""
        self._settings = settings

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
            before, after = self.slots(self._work), self.slots(work)
            changed = [key for key in before | after if before.get(key) != after.get(key)]
            self.storage.put({key: after.get(key) for key in changed})
            self.record(work)

    def record(self, work: Any) -> None:
        """Take work that the browser has stored already."""
        with self.lock:
            self._work, self.opened_alone = work, None
            self.changed()

    def restore(self, slots: Slots) -> None:
        """Take the work that the browser reports."""
        with self.lock:
            if (work := self.restored(slots)) != self._work:
                self.record(work)

    @classmethod
    def checked(cls, settings: Settings) -> Any:
        """Return `settings` with a view that this page has: the first, if they name none."""
        if settings.view not in ("", *cls.views):
            raise ValueError(f"There is no view {settings.view!r:.60}. Choose from {', '.join(cls.views)}.")
        return settings if settings.view else settings.model_copy(update={"view": next(iter(cls.views))})

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Make several changes with one refresh, or none if one fails."""
        with self.lock:
            before = dict(self.data), dict(self.files), dict(self.file_names), self._settings, self._work
            outer, self._refreshing = self._refreshing, True
            try:
                yield
            except Exception:
                self.data, self.files, self.file_names, self._settings, self._work = before
                raise
            finally:
                self._refreshing = outer
            self.changed()

    @property
    def folder(self) -> Path:
        """This page's private folder, deleted when it closes."""
        self._temporary = self._temporary or tempfile.TemporaryDirectory(prefix="qviz-")
        return Path(self._temporary.name)

    def attach(self, role: str, paths: list[Path], names: Sequence[str] = ()) -> None:
        """Read files in a role and keep them for the saved work. Bad files leave the page as it was."""
        self._install(role, self.read(role, paths, self.data, self._settings), paths, names)

    def _install(self, role: str, data: Any, paths: list[Path], names: Sequence[str]) -> None:
        with self._all_or_nothing():
            self.data[role], self.files[role] = data, paths
            self.file_names[role] = list(names) or [path.name for path in paths]
            self._follow_data(self.adopt(role))

    def _follow_data(self, decided: dict[str, Any]) -> None:
        """Take the settings that an upload decides, and let Reset and the presets start from them."""
        self._settings = self.checked(self._settings.replace(**decided))
        with suppress(ValueError):  # They may be out of range beside the other opening values.
            self._opening = self._opening.replace(**decided)

    @contextmanager
    def discarding(self, arrived: Sequence[Path]) -> Iterator[None]:
        """Afterwards, delete whichever of `arrived` and of the earlier uploads the page does not hold."""
        known = [*arrived, *(path for group in self.files.values() for path in group)]
        try:
            yield
        finally:
            kept = {path for group in self.files.values() for path in group}
            files.discard([path for path in known if path not in kept], self.folder)

    def snapshot(self) -> SavedPage:
        """Return what saved work holds of this page."""
        with self.lock:
            uploads = {
                role: list(zip(self.file_names[role], paths, strict=True))
                for role, paths in self.files.items()
            }
            return SavedPage(
                self._settings.model_dump(mode="json"), self._work.model_dump(mode="json"), uploads
            )

    def prepare(self, saved: SavedPage) -> Callable[[bool], None]:
        """Check and read a saved page, changing nothing. Returns a function of `replace` that opens it."""
        settings = self.checked(self.settings_type.of(self.settings_type.before | saved.settings))
        work = self.work_type.of(saved.work)
        uploads = {role: saved.files[role] for role in self.uploads if saved.files.get(role)}
        paths = {role: [path for _, path in entries] for role, entries in uploads.items()}
        # The file's uploads replace the page's as a set. Work saved without any keeps using the page's.
        data = {role: value for role, value in self.data.items() if not (uploads and role in self.files)}
        for role in uploads:
            data[role] = self.read(role, paths[role], data, settings)

        def open_it(replace: bool) -> None:
            with self._all_or_nothing():
                if uploads:
                    self.data, self.files = data, paths
                    self.file_names = {
                        role: [name for name, _ in entries] for role, entries in uploads.items()
                    }
                    self._settings = self._opening = settings  # so that Reset stays on the file's data
                else:
                    self._set(settings)
                alone = self.joined(work, replace=True)
                self.work = alone if replace else self.joined(work, replace=False)
                self.opened_alone = None if self._work == alone else alone

        return open_it
