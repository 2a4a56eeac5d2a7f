"""A background thread on which the newest request wins."""

import ctypes
import platform
import threading
from collections.abc import Callable, Generator, Hashable
from contextvars import Context
from dataclasses import dataclass, field

from qviz.runtime import Cancelled, Job, checkpoint, watch
from qviz.ui.server import give_way

Steps = Generator[None, None, None]
"""Work that yields wherever other work may take a turn."""


def _release_memory() -> None:
    """Have glibc hand back the gaps that temporary arrays left: about 60 MiB after a few maps."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@dataclass
class _Task:
    job: Job
    steps: Steps
    context: Context = field(default_factory=Context)


class Worker:
    """Runs generators a step at a time, in turn, so that a long one does not hold up a short one.

    A request replaces the one with the same key, which is stopped at its next checkpoint. If that
    is slow to come, a second thread takes over. Threads live only while there is work. Requests handle their
    own errors.
    """

    def __init__(self, on_idle: Callable[[], None]) -> None:
        self._on_idle = on_idle
        self._lock = threading.Lock()
        self._jobs: dict[Hashable, Job] = {}
        self._queue: list[_Task] = []
        self._threads: dict[object, Job | None] = {}
        """The job whose step each thread is in."""
        self.idle = threading.Event()
        self.idle.set()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, key: Hashable, job: Job, steps: Steps) -> None:
        with self._lock:
            if key in self._jobs:
                self._jobs[key].cancelled.set()
            self._jobs[key] = job
            self._queue.append(_Task(job, self._watched(key, job, steps)))
            self.idle.clear()
            if len(self._threads) < 2 and not self._attended():
                self._threads[name := object()] = None
                threading.Thread(target=self._run, args=[name], name="qviz-worker", daemon=True).start()

    def cancel(self, key: Hashable | None = None) -> None:
        """Stop the request under `key`, or all of them."""
        with self._lock:
            for stopped in [other for other in self._jobs if key in (None, other)]:
                self._jobs.pop(stopped).cancelled.set()

    def _watched(self, key: Hashable, job: Job, steps: Steps) -> Steps:
        with watch(job):
            try:
                checkpoint()
                for _ in steps:
                    yield
                    checkpoint()
                    # Not before the yield: what a first value asks for, such as its picture, is urgent too.
                    give_way()
            except Cancelled:
                pass
            finally:
                steps.close()
                with self._lock:
                    if self._jobs.get(key) is job:
                        del self._jobs[key]

    def _attended(self) -> bool:
        """Say whether some thread is not held up in a cancelled step."""
        return any(job is None or not job.cancelled.is_set() for job in self._threads.values())

    def _run(self, name: object) -> None:
        while True:
            if not self._queue:
                self._on_idle()
                _release_memory()
            with self._lock:
                del self._threads[name]
                if not self._queue or self._attended():
                    if not self._threads:
                        self.idle.set()
                    return
                task = self._queue.pop(0)
                self._threads[name] = task.job
            if task.context.run(next, task.steps, StopIteration) is not StopIteration:
                with self._lock:
                    self._queue.append(task)
