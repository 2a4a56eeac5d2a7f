"""Paid reads on disk: written as soon as they arrive, and never paid for twice."""

import json
import threading
import time
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import Any
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_data_path

Record = dict[str, np.ndarray]
Purchase = Callable[[], Record]

_VERSION = 1
_locks: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)
_unsaved: dict[Path, Record] = {}


def folder() -> Path:
    # With the user's data, not their cache, which the system may clear.
    return user_data_path("qviz") / "reads"


def once(request: Any, prepare: Callable[[], Purchase]) -> tuple[Record, bool]:
    """Return the arrays saved for `request`, or else buy and save them; and whether they were reused.

    `prepare` may be interrupted, and must spend nothing. The purchase that it returns runs to its end.
    """
    path = folder() / f"{sha256(json.dumps(request, default=str).encode()).hexdigest()}.npz"
    with _locks[path]:
        if path in _unsaved or path.exists():
            return _unsaved.get(path) or _load(path), True
        try:
            folder().mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder()).close()
        except OSError as error:
            raise OSError(f"Nothing was submitted, since its reads could not be saved: {error}") from error
        # Ctrl-C reaches only the main thread, so it cannot come between paying and saving.
        with ThreadPoolExecutor(1) as shelter:
            return shelter.submit(_buy, prepare(), path).result(), False


def _buy(purchase: Purchase, path: Path) -> Record:
    start = time.perf_counter()
    record = purchase() | {"seconds": np.array(time.perf_counter() - start)}
    try:
        with NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
            np.savez_compressed(file, allow_pickle=False, version=_VERSION, **record)
        Path(file.name).replace(path)
    except OSError as error:
        _unsaved[path] = record
        warnings.warn(
            f"The paid reads could not be saved, and last until Python exits: {error}", stacklevel=1
        )
    return record


def _load(path: Path) -> Record:
    try:
        with path.open("rb") as file:
            record = dict(np.load(file))
        version = record.pop("version")
    except (ValueError, KeyError, EOFError, BadZipFile, zlib.error) as error:
        raise ValueError(
            f"The saved reads in {path} are damaged. Delete the file to submit again."
        ) from error
    if version != _VERSION:
        raise ValueError(f"The saved reads in {path} come from another version of qviz. Upgrade to use them.")
    return record
