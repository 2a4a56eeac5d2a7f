"""Files of results. A bad name is refused before the work, and a file appears whole or not at all."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_LOCKED = "It is read-only, or open in another program, such as Excel or QGIS."


def check_output(output: str | Path, suffixes: tuple[str, ...] = (), inputs: Iterable[object] = ()) -> Path:
    """Refuse a path that cannot be written, that ends in none of `suffixes`, or that is one of `inputs`."""
    path = Path(output)
    if suffixes and path.suffix.lower() not in suffixes:
        raise ValueError(f"Cannot write {path}. Name a {suffixes[0]} or {suffixes[1]} file.")
    folder = path.resolve().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)) or (path.exists() and not path.is_file()):
        raise OSError(f"Cannot write {path}. Name a file in a folder that exists and is writable.")
    files = [Path(each) for each in inputs if isinstance(each, str | Path)]
    if path.exists() and any(file.exists() and path.samefile(file) for file in files):
        raise ValueError(f"{path} is one of the inputs. Choose another name for the output.")
    if path.exists():
        try:
            path.open("r+b").close()
        except PermissionError:
            raise OSError(f"Cannot replace {path}. {_LOCKED} Or choose another name.") from None
    return path


@contextmanager
def drafting(path: Path, side_files: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a path to write instead of `path`. On success, it and any files beside it are moved there.

    `side_files` are the endings of files that describe the old one, such as ".ovr", and go with it.
    Windows cannot replace a file that is open. The work is then kept under a name that the error gives.
    """
    with TemporaryDirectory(dir=path.parent, prefix=".qviz-", ignore_cleanup_errors=True) as folder:
        yield Path(folder, path.name)
        target = path
        try:
            Path(folder, path.name).replace(path)
        except PermissionError:
            target = path.with_stem(f"{path.stem}-{time.strftime('%Y%m%d-%H%M%S')}")
        for ending in side_files:
            Path(f"{target}{ending}").unlink(missing_ok=True)
        for file in list(Path(folder).iterdir()):
            file.replace(path.with_name(file.name.replace(path.stem, target.stem, 1)))
    if target != path:
        raise OSError(f"Cannot replace {path}. {_LOCKED} The result is saved as {target}.")
