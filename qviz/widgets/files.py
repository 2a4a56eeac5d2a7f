"""Files that a visitor uploads, and the file that holds a page's saved work."""

import io
import json
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qviz import limits

FORMAT = 1
_MANIFEST = "qviz.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    json.JSONDecodeError,
    KeyError,
    TypeError,
    AttributeError,
    RuntimeError,
)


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
        self._sizes = list(sizes)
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


def pack(state: Mapping[str, Any], files: Mapping[str, Sequence[Path]]) -> bytes:
    """Return a ZIP archive of `state`, as JSON, and of each role's files."""
    names = {role: [path.name for path in paths] for role, paths in files.items()}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        manifest = json.dumps({"format": FORMAT, **state, "files": names})
        archive.writestr(_MANIFEST, manifest, zipfile.ZIP_DEFLATED)
        for role, paths in files.items():
            for index, path in enumerate(paths):
                archive.write(path, f"{role}/{index}/{path.name}")
    return content.getvalue()


def unpack(path: Path, folder: Path) -> tuple[dict[str, Any], dict[str, list[Path]]]:
    """Return the state in a file that `pack` made, and its files, copied into `folder`."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_upload([item.file_size for item in archive.infolist() if item.filename != _MANIFEST])
            limits.check(archive.getinfo(_MANIFEST).file_size / 2**20, limits.SAVED_STATE_MIB, "MiB of work")
            state = json.loads(archive.read(_MANIFEST))
            if state["format"] != FORMAT:
                raise ValueError(f"{path.name} has format {state['format']!r:.20}. Update qviz to open it.")
            files: dict[str, list[Path]] = {}
            for role, names in state["files"].items():
                files[role] = []
                for index, name in enumerate(names):
                    with archive.open(f"{role}/{index}/{name}") as source:
                        files[role].append(new_file(folder, name))
                        with files[role][-1].open("wb") as target:
                            shutil.copyfileobj(source, target)
            return {
                "page": state["page"],
                "settings": dict(state["settings"]),
                "work": dict(state["work"]),
            }, files
    except _DAMAGE as error:
        raise ValueError(f"{path.name} is not work saved by qviz, or it is damaged.") from error
