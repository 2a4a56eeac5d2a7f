"""The base of qviz's own widgets: a few ES modules joined end to end, and one style sheet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from anywidget import AnyWidget

_FOLDER = Path(__file__).with_name("static")


def static(name: str) -> str:
    return (_FOLDER / name).read_text("utf-8")


def script(*names: str) -> str:
    """Return the named modules as one, after the helpers in dom.js."""
    return "\n".join(static(name) for name in ("dom.js", *names))


class Bridge(AnyWidget):
    """A widget whose browser side sends `{type, ...}` messages, each handled by the method `_on_<type>`."""

    _css = ""
    """A page's panel brings style.css for all that is on the page, so a widget adds only its own rules."""

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.on_msg(self._receive)

    def _receive(self, _: Any, message: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        getattr(self, f"_on_{message.pop('type')}")(*buffers, **message)

    def download(self, name: str, content: bytes) -> None:
        """Have the browser save `content` as a file."""
        self.send({"type": "download", "name": name}, [content])
