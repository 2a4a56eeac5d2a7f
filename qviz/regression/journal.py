"""A file of finished work, from which an interrupted study resumes.

Each line is JSON: the format, its version, the study's digest and one entry. Since every line names its
study, two studies that write to one file at once cannot be taken for each other.
"""

import json
import os
from os import PathLike
from pathlib import Path
from typing import Any

VERSION = 1


class Journal:
    def __init__(self, path: str | PathLike[str], study: str) -> None:
        self.path, self._start = Path(path), f'["qviz journal", {VERSION}, "{study}", '.encode()
        content = self.path.read_bytes() if self.path.exists() else b""
        # A line without its end was being written when the study stopped.
        *lines, unfinished = content.split(b"\n")
        ours = all(line.startswith(self._start) for line in lines)
        if not ours or not self._start.startswith(unfinished[: len(self._start)]):
            raise ValueError(
                f"{self.path} is not the journal of this data and these settings. "
                "Repeat the earlier call to resume it, delete it, or choose another name."
            )
        try:
            self.entries: list[Any] = [json.loads(line)[-1] for line in lines]
        except ValueError as error:
            raise ValueError(f"{self.path} is damaged. Delete it to start again.") from error
        if unfinished:
            os.truncate(self.path, len(content) - len(unfinished))

    def add(self, entry: Any) -> None:
        with self.path.open("ab") as file:
            file.write(self._start + json.dumps(entry).encode() + b"]\n")
