"""How a kernel shares a server with other visitors' kernels. Outside a server, none of it has an effect."""

import os
import sys
import time
from pathlib import Path

from qviz.runtime import track


def is_served() -> bool:
    """Return whether Voila started this kernel, for a visitor or in advance of one."""
    return "VOILA_PREHEAT" in os.environ or os.environ.get("SERVER_SOFTWARE", "").startswith("voila")


def server_folder() -> Path | None:
    """Return a private folder that all of a server's kernels share, or None outside a server."""
    if not is_served():
        return None
    from ipykernel import get_connection_file

    # Voila makes this folder for its kernels' connection files at launch, and deletes it as it stops.
    return Path(get_connection_file()).parent


def wait_until_compiled() -> None:
    """Block while the server compiles the annealers, which it does while the file `QVIZ_COMPILING` exists."""
    marker = os.environ.get("QVIZ_COMPILING")
    while marker and Path(marker).exists():
        for _ in track([None], "Preparing the annealers"):
            time.sleep(0.05)


def give_way() -> None:
    """Let other visitors' first results pass this thread, if it has worked for a while.

    Only Linux gives each thread a priority of its own. A new request starts a new thread, at the usual one.
    """
    if sys.platform == "linux" and is_served() and time.thread_time() > 0.2:
        os.nice(max(0, 15 - os.nice(0)))
