"""Compiling with Numba, with a cache on disk that saves time but is never needed.

Numba's own `cache=True` raises if no folder is writable, or if a cached file is damaged.
"""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core import caching, serialize


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would not raise an error, but crash or compute nonsense."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, data = stored
        if zlib.crc32(data) != checksum:
            raise ValueError("The cached code is damaged.")
        return super().rebuild(context, pickle.loads(data))


class _OptionalCache(caching.FunctionCache):
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # The disk may be full, or hold a damaged index that cannot be replaced.
        with suppress(Exception):
            super().save_overload(signature, compiled)


def compiler(**options: Any) -> Callable[[Any], Any]:
    """Return a decorator that compiles a function which releases the GIL. `options` go to `numba.njit`."""

    def decorate(function: Any) -> Any:
        compiled = njit(nogil=True, error_model="numpy", **options)(function)
        # Numba raises this if no folder is writable. Each process then compiles for itself.
        with suppress(RuntimeError):
            compiled._cache = _OptionalCache(function)
        return compiled

    return decorate
