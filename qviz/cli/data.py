"""`qviz data`: list and download the data sets."""

from typing import Annotated

import typer

from qviz.cli.progress import progress_bar
from qviz.runtime import track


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
