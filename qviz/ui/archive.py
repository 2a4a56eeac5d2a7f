"""Saved work: a ZIP archive of each page's settings, work and uploads. docs/pages.md gives the format."""

import io
import json
import shutil
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from qviz import limits
from qviz.ui.files import check_upload, new_file

FORMAT = 2
_MANIFEST = "qviz.json"
_BROKEN_FILE = (zipfile.BadZipFile, zlib.error, EOFError, json.JSONDecodeError, UnicodeError)
_WRONG_CONTENTS = (KeyError, TypeError, AttributeError, RuntimeError)
_MOST_VALUES = 4_000_000
_MOST_NAMES_AND_LISTS = 400_000
"""With `_MOST_VALUES`, room for four scenes painted to the limit. Parsed JSON takes many times its size."""
_MOST_SETTINGS_BYTES = 1_000_000
_MOST_COMPRESSION = 20
"""qviz stores uploads as they are. This leaves room for an archive that another program has packed again."""


class SavedPage(NamedTuple):
    settings: dict[str, Any]
    work: dict[str, Any]
    files: dict[str, list[tuple[str, Path]]]
    """By role, each upload's name as the user knows it, and its copy on disk."""


def pack(shown: str, pages: Mapping[str, SavedPage]) -> bytes:
    """Return the archive of `pages`, of which `shown` names the one on show."""
    content, manifest = io.BytesIO(), {}
    with zipfile.ZipFile(content, "w") as archive:
        for page, saved in pages.items():
            listed: dict[str, list[dict[str, str]]] = {role: [] for role in saved.files}
            for role, entries in saved.files.items():
                for index, (name, path) in enumerate(entries):
                    member = f"{page}/{role}/{index}/{path.name}"
                    archive.write(path, member)
                    listed[role].append({"name": name, "member": member})
            manifest[page] = {"settings": saved.settings, "work": saved.work, "files": listed}
        text = json.dumps({"format": FORMAT, "page": shown, "pages": manifest}).encode()
        _check_json(text)
        archive.writestr(_MANIFEST, text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def is_saved_work(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return _MANIFEST in archive.namelist()
    except zipfile.BadZipFile:
        return False


def unpack(path: Path, folder_for: Callable[[str], Path | None]) -> tuple[str, dict[str, SavedPage]]:
    """Return the page that was on show, and each page for whose uploads `folder_for` gives a folder."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest, pages = _manifest(archive, path), {}
            members = [
                archive.getinfo(entry["member"])
                for saved in manifest["pages"].values()
                for entries in saved["files"].values()
                for entry in entries
            ]
            sizes = [member.file_size for member in members]
            check_upload(sizes)
            limits.check(sum(sizes), _MOST_COMPRESSION * path.stat().st_size, "bytes of unpacked uploads")
            for page, saved in manifest["pages"].items():
                limits.check(len(json.dumps(saved["settings"])), _MOST_SETTINGS_BYTES, "bytes of settings")
                if folder := folder_for(page):
                    uploads = {
                        role: [_extract(archive, folder, **entry) for entry in entries]
                        for role, entries in saved["files"].items()
                    }
                    pages[page] = SavedPage({**saved["settings"]}, {**saved["work"]}, uploads)
            return str(manifest["page"]), pages
    except (*_BROKEN_FILE, *_WRONG_CONTENTS) as error:
        raise ValueError(f"{path.name} is not work saved by qviz, or it is damaged.") from error


def _manifest(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    """Return the manifest in the present format."""
    limits.check(archive.getinfo(_MANIFEST).file_size / 2**20, limits.SAVED_STATE_MIB, "MiB of work")
    text = archive.read(_MANIFEST)
    _check_json(text)
    manifest = json.loads(text)
    if manifest["format"] == 1:
        # Format 1 held one page, and listed its uploads by name alone.
        manifest["files"] = {
            role: [{"name": name, "member": f"{role}/{index}/{name}"} for index, name in enumerate(names)]
            for role, names in manifest["files"].items()
        }
        return {"page": manifest["page"], "pages": {manifest["page"]: manifest}}
    if manifest["format"] != FORMAT:
        raise ValueError(f"{path.name} has format {manifest['format']!r:.20}. Update qviz to open it.")
    return manifest


def _check_json(text: bytes) -> None:
    """Refuse JSON that would fill the memory, by counting its punctuation before it is parsed."""
    limits.check(text.count(b","), _MOST_VALUES, "values of saved work")
    limits.check(sum(map(text.count, b"[{:")), _MOST_NAMES_AND_LISTS, "entries of saved work")


def _extract(archive: zipfile.ZipFile, folder: Path, name: str, member: str) -> tuple[str, Path]:
    path = new_file(folder, name)
    with archive.open(member) as source, path.open("wb") as target:
        shutil.copyfileobj(source, target)
    return name, path
