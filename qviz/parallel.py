"""Independent pieces of work, on this machine's cores or on a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

ATTEMPTS = 3
"""How often worker processes are started afresh after one of them dies."""
IN_FLIGHT = 4
"""Pieces handed out for each worker thread at a time, which bounds the results that wait in memory."""


def spread(
    work: Callable[[T], R], items: Iterable[T], *, jobs: int = 1, scheduler: str | None = None
) -> Iterator[tuple[T, R]]:
    """Yield `(item, work(item))` for every item, once each, in the order in which they finish.

    `jobs` is joblib's number of processes: 1 works in this one, and -1 uses one a core. `scheduler` is the
    address of a Dask scheduler to use instead. On either, the pieces of a worker that dies are done again.
    """
    pending = dict(enumerate(items))
    results = _on_dask(work, pending, scheduler) if scheduler else _on_joblib(work, pending, jobs)
    for index, result in results:
        yield pending.pop(index), result


def _run(work: Callable[[T], R], index: int, item: T, caller: int) -> tuple[int, R]:
    if os.getpid() != caller:
        # Workers already fill the cores.
        os.environ["QVIZ_THREADS"] = "1"
    return index, work(item)


def _on_joblib(work: Callable[[T], R], pending: dict[int, T], jobs: int) -> Iterator[tuple[int, R]]:
    from joblib import Parallel, delayed

    for _ in range(ATTEMPTS):
        calls = [delayed(_run)(work, index, item, os.getpid()) for index, item in pending.items()]
        try:
            yield from Parallel(jobs, return_as="generator_unordered", batch_size=1)(calls)
            return
        except BrokenProcessPool as error:
            cause = error
    raise OSError(
        f"Worker processes died {ATTEMPTS} times, perhaps for want of memory. Use fewer."
    ) from cause


def _on_dask(work: Callable[[T], R], pending: dict[int, T], scheduler: str) -> Iterator[tuple[int, R]]:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise ValueError("A scheduler needs Dask. Install it with: pip install 'qviz[dask]'") from error

    with Client(scheduler, timeout=10, set_as_default=False) as client:
        # A task rather than scattered data, which would be lost with the worker that held it.
        shared = client.submit(lambda: work, pure=False)
        calls: Iterator[Any] = (
            client.submit(_run, shared, index, item, os.getpid(), pure=False)
            for index, item in list(pending.items())
        )
        running = as_completed(loop=client.loop)
        while pending:
            room = IN_FLIGHT * max(sum(client.nthreads().values()), 1) - running.count()
            running.update(islice(calls, max(room, 0)))
            yield next(running).result()
