"""The side panel: controls, presets, uploads, the link, and the watch on the kernel.

The browser has at most one request under way and merges what happens meanwhile, so a drag never queues up.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from qviz.ui.bridge import Bridge, script, static
from qviz.ui.files import Upload, discard


class Owner(Protocol):
    """What the panel asks of its page."""

    @property
    def folder(self) -> Path: ...
    def action(self) -> AbstractContextManager[None]: ...
    def update(self, **changes: Any) -> None: ...
    def choose(self, name: str) -> None: ...
    def receive(self, role: str, paths: list[Path], names: list[str]) -> None: ...
    def offer_work(self) -> None: ...
    def resend(self) -> None: ...


class Panel(Bridge):
    _esm = script("terms.js", "controls.js", "link.js", "panel.js")
    _css = static("style.css")

    def __init__(self, page: Owner) -> None:
        super().__init__()
        self._page = page
        self._upload: Upload | None = None
        self._sent: dict[str, Any] | None = None

    def show(self, state: dict[str, Any]) -> None:
        """Send the entries of `state` that changed, once a browser has asked for them."""
        if self._sent is not None:
            changed = {
                key: value
                for key, value in state.items()
                if key not in self._sent or self._sent[key] != value
            }
            self._sent = state
            if changed:
                self.send({"type": "state", **changed})

    def forget(self) -> None:
        """Make the next `show` send everything."""
        if self._sent is not None:
            self._sent = {}

    def _answer(self, request: int, work: Callable[[], Any]) -> None:
        done = False
        with self._page.action():
            work()
            done = True
        self.send({"type": "answer", "request": request, "done": done})

    def _on_ping(self, after: Sequence[int] = ()) -> None:
        self.send({"type": "pong", "after": after})

    def _on_hello(self) -> None:
        self._sent = {}
        self._page.resend()

    def _on_set(self, request: int, changes: dict[str, Any]) -> None:
        self._answer(request, lambda: self._page.update(**changes))

    def _on_choose(self, request: int, name: str) -> None:
        self._answer(request, lambda: self._page.choose(name))

    def _on_save(self, request: int) -> None:
        self._answer(request, self._page.offer_work)

    def _on_begin(self, request: int, names: list[str], sizes: list[int]) -> None:
        def begin() -> None:
            if self._upload:
                discard(self._upload.paths, self._page.folder)
            self._upload = Upload(self._page.folder, names, sizes)

        self._answer(request, begin)

    def _on_chunk(self, chunk: memoryview, request: int, index: int) -> None:
        self._answer(request, lambda: self._begun().write(index, chunk))

    def _on_end(self, request: int, role: str) -> None:
        def end() -> None:
            self._page.receive(role, self._begun().finish(), self._begun().names)
            self._upload = None

        self._answer(request, end)

    def _begun(self) -> Upload:
        if self._upload is None:
            raise ValueError("The upload was interrupted. Choose the file again.")
        return self._upload
