"""The notebooks that come with qviz, and the user's copies of the lessons.

A folder of copies has a record of the version that each was made from. A copy whose cells still match that
version was never edited, so a newer lesson can replace it.
"""

import json
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).parents[1]
_RECORD = ".qviz-lessons.json"
_UNRECORDED = {
    "1-kernels-and-alignment.ipynb": "2a94aa0a507310e1",
    "2-from-an-svm-to-a-qubo.ipynb": "407e393313fa06b4",
    "3-samplers-and-chains.ipynb": "e60a14434c950e78",
    "4-painting-land-cover.ipynb": "99d507933ab6952b",
    "5-early-stopping.ipynb": "a1b6ab6db6b5119d",
    "workbench.ipynb": "1d4c65ec62e4d956",
}
"""The versions in the first release, which kept no record."""


def bundled(name: Literal["apps", "notebooks"]) -> Path:
    """Return a folder that a wheel keeps inside the package and a checkout keeps beside it."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


def copy_lessons(folder: Path) -> list[str]:
    """Copy the lessons into `folder`, in place of older copies that were never edited.

    Edited copies are left alone. Return the names of those that were made from an older lesson.
    """
    folder.mkdir(parents=True, exist_ok=True)
    recorded = _read_record(folder)
    origins, outdated = _UNRECORDED | recorded, []
    for lesson in sorted(bundled("notebooks").glob("*.ipynb")):
        copy, latest, origin = folder / lesson.name, _version(lesson), origins.get(lesson.name)
        if not copy.exists() or (origin != latest and _version(copy) == origin):
            shutil.copyfile(lesson, copy)
        if _version(copy) == latest:
            origins[lesson.name] = latest
        elif origin != latest:
            outdated.append(lesson.name)
    if origins != recorded:
        (folder / _RECORD).write_text(json.dumps({"format": 1, "lessons": origins}))
    return outdated


def _read_record(folder: Path) -> dict[str, str]:
    # Without a record, copies count as edited, so nothing is lost.
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        return dict(json.loads((folder / _RECORD).read_bytes())["lessons"])
    return {}


def _version(notebook: Path) -> str:
    """Return a digest of the cells' text. A run adds outputs and a blank cell, which are no edits."""
    try:
        cells = ["".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]]
    except (ValueError, KeyError, TypeError):
        return "not a notebook"
    return sha256(json.dumps([text for text in cells if text.strip()]).encode()).hexdigest()[:16]
