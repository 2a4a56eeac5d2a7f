"""Taking turns at refining and scoring maps, among all the visitors of one server.

A stroke's draft takes a tenth of the work that follows it. If every visitor's follow-up ran at once, drafts
would have to share the cores with them all. So there is one turn for each core, and drafts need none.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from joblib import cpu_count

from qviz.runtime import checkpoint
from qviz.ui.server import server_folder

PATIENCE = 30
"""Seconds to wait for a turn, before going ahead without one."""


@contextmanager
def turn() -> Iterator[None]:
    """Hold one of the server's locks. They are SQLite's, which work everywhere and end with their process."""
    folder, deadline = server_folder(), time.monotonic() + PATIENCE
    paths = [folder / f"qviz-turn-{n}" for n in range(cpu_count())] if folder else []
    with ExitStack() as stack:
        locks = [stack.enter_context(closing(sqlite3.connect(path, timeout=0))) for path in paths]
        while locks and not any(map(_take, locks)) and time.monotonic() < deadline:
            time.sleep(0.03)
            checkpoint()
        yield


def _take(lock: sqlite3.Connection) -> bool:
    with suppress(sqlite3.OperationalError):
        lock.execute("BEGIN EXCLUSIVE")
    return lock.in_transaction
