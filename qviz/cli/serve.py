"""`qviz` and `qviz lab`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Context, Option


def serve(
    context: Context,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: the last one used, at first 8866.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the link in a browser.")] = True,
    token: Annotated[str | None, Option(help="Default: the last one used, at first a random one.")] = None,
    ip: Annotated[
        str, Option(help="The address to listen on; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    base_url: Annotated[str, Option(help="A URL prefix, for use behind a proxy.")] = "/",
    max_sessions: Annotated[int, Option(min=1, help="The most tabs open at once.")] = 40,
    allow_qpu: Annotated[bool, Option("--allow-qpu", help="Let visitors spend your D-Wave time.")] = False,
) -> None:
    """Dashboards for quantum kernel methods. With no command, serve the explorer."""
    if context.invoked_subcommand:
        return
    from qviz.serving import server
    from qviz.serving.address import choose_address
    from qviz.serving.bundled import bundled

    address = choose_address(ip, port, token, base_url)
    app = bundled("apps") / "explorer.ipynb"
    server.serve(app, address, max_sessions=max_sessions, allow_qpu=allow_qpu, open_browser=browser)


def lab(
    context: Context,
    folder: Annotated[Path, Option(help="Where your copies of the lessons are kept.")] = Path(
        "qviz-notebooks"
    ),
) -> None:
    """Open the lessons and the workbench in JupyterLab. Further options go to JupyterLab."""
    from qviz.serving.bundled import copy_lessons

    first = [] if folder.exists() else ["--LabApp.default_url=/lab/tree/1-kernels-and-alignment.ipynb"]
    if outdated := copy_lessons(folder):
        print(
            f"Your edited copies of these lessons were kept, but are out of date: {', '.join(outdated)}.\n"
            "To get the new version, rename your copy and run `qviz lab` again.",
            flush=True,
        )
    os.execv(
        sys.executable,
        [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder}", *first, *context.args],
    )
