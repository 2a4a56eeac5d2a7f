"""`qviz` and `qviz lab`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from qviz.outputs import check_output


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
    tour: Annotated[
        Path | None, Option(metavar="FILE", help="Serve this tour. `qviz tour FILE` gives you one to edit.")
    ] = None,
) -> None:
    """Dashboards for quantum kernel methods. With no command, serve the explorer."""
    if context.invoked_subcommand:
        return
    from qviz.serving import launch
    from qviz.serving.address import choose_address
    from qviz.serving.bundled import bundled

    address = choose_address(ip, port, token, base_url)
    if tour:
        from qviz.dashboard.steps import read_tour

        read_tour(tour)
    app = bundled("apps") / "explorer.ipynb"
    launch.serve(
        app, address, max_sessions=max_sessions, allow_qpu=allow_qpu, open_browser=browser, tour=tour
    )


def tour(file: Annotated[Path, Argument(help="The file to write, such as tour.toml.")]) -> None:
    """Copy the built-in tour to a file, for you to edit and serve with --tour."""
    from qviz.dashboard.steps import BUILT_IN

    if check_output(file).exists():
        raise OSError(f"{file} exists already. Choose another name.")
    file.write_bytes(BUILT_IN.read_bytes())
    print(f"Wrote {file}. Edit it, and serve it with: qviz --tour {file}")


def lab(
    context: Context,
    folder: Annotated[Path, Option(help="Where your copies of the lessons are kept.")] = Path(
        "qviz-notebooks"
    ),
) -> None:
    """Open the lessons and the workbench in JupyterLab. Further options go to JupyterLab."""
    from qviz.serving.bundled import copy_lessons
    from qviz.serving.launch import open_lab

    first = [] if folder.exists() else ["--LabApp.default_url=/lab/tree/1-kernels-and-alignment.ipynb"]
    if outdated := copy_lessons(folder):
        print(
            f"Your edited copies of these lessons were kept, but are out of date: {', '.join(outdated)}.\n"
            "To get the new version, rename your copy and run `qviz lab` again.",
            flush=True,
        )
    open_lab([f"--ServerApp.root_dir={folder}", *first, *context.args])
