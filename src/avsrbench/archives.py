"""Unpacks archives, and none that would fill the disk or write outside its folder."""

import bz2
import zipfile
import zlib
from pathlib import Path

from avsrbench import limits
from avsrbench.errors import UserError

_BYTES_AT_ONCE = 1 << 20


def unzip(archive: Path, folder: Path) -> None:
    """Nothing is written unless every member stays inside `folder` and their size is plausible."""
    inside = folder.resolve()
    try:
        with zipfile.ZipFile(archive) as opened:
            members = [member for member in opened.infolist() if "__MACOSX" not in member.filename.split("/")]
            for member in members:
                if not (inside / member.filename).resolve().is_relative_to(inside):
                    raise UserError(f"{archive} is not unpacked: '{member.filename}' would land outside {folder}.")
            # zipfile writes no more of a member than its stated size.
            _check_growth(archive, sum(member.file_size for member in members))
            opened.extractall(inside, members)
    except (zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise UserError(f"Could not unpack {archive}: {error}.") from None


def unbzip(archive: Path, path: Path) -> None:
    """This format states no size, so it is counted on the way."""
    with bz2.open(archive) as packed, path.open("wb") as file:
        while part := packed.read(_BYTES_AT_ONCE):
            _check_growth(archive, file.tell() + len(part))
            file.write(part)


def _check_growth(archive: Path, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(limits.EXPANSION * archive.stat().st_size, limits.SMALL_ARCHIVE_BYTES):
        raise UserError(f"{archive} is not unpacked: it would grow more than {limits.EXPANSION} times.")
