"""The first release, taken from the repository's history, as a peer for the benchmarks."""

import io
import os
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

COMMIT = "978d5dd"


@contextmanager
def release():
    """Yield the options with which `subprocess` runs the release's qviz, on this environment's libraries."""
    archive = subprocess.check_output(["git", "archive", COMMIT], cwd=Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        yield {"cwd": folder, "env": os.environ | {"PYTHONPATH": folder}}
