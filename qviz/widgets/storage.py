"""The browser's storage, in which strokes and pins outlive a reload and the kernel."""

import sys
import threading
from collections.abc import Callable, Mapping

from qviz.widgets.thin import Thin, script

_SECONDS_TO_ANSWER = 10


class Storage(Thin):
    """A widget that shows nothing. `on_change` gets all of qviz's slots, then any that another tab sets."""

    _esm, _css = script("storage.js"), ""
    _unanswered = False
    """Whether this kernel's front end has once failed to answer in time."""

    def __init__(
        self, on_change: Callable[[Mapping[str, str | None]], None], on_full: Callable[[], None]
    ) -> None:
        super().__init__()
        self.slots: dict[str, str | None] = {}
        """What the browser has reported."""
        self._on_change, self._on_full = on_change, on_full
        self._arrived = threading.Event()
        self._unsent: dict[str, str | None] = {}

    def put(self, slots: Mapping[str, str | None]) -> None:
        """Store JSON under some keys. None removes a key."""
        if not self._arrived.is_set():
            self._unsent |= slots
        elif slots:
            self.send({"type": "put", "slots": dict(slots)})

    def wait(self) -> None:
        """In a notebook, block until the browser has answered, so that the next line of Python sees its work.

        JupyterLab's widget messages reach a busy kernel, on a thread of their own. Other front ends' may not.
        """
        if _runs_for_a_person() and not Storage._unanswered:
            Storage._unanswered = not self._arrived.wait(_SECONDS_TO_ANSWER)

    def _on_slots(self, slots: dict[str, str | None]) -> None:
        self.slots |= slots
        try:
            self._on_change({key: text for key, text in slots.items() if key not in self._unsent})
        finally:
            self._arrived.set()
            unsent, self._unsent = self._unsent, {}
            self.put(unsent)


def _runs_for_a_person() -> bool:
    """Say whether someone ran this cell. Voila and nbconvert run cells with no way to ask for input."""
    shell = sys.modules["IPython"].get_ipython()
    request = shell.kernel.get_parent() if hasattr(shell, "kernel") else {}
    return bool(request.get("content", {}).get("allow_stdin"))
