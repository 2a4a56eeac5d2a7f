"""The notebooks that come with qviz."""

import shutil
from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).parents[1]


def bundled(name: Literal["apps", "notebooks"]) -> Path:
    """Return a folder that a wheel keeps inside the package and a checkout keeps beside it."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


def copy_lessons(folder: Path) -> None:
    """Copy the lessons that `folder` lacks into it; those that it has may hold the user's edits."""
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in bundled("notebooks").glob("*.ipynb"):
        if not (folder / notebook.name).exists():
            shutil.copyfile(notebook, folder / notebook.name)
