"""Threads, cancellation and progress for every computation.

A caller that wants to watch or stop work wraps it in `watch(Job(...))`. The job travels in a context
variable, so estimators and samplers take no parameter for it. Compiled kernels are serial and release the
GIL; `run_blocks` spreads short calls to them over the one thread pool.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Cancelled(BaseException):
    """The job was stopped. Like KeyboardInterrupt, it passes through `except Exception`."""


@dataclass
class Job:
    """A running computation's link to whoever waits for it."""

    on_progress: Callable[[float, str], None] = lambda fraction, what: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    span: tuple[float, float, str] = (0.0, 1.0, "")
    """The start, width and name of the part of the progress bar that the current step fills."""


_job: ContextVar[Job | None] = ContextVar("job", default=None)
_in_pool: ContextVar[bool] = ContextVar("in_pool", default=False)


@contextmanager
def holding(variable: ContextVar[Any], value: T) -> Iterator[T]:
    """Give a context variable `value` in the enclosed code."""
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def watch(job: Job) -> AbstractContextManager[Job]:
    """Send the enclosed work's progress to `job`, and stop the work when `job.cancelled` is set."""
    return holding(_job, job)


def checkpoint() -> None:
    """Raise `Cancelled` if the current job was stopped."""
    job = _job.get()
    if job and job.cancelled.is_set():
        raise Cancelled


def track(items: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` with a checkpoint and a progress report at each.

    Give `total` if `items` has no length. A nested loop fills its parent's step, under the parent's name.
    """
    job = _job.get()
    if job is None or _in_pool.get():
        for item in items:
            checkpoint()
            yield item
        return
    outer = start, width, name = job.span
    step = width / max(len(items) if total is None else total, 1)  # type: ignore[arg-type]
    try:
        for index, item in enumerate(items):
            checkpoint()
            job.span = (start + index * step, step, name or what)
            job.on_progress(job.span[0], job.span[2])
            yield item
        job.on_progress(start + width, name or what)
    finally:
        job.span = outer


def thread_count() -> int:
    """Return `QVIZ_THREADS`, or else the number of cores that this process may use."""
    return int(os.environ.get("QVIZ_THREADS", 0)) or _cores()


@cache
def _cores() -> int:
    from joblib import cpu_count

    return cpu_count()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process because a forked child inherits a pool without its threads.
    return ThreadPoolExecutor(threads, "qviz")


@cache
def _libraries(scipy_loaded: bool) -> Any:
    # Finding the libraries takes milliseconds, and SciPy brings a BLAS of its own.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SerialBlas:
    """Holds BLAS to one thread while any thread is inside.

    Its idle threads spin, which starves the pool, and their number changes how sums are rounded.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._limits = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limits.enter_context(
                    _libraries("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas")
                )
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limits.close()


serial_blas = _SerialBlas()


def run_blocks(work: Callable[[T], R], blocks: Collection[T], what: str = "Computing") -> list[R]:
    """Return `work(block)` for each block, in order, computed on the shared pool.

    Called from inside a block, it runs serially, so loops can nest. A block that takes longer than
    about 50 ms should call `checkpoint` itself.
    """
    if len(blocks) < 2 or _in_pool.get() or thread_count() == 1:
        return [work(block) for block in track(blocks, what)]

    def run(block: T) -> R:
        _in_pool.set(True)
        checkpoint()
        return work(block)

    pool = _pool(thread_count(), os.getpid())
    with serial_blas:
        futures = [pool.submit(copy_context().run, run, block) for block in blocks]
        try:
            return [future.result() for future in track(futures, what)]
        finally:
            wait([future for future in futures if not future.cancel()])


def stages(outcome: Any) -> Iterator[Any]:
    """Return what a study yields, or the one result of a plain function."""
    return outcome if isinstance(outcome, Iterator) else iter([outcome])


def last(results: Iterable[T]) -> T:
    """Run a study to its end and return its fullest result."""
    return deque(results, maxlen=1)[0]
