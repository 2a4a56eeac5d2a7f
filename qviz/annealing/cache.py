"""A memo of seeded reads, so that a knob which leaves the QUBO alone does not anneal again."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from copy import copy
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import numpy as np

from qviz.annealing.problem import Problem
from qviz.annealing.reads import Reads
from qviz.outputs import drafting
from qviz.runtime import holding

current_cache: ContextVar["ReadCache | None"] = ContextVar("read_cache", default=None)

_SLOW_SECONDS = 0.05
_MOST_SHARED_BITS = 2**19


class ReadCache:
    """Holds the most recently used reads, so that a seeded call on a named local sampler runs once.

    Parameters
    ----------
    max_bytes : int
        About how much memory the packed reads may take.

    Examples
    --------
    >>> from qviz.annealing import Encoding, Problem, ReadCache, solve
    >>> problem = Problem(H=[[1, 0.5], [0.5, 1]], g=[-2, -2], encoding=Encoding([0.5, 1]))
    >>> with ReadCache().active() as cache:
    ...     first, again = solve(problem, seed=0), solve(problem, seed=0)
    >>> len(cache)
    1
    """

    def __init__(self, max_bytes: int = 8 * 2**20) -> None:
        self.max_bytes = max_bytes
        self._entries: OrderedDict[Hashable, tuple[int, np.ndarray, tuple[Any, ...]]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def active(self) -> AbstractContextManager[Self]:
        """Make `solve` use this cache in the enclosed code, however deep in an estimator it is called."""
        return holding(current_cache, self)

    def get(self, problem: Problem, request: Hashable, compute: Callable[[], Reads]) -> Reads:
        """Return the reads stored for this problem and request, computing them if there are none."""
        key = problem.digest, request
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
                _, packed, rest = self._entries[key]
                return Reads(problem, np.unpackbits(packed, 1, problem.num_variables).view(np.int8), *rest)
        reads = compute()
        packed, rest = np.packbits(reads.bits, 1), (reads.counts, reads.seconds, reads.breaks, reads.info)
        size = 2048 + sum(getattr(part, "nbytes", 0) for part in (packed, *rest, *reads.info.values()))
        with self._lock:
            if key not in self._entries:
                self._entries[key] = size, packed, rest
                self._bytes += size
            while self._bytes > self.max_bytes and len(self._entries) > 1:
                self._bytes -= self._entries.popitem(last=False)[1][0]
        return reads


class SharedReadCache(ReadCache):
    """A cache that also passes slow reads to other processes, through files in `folder`.

    A class that follows its teacher asks for the same anneals thirty times. Reads that come with chains or
    other information are not passed on, since the files hold only bits.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def get(self, problem: Problem, request: Hashable, compute: Callable[[], Reads]) -> Reads:
        return super().get(problem, request, partial(self._from_folder, problem, request, compute))

    def _from_folder(self, problem: Problem, request: Hashable, compute: Callable[[], Reads]) -> Reads:
        digest = sha256(repr((problem.digest, request)).encode()).hexdigest()
        # There are only 4,096 such names, so new reads replace old ones, and the folder stays small.
        path = self._folder / f"qviz-reads-{digest[:3]}.npz"
        with suppress(OSError), np.load(path) as stored:
            if stored["digest"] == digest:
                return Reads(copy(problem), stored["bits"], stored["counts"], float(stored["seconds"]))
        reads = compute()
        only_bits = reads.breaks is None and not reads.info
        if only_bits and reads.seconds > _SLOW_SECONDS and reads.bits.size <= _MOST_SHARED_BITS:
            with suppress(OSError), drafting(path) as draft:
                np.savez_compressed(
                    draft, digest=digest, bits=reads.bits, counts=reads.counts, seconds=reads.seconds
                )
        return reads
