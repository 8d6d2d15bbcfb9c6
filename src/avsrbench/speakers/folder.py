"""Keeps the command from replacing any file in its output folder that it did not write itself."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from avsrbench.errors import UserError, some_of
from avsrbench.provenance import read_record, record_path, sha256

_DESKTOP_LITTER = (".DS_Store", "._")


def refuse_to_replace(outputs: Sequence[Path], video: Path) -> list[Path]:
    """The first output has the record. Returns what an earlier run wrote and nobody has changed since."""
    folder, record = outputs[0].parent, record_path(outputs[0])
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. --out names a folder.")
    written = _written(outputs[0])
    own = [path for name, checksum in written.items() if _is_unchanged(path := folder / Path(name).name, checksum)]
    own = [path for path in own if not video.resolve().is_relative_to(path.resolve())]
    taken = [path for path in outputs if (path.exists() or path.is_symlink()) and path not in own]
    if taken := taken + ([record] if record.exists() and not written else []):
        raise UserError(
            f"{some_of(taken)} would be replaced, and {'is' if len(taken) == 1 else 'are'} not as an earlier run "
            "left it. Choose another --out, or move it away."
        )
    return own


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


def _written(first_output: Path) -> dict[str, str]:
    try:
        record = read_record(first_output)
        return dict(record["outputs"]) if record["stage"] == "speakers" else {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, UserError):
        return {}


def _is_unchanged(path: Path, checksum: str) -> bool:
    if path.is_symlink() or not path.exists():
        return False
    # A folder's checksum leaves hidden files out.
    hidden = (file for file in path.rglob(".*") if not file.name.startswith(_DESKTOP_LITTER))
    return not any(hidden) and sha256(path) == checksum
