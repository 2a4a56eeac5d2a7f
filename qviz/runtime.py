"""Threads, cancellation and progress for every computation.

A caller that wants to watch or stop work wraps it in `watch(Job(...))`. The job travels in a context
variable, so estimators and samplers take no parameter for it. Compiled kernels are serial and release the
GIL; `run_blocks` spreads short calls to them over the one thread pool.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

__all__ = ["Cancelled", "Job", "checkpoint", "last", "track", "watch"]

T = TypeVar("T")
R = TypeVar("R")


class Cancelled(BaseException):
    """The job was stopped. Like KeyboardInterrupt, it passes through `except Exception`.

    Examples
    --------
    >>> from qviz.runtime import Cancelled
    >>> issubclass(Cancelled, Exception)
    False
    """


@dataclass
class Job:
    """A running computation's link to whoever waits for it.

    Parameters
    ----------
    on_progress : callable
        Called with the fraction done and the name of the current step.
    cancelled : threading.Event
        Set it, from any thread, to stop the work.
    span : tuple of float, float, str
        The start, width and name of the part of the progress bar that the current step fills.

    Examples
    --------
    >>> from qviz.runtime import Job
    >>> job = Job(on_progress=lambda fraction, what: print(f"{what}: {fraction:.0%}"))
    >>> job.cancelled.is_set()
    False
    """

    on_progress: Callable[[float, str], None] = lambda fraction, what: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    span: tuple[float, float, str] = (0.0, 1.0, "")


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
    """Send the enclosed work's progress to `job`, and stop the work when `job.cancelled` is set.

    Parameters
    ----------
    job : Job
        What hears of the progress, and can cancel.

    Returns
    -------
    context manager
        It gives the job. Work that is stopped within it raises `Cancelled`.

    Examples
    --------
    >>> import qviz
    >>> from qviz.runtime import Job, watch
    >>> seen = []
    >>> with watch(Job(on_progress=lambda fraction, what: seen.append(fraction))):
    ...     model = qviz.QSVR().fit([[0], [1], [2]], [0, 1, 4])
    >>> seen[-1]
    1.0
    """
    return holding(_job, job)


def checkpoint() -> None:
    """Raise `Cancelled` if the current job was stopped.

    Examples
    --------
    >>> from qviz.runtime import Cancelled, Job, checkpoint, watch
    >>> with watch(Job()) as job:
    ...     job.cancelled.set()
    ...     try:
    ...         checkpoint()
    ...     except Cancelled:
    ...         print("stopped")
    stopped
    """
    job = _job.get()
    if job and job.cancelled.is_set():
        raise Cancelled


def track(items: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` with a checkpoint and a progress report at each.

    A nested loop fills its parent's step, under the parent's name.

    Parameters
    ----------
    items : iterable
        What to loop over.
    what : str
        The name of the step.
    total : int or None
        The number of items, if they have no length.

    Yields
    ------
    object
        Each item in turn.

    Examples
    --------
    >>> from qviz.runtime import Job, track, watch
    >>> with watch(Job(on_progress=print)):
    ...     letters = list(track("ab", "Spelling"))
    0.0 Spelling
    0.5 Spelling
    1.0 Spelling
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
        self._lock = threading.Lock()
        self._inside = 0
        self._limits = ExitStack()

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


def _is_serial() -> bool:
    return _in_pool.get() or thread_count() == 1


def run_blocks(work: Callable[[T], R], blocks: Collection[T], what: str = "Computing") -> list[R]:
    """Return `work(block)` for each block, in order, computed on the shared pool.

    Called from inside a block, it runs serially, so loops can nest. A block that takes longer than
    about 50 ms should call `checkpoint` itself.
    """
    if len(blocks) < 2 or _is_serial():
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


def clock() -> float:
    """Return seconds for timing a step. Where it has one thread, they leave out the waits for others."""
    return time.thread_time() if _is_serial() else time.perf_counter()


def stages(outcome: Any) -> Iterator[Any]:
    """Return what a study yields, or the one result of a plain function."""
    return outcome if isinstance(outcome, Iterator) else iter([outcome])


def last(results: Iterable[T]) -> T:
    """Run a study to its end and return its fullest result.

    Parameters
    ----------
    results : iterable
        Ever fuller results, such as those of `QMSVM.staged_fit`.

    Returns
    -------
    object
        The last of them.

    Examples
    --------
    >>> from qviz.runtime import last
    >>> last(iter(["rough", "better", "final"]))
    'final'
    """
    return deque(results, maxlen=1)[0]
