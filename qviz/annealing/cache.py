"""A memo of seeded reads, so that a knob which leaves the QUBO alone does not anneal again."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

from .reads import Reads

current_cache: ContextVar["ReadCache | None"] = ContextVar("read_cache", default=None)


class ReadCache:
    """Holds the most recently used reads, up to about `max_bytes`."""

    def __init__(self, max_bytes: int = 24 * 2**20) -> None:
        self.max_bytes = max_bytes
        self._entries: OrderedDict[Hashable, Reads] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    @contextmanager
    def active(self) -> Iterator[Self]:
        """Make `solve` use this cache in the enclosed code, however deep in an estimator it is called."""
        token = current_cache.set(self)
        try:
            yield self
        finally:
            current_cache.reset(token)

    def get(self, key: Hashable, compute: Callable[[], Reads]) -> Reads:
        """Return the reads stored under `key`, computing them if there are none."""
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                return self._entries[key]
        reads = compute()
        with self._lock:
            if self._entries.setdefault(key, reads) is reads:
                self._bytes += _weight(reads)
            while self._bytes > self.max_bytes and len(self._entries) > 1:
                self._bytes -= _weight(self._entries.popitem(last=False)[1])
        return reads


def _weight(reads: Reads) -> int:
    return reads.problem.H.nbytes + 3 * reads.bits.nbytes + reads.values.nbytes + 2048
