"""The side panel: controls, presets, uploads, the link, and the watch on the kernel.

The browser has at most one request under way and merges what happens meanwhile, so a drag never queues up.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from qviz.ui.bridge import Bridge, script, static
from qviz.ui.files import Upload, discard

if TYPE_CHECKING:
    from qviz.ui.page import Page


class Panel(Bridge):
    _esm = script("terms.js", "controls.js", "link.js", "panel.js")
    _css = static("style.css")

    def __init__(self, page: "Page") -> None:
        super().__init__()
        self._page = page
        self._upload: Upload | None = None
        self._is_watched = False
        self._sent: dict[str, Any] = {}

    def show(self, state: dict[str, Any]) -> None:
        """Send the entries of `state` that changed, once a browser has asked for them."""
        if not self._is_watched:
            return
        sent, self._sent = self._sent, state
        if changed := {key: value for key, value in state.items() if key not in sent or sent[key] != value}:
            self.send({"type": "state", **changed})

    def forget(self) -> None:
        """Make the next `show` send everything."""
        self._sent = {}

    def _receive(self, widget: Any, message: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        """Carry out a request under the page's lock and error boundary, and say whether it was done."""
        if message["type"] in ("hello", "ping"):
            return super()._receive(widget, message, buffers)
        request, done = message.pop("request"), False
        with self._page.action():
            super()._receive(widget, message, buffers)
            done = True
        self.send({"type": "answer", "request": request, "done": done})

    def _on_hello(self) -> None:
        self._is_watched = True
        self._page.resend()

    def _on_ping(self, after: Sequence[int] = ()) -> None:
        self.send({"type": "pong", "after": after})

    def _on_set(self, changes: dict[str, Any]) -> None:
        self._page.update(**changes)

    def _on_choose(self, name: str) -> None:
        self._page.choose(name)

    def _on_save(self) -> None:
        self._page.export(f"{self._page.name}.qviz", self._page.workspace.packed)

    def _on_begin(self, names: list[str], sizes: list[int]) -> None:
        if self._upload:
            discard(self._upload.paths, self._page.folder)
        self._upload = Upload(self._page.folder, names, sizes)

    def _on_chunk(self, chunk: memoryview, index: int) -> None:
        self._begun().write(index, chunk)

    def _on_end(self, role: str) -> None:
        upload = self._begun()
        self._page.receive(role, upload.finish(), upload.names)
        self._upload = None

    def _begun(self) -> Upload:
        if self._upload is None:
            raise ValueError("The upload was interrupted. Choose the file again.")
        return self._upload
