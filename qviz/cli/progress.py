"""A progress bar on the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from qviz.runtime import Job, watch


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the enclosed work's progress on standard error, if that is a terminal."""
    from tqdm import tqdm

    with tqdm(total=1.0, bar_format="{l_bar}{bar}| {elapsed}<{remaining}", disable=None, leave=False) as bar:

        def show(fraction: float, what: str) -> None:
            bar.set_description(what, refresh=False)
            bar.update(min(fraction, 1.0) - bar.n)

        with watch(Job(show)):
            yield
