"""The `qviz` command. Commands import their libraries when they run, so that `--help` is quick."""

import atexit
import gc
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from qviz.cli import classify, regression, serve
from qviz.cli.progress import progress_bar
from qviz.runtime import track


def reproduce(
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")],
    only: Annotated[
        list[str] | None,
        typer.Option(help="A part, such as alignment2a, table1 or figure5. May be repeated."),
    ] = None,
) -> None:
    """Compute the papers' figures into one HTML file, beside the published values."""
    from qviz.papers.report import reproduce_papers

    with progress_bar():
        results = reproduce_papers(output, only)
    skipped = {name: result.skipped for name, result in results.items() if result.skipped}
    for name, reason in skipped.items():
        print(f"Skipped {name}: {reason}", file=sys.stderr)
    print(f"Wrote {output}: {len(results) - len(skipped)} of {len(results)} parts computed.")


def data(
    names: Annotated[list[str] | None, typer.Argument(help="Data sets to download.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Download every data set.")] = False,
) -> None:
    """List the data sets, or download some for use without a network."""
    from qviz.data.catalogue import DATASETS, folder, is_present, why_missing

    wanted = list(DATASETS) if everything else names or []
    with progress_bar():
        failures = [why for name in track(wanted, "Downloading") if (why := why_missing(name))]
    for name in wanted or DATASETS:
        about = DATASETS[name]
        state = "built in" if about.offline else "present" if is_present(name) else "missing"
        print(f"{name:16}{state:10}{about.title}\n{'':26}{about.credit}. {about.terms}.")
    print(f"\nFolder: {folder()}")
    if failures:
        raise OSError("\n".join(failures))


app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(serve.serve)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(serve.lab)
app.command()(serve.tour)
for command in (regression.compare, regression.sweep, regression.tune, classify.classify, reproduce, data):
    app.command(cls=classify.Command if command is classify.classify else None)(command)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Exiting by an exception lets a terminated command remove its unfinished files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    # Searching all of the libraries' objects for garbage, as they load and at exit, takes a sixth of a
    # short command's time.
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    atexit.register(gc.freeze)
    try:
        app()
    except (ValueError, OSError) as error:
        sys.exit(f"qviz: {error}")
