"""Saving and opening work, for one page or for all of the explorer's."""

from collections.abc import Callable
from contextlib import ExitStack
from os import PathLike
from pathlib import Path

from qviz.outputs import check_output, drafting
from qviz.ui import archive
from qviz.ui.state import State
from qviz.ui.text import Box, Button, Text, reveal


class Workspace:
    """The pages that one file holds. This one has a page on its own; the explorer's has them all."""

    def __init__(self, page: State) -> None:
        self.shown = page

    def in_use(self) -> list[State]:
        return [self.shown]

    def find(self, name: str) -> State | None:
        return self.shown if name == self.shown.name else None

    def show(self, name: str) -> None:
        """Switch to a page that `find` has returned."""

    def packed(self) -> bytes:
        return archive.pack(self.shown.name, {page.name: page.snapshot() for page in self.in_use()})

    def save(self, path: str | PathLike[str]) -> None:
        target = check_output(Path(path))
        if target.exists() and target.stat().st_size and not archive.is_saved_work(target):
            raise ValueError(f"{target} is not saved work, and saving would destroy it. Choose another name.")
        with drafting(target) as draft:
            draft.write_bytes(self.packed())

    def load(self, path: Path, replace: bool) -> None:
        """Open every page in a file, or none if any is damaged."""
        shown, saved = archive.unpack(path, lambda name: page.folder if (page := self.find(name)) else None)
        if not saved:
            raise ValueError(
                f"{path.name} was saved by the {shown:.30} page. Open it there, or in the explorer."
            )
        pages = {page: saved[name] for name in saved if (page := self.find(name))}
        with ExitStack() as stack:
            for page, entry in pages.items():
                stack.enter_context(
                    page.discarding([file for group in entry.files.values() for _, file in group])
                )
            for open_it in [page.prepare(entry) for page, entry in pages.items()]:
                open_it(replace)
        self.show(shown if shown in saved else next(iter(saved)))


class KeptWork(Box):
    """After a file is opened, says that the page's own work was kept too, and offers to drop it."""

    def __init__(self, on_drop: Callable[[], None]) -> None:
        note = Text("Your own strokes or pins were kept beside those in the file.", "warning")
        keep = Button(description="Keep both")
        self.drop = Button(description="Use only the file's")
        self.drop.on_click(lambda _: on_drop())
        keep.on_click(lambda _: reveal(self, False))
        super().__init__("toolbar", note, keep, self.drop)
        reveal(self, False)
