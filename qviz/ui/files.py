"""Files that a visitor uploads."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from qviz import limits


def new_file(folder: Path, name: str) -> Path:
    """Return an unused path inside `folder` for a name that came from outside.

    Each file gets a folder of its own, so that no reader finds another upload beside it.
    """
    name = re.sub(r"[^\w .()+-]", "_", name).strip(". ")[-60:] or "file"
    return Path(tempfile.mkdtemp(dir=folder)) / name


def discard(paths: Sequence[Path], folder: Path) -> None:
    """Delete those of `paths` that `new_file` put in `folder`."""
    for path in paths:
        if path.parent.parent == folder:
            shutil.rmtree(path.parent, ignore_errors=True)


def check_upload(sizes: Sequence[int]) -> None:
    limits.check(len(sizes), limits.UPLOAD_FILES, "files")
    advice = "Open large files by path, in a notebook or with the qviz command."
    limits.check(sum(map(abs, sizes)) / 2**20, limits.UPLOAD_BYTES // 2**20, "MiB", advice)


class Upload:
    """Files that arrive in chunks, one after another, with their sizes declared first."""

    def __init__(self, folder: Path, names: Sequence[str], sizes: Sequence[int]) -> None:
        check_upload(sizes)
        self.paths = [new_file(folder, name) for name, _ in zip(names, sizes, strict=True)]
        self.names, self._sizes = list(names), list(sizes)
        for path in self.paths:
            path.touch()

    def write(self, index: int, chunk: memoryview) -> None:
        with self.paths[index].open("ab") as file:
            if file.tell() + len(chunk) > self._sizes[index]:
                raise ValueError(f"{self.paths[index].name} is larger than announced. Upload it again.")
            file.write(chunk)

    def finish(self) -> list[Path]:
        if [path.stat().st_size for path in self.paths] != self._sizes:
            raise ValueError("Part of the upload was lost on the way. Upload it again.")
        return self.paths
