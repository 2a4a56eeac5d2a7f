"""Files of results. A bad name is refused before the work, and a file appears whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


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
    return path


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield a path to write instead of `path`. On success, it and any files beside it are moved there."""
    with TemporaryDirectory(dir=path.parent, prefix=".qviz-") as folder:
        yield Path(folder, path.name)
        for file in sorted(Path(folder).iterdir(), reverse=True):
            file.replace(path.with_name(file.name))
