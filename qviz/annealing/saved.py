"""Paid reads on disk: written as soon as they arrive, and never paid for twice."""

import json
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import Any
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_data_path

Record = dict[str, np.ndarray]

_VERSION = 1
_locks: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)


def folder() -> Path:
    # With the user's data, not their cache, which the system may clear.
    return user_data_path("qviz") / "reads"


def once(request: Any, buy: Callable[[], Record]) -> tuple[Record, bool]:
    """Return the arrays saved for `request`, or else `buy` and save them; and whether they were reused."""
    path = folder() / f"{sha256(json.dumps(request, default=str).encode()).hexdigest()}.npz"
    with _locks[path]:
        if path.exists():
            return _load(path), True
        try:
            folder().mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder()).close()
        except OSError as error:
            raise OSError(f"Nothing was submitted, since its reads could not be saved: {error}") from error
        record = buy()
        try:
            with NamedTemporaryFile(dir=folder(), suffix=".part", delete=False) as file:
                np.savez_compressed(file, allow_pickle=False, version=_VERSION, **record)
            Path(file.name).replace(path)
        except OSError as error:
            warnings.warn(f"The paid reads are returned, but could not be saved: {error}", stacklevel=2)
        return record, False


def _load(path: Path) -> Record:
    try:
        with path.open("rb") as file:
            record = dict(np.load(file))
        version = record.pop("version")
    except (ValueError, KeyError, EOFError, BadZipFile) as error:
        raise ValueError(
            f"The saved reads in {path} are damaged. Delete the file to submit again."
        ) from error
    if version != _VERSION:
        raise ValueError(f"The saved reads in {path} come from another version of qviz. Upgrade to use them.")
    return record
