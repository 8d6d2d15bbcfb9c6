"""What a long job has finished so far, kept so that it can be killed at any moment and go on."""

import json
import os
from pathlib import Path
from typing import Any


class Journal:
    """JSON lines. Entries made under another fingerprint, and a last line that was cut off, are dropped."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        whole = 0
        entries: list[Any] = []
        with path.open("a+b") as file:
            file.seek(0)
            for line in file:
                try:
                    entry = json.loads(line)
                except ValueError:
                    break
                if not line.endswith(b"\n") or (not entries and entry != fingerprint):
                    break
                whole += len(line)
                entries.append(entry)
            file.truncate(whole)
        if not entries:
            self._write(fingerprint)
        self.entries = entries[1:]

    def append(self, entry: object) -> None:
        self._write(entry)
        self.entries.append(entry)

    def _write(self, entry: object) -> None:
        with self._path.open("ab") as file:
            file.write(json.dumps(entry).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
