"""A file of finished work, from which an interrupted study resumes."""

import json
import os
from os import PathLike
from pathlib import Path
from typing import Any

VERSION = 1


class Journal:
    """JSON lines: a header that names the study, then one entry for each finished piece."""

    def __init__(self, path: str | PathLike[str], study: str) -> None:
        self.path = Path(path)
        self.entries: list[Any] = []
        header = {"format": "qviz journal", "version": VERSION, "study": study}
        content = self.path.read_bytes() if self.path.exists() else b""
        if not content:
            self.add(header)
            return
        if not content.startswith(_line(header)):
            raise ValueError(
                f"{self.path} is not the journal of this data, these settings and this version of qviz. "
                "Repeat the earlier call to resume it, delete it, or choose another name."
            )
        # A line without its end was being written when the study stopped.
        *lines, unfinished = content.split(b"\n")
        try:
            self.entries = [json.loads(line) for line in lines[1:]]
        except ValueError as error:
            raise ValueError(f"{self.path} is damaged. Delete it to start again.") from error
        os.truncate(self.path, len(content) - len(unfinished))

    def add(self, entry: Any) -> None:
        with self.path.open("ab") as file:
            file.write(_line(entry))


def _line(entry: Any) -> bytes:
    return json.dumps(entry).encode() + b"\n"
