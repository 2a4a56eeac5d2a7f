"""Launching the explorer or JupyterLab, with what each operating system needs first.

Everything that the explorer's server may serve is copied to an empty temporary folder.
"""

import asyncio
import errno
import json
import mimetypes
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyter_client.launcher import launch_kernel
from tornado.netutil import bind_sockets

from qviz.serving.address import Address

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_FILES_FOR_THE_SERVER, _FILES_FOR_A_TAB = 64, 24


def serve(
    app: Path,
    address: Address,
    *,
    max_sessions: int,
    allow_qpu: bool,
    open_browser: bool,
    tour: Path | None = None,
) -> None:
    """Serve a notebook until Ctrl-C. Port 0 takes any free port, for this launch only."""
    sockets = _listen(address)
    address = replace(address, port=sockets[0].getsockname()[1], tour=tour is not None)
    places = _allow_open_files(max_sessions)
    # Windows' registry may call these plain text, which browsers refuse to run or apply.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")

    with ExitStack() as cleanup:
        # Windows cannot delete a file that a dying kernel or a virus scanner still holds.
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="qviz-", ignore_cleanup_errors=True)))
        _set_environment(folder, allow_qpu, tour)
        # The first visitor's kernel loads its libraries while this process loads Voila.
        command = [sys.executable, "-m", "qviz.serving.preload", "--spare"]
        spare = launch_kernel(command, stdin=subprocess.PIPE, cwd=str(folder))
        cleanup.enter_context(spare)
        cleanup.callback(spare.kill)
        _lay_out(folder, app)
        # jsonschema would spend a second on this optional parser, for a format that no Jupyter schema has.
        sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
        from qviz.serving.server import run

        redirect = _browser_folder(cleanup) / "open.html" if open_browser else None
        # The sockets to the kernels need a selector loop, which is not the default on Windows.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(run(folder, address, sockets, places, spare, redirect))


def open_lab(arguments: list[str]) -> None:
    """Run JupyterLab until Ctrl-C. It runs in this process, since Windows cannot replace one by another."""
    from jupyterlab.labapp import LabApp

    server = LabApp.initialize_server(arguments)
    with ExitStack() as cleanup:
        if server.open_browser:
            server.browser_open_file = str(_browser_folder(cleanup) / "open.html")
        server.start()


def _listen(address: Address) -> list[socket.socket]:
    try:
        sockets = bind_sockets(address.port, address.ip)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            why = f"Port {address.port} is in use, perhaps by another qviz. Stop that, or pass --port."
        else:
            why = f"Cannot listen on {address.ip}, port {address.port} ({error}). Change --ip or --port."
        raise OSError(why) from None
    if address.port:
        address.remember()
    return sockets


def _allow_open_files(tabs: int) -> int:
    """Raise the limit on open files, at which ZeroMQ aborts the process. Return how many tabs it allows."""
    if sys.platform == "win32":
        return tabs
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(4096, _FILES_FOR_THE_SERVER + tabs * _FILES_FOR_A_TAB)
    limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < limit:
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    allowed = max(1, (limit - _FILES_FOR_THE_SERVER) // _FILES_FOR_A_TAB)
    if allowed < tabs:
        print(f"This system's limit of {limit} open files (`ulimit -Hn`) leaves places for {allowed} tabs.")
    return min(allowed, tabs)


def _browser_folder(cleanup: ExitStack) -> Path:
    """Return a private folder for the page that sends the browser to the link.

    The link cannot go on the browser's command line, where other users could read its token. Linux's Snap
    browsers cannot read the system's temporary folder or hidden ones, so Linux uses the home folder.
    """
    at_home = sys.platform == "linux" and os.access(Path.home(), os.W_OK)
    parent = Path.home() if at_home else None
    folder = TemporaryDirectory(prefix="qviz-running-", dir=parent, ignore_cleanup_errors=True)
    return Path(cleanup.enter_context(folder))


def _set_environment(folder: Path, allow_qpu: bool, tour: Path | None) -> None:
    """Set what every kernel inherits."""
    if os.environ.get("QVIZ_DATA"):
        os.environ["QVIZ_DATA"] = str(Path(os.environ["QVIZ_DATA"]).expanduser().resolve())
    os.environ.pop("QVIZ_TOUR", None)
    if tour:
        # A copy, so that an edit during the class cannot bring in a mistake that the launch did not check.
        os.environ["QVIZ_TOUR"] = str(shutil.copyfile(tour, folder / "tour.toml"))
    os.environ |= dict.fromkeys(_ONE_THREAD, "1") | {
        "JUPYTER_PATH": str(folder / "jupyter"),
        # Without these, glibc keeps the memory of large temporary arrays, in a pool for each thread.
        "MALLOC_ARENA_MAX": "2",
        "MALLOC_TRIM_THRESHOLD_": str(2**23),
        "MALLOC_MMAP_THRESHOLD_": str(2**22),
        "IPYTHONDIR": str(folder / "kernels"),
        "QVIZ_COMPILING": str(folder / "compiling"),
        "QVIZ_ALLOW_QPU": str(int(allow_qpu)),
    }


def _lay_out(folder: Path, app: Path) -> None:
    """Write the notebook, the template and the kernel's definition."""
    from plotly.offline import get_plotlyjs

    template = folder / "jupyter/voila/templates/qviz"
    shutil.copytree(Path(__file__).with_name("template"), template)
    (template / "conf.json").write_text(json.dumps({"base_template": "lab"}))
    (template / "static/plotly.js").write_bytes(get_plotlyjs().encode())
    kernel = folder / "jupyter/kernels/python3"
    for empty in (kernel, folder / "app", folder / "kernels"):
        empty.mkdir(parents=True)
    shutil.copyfile(app, folder / "app/explorer.ipynb")
    options = ["-f", "{connection_file}", "--HistoryManager.enabled=False"]
    about = {"display_name": "qviz", "language": "python", "metadata": {"supported_encryption": ["curve"]}}
    command = [sys.executable, "-m", "ipykernel_launcher", *options]
    (kernel / "kernel.json").write_text(json.dumps({"argv": command, **about}))
    (folder / "compiling").touch()
