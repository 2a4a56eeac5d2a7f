"""The browser's storage, in which strokes and pins outlive a reload and the kernel."""

import queue
from collections.abc import Callable, Mapping
from uuid import uuid4

from comm import get_comm_manager
from IPython import get_ipython
from traitlets import Unicode

from qviz.ui.bridge import Bridge, script

_SECONDS_TO_ANSWER = 10

Slots = Mapping[str, str | None]
"""JSON by key. None stands for a key that is removed."""


class Storage(Bridge):
    """A widget that shows nothing. `on_change` gets all of qviz's slots, then any that another tab sets."""

    _esm = script("storage.js")
    _unanswered = False
    """Whether this kernel's front end has once failed to answer in time."""

    waiting_at = Unicode().tag(sync=True)
    """While a cell waits for the slots, the comm target to send them to."""

    owner = Unicode().tag(sync=True)
    """A widget that writes a slot itself sends a "storage" event with this, for other pages to hear."""

    def __init__(self, on_change: Callable[[Slots], None], on_full: Callable[[], None], needed: bool) -> None:
        """`needed` says whether the page has any work to restore, and so whether `wait` does."""
        self.slots: dict[str, str | None] = {}
        """What the browser has reported."""
        self._report_change = on_change
        self._on_full = on_full
        """Handles the browser's message that it has no room."""
        self._connected = False
        self._unsent: dict[str, str | None] = {}
        self._answers: queue.SimpleQueue[Slots] = queue.SimpleQueue()
        target = f"qviz-{uuid4()}" if needed and _runs_for_a_person() and not Storage._unanswered else ""
        if target:
            answer = self._answers.put
            get_comm_manager().register_target(target, lambda _, message: answer(message["content"]["data"]))
        super().__init__(waiting_at=target, owner=uuid4().hex)

    def put(self, slots: Slots) -> None:
        if not self._connected:
            self._unsent |= slots
        elif slots:
            self.send({"type": "put", "slots": dict(slots)})

    def wait(self) -> None:
        """In a notebook, block until the browser has answered, so that the next line of Python sees its work.

        That takes a front end with subshells, such as JupyterLab. With another, the work arrives later.
        """
        if self.waiting_at:
            try:
                self._on_hello(self._answers.get(timeout=_SECONDS_TO_ANSWER))
            except queue.Empty:
                Storage._unanswered = True
            self.waiting_at = ""

    def _on_hello(self, slots: Slots) -> None:
        # A second report may be older than what the cells have put since the first.
        if not self._connected:
            self._connected = True
            self.put(self._unsent)
            self._on_changed({key: text for key, text in slots.items() if key not in self._unsent})

    def _on_changed(self, slots: Slots) -> None:
        self.slots |= slots
        self._report_change(slots)


def _runs_for_a_person() -> bool:
    """Say whether someone ran this cell. Voila and nbconvert run cells with no way to ask for input."""
    kernel = getattr(get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))
