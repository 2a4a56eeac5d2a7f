"""Taking turns at refining and scoring maps, among all the visitors of one server.

A stroke's draft takes a tenth of the work that follows it. If every visitor's follow-up ran at once, drafts
would have to share the cores with them all. So there is one turn for each core, and drafts need none.
"""

import sqlite3
import time
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing, suppress
from typing import Any, TypeVar

from joblib import cpu_count

from qviz.ui.host import PAUSE
from qviz.ui.server import server_folder

T = TypeVar("T")

PATIENCE = 30
"""Seconds to wait for a turn, before going ahead without one."""


def in_turn(steps: Iterable[T]) -> Generator[Any, None, T]:
    """Wait for a turn, run `steps`, and return the last. Use it in a study, with `yield from`.

    A turn is one of the server's locks. They are SQLite's, which work everywhere and end with their process.
    """
    folder, deadline = server_folder(), time.monotonic() + PATIENCE
    paths = [folder / f"qviz-turn-{n}" for n in range(cpu_count())] if folder else []
    with ExitStack() as stack:
        connections = (sqlite3.connect(path, timeout=0, check_same_thread=False) for path in paths)
        locks = [stack.enter_context(closing(connection)) for connection in connections]
        while locks and not any(map(_take, locks)) and time.monotonic() < deadline:
            time.sleep(0.03)
            yield PAUSE
        for step in steps:
            result = step
            yield PAUSE
    return result


def _take(lock: sqlite3.Connection) -> bool:
    with suppress(sqlite3.OperationalError):
        lock.execute("BEGIN EXCLUSIVE")
    return lock.in_transaction
