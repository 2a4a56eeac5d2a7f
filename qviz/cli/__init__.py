"""The `qviz` command. Commands import their libraries when they run, so that `--help` is quick."""

import signal
import sys

import typer

from qviz.cli import classify, data, regression, reproduce, serve

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(serve.serve)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(serve.lab)
for command in (regression.compare, regression.sweep, classify.classify, reproduce.reproduce, data.data):
    app.command()(command)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Exiting by an exception lets a terminated command remove its unfinished files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        app()
    except (ValueError, OSError) as error:
        sys.exit(f"qviz: {error}")
