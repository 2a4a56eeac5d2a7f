"""`qviz reproduce`: the two papers' figures beside ours."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from qviz.cli.progress import progress_bar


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
