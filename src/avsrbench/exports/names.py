"""File names for clips. The official lists have no quoting, so a name holds only what all of them can take."""

import re
import unicodedata

from avsrbench.records import stable_hash

# A folder named like a media file would collide with that file.
_PLAIN = re.compile(r"[\w-][\w.-]{0,99}(?<!\.mp4)(?<!\.wav)", re.ASCII)
_NOT_PLAIN = re.compile(r"[^\w-]+", re.ASCII)


def plain_path(id: str) -> str:
    """The id itself where that is safe, and otherwise a likeness that no other id has."""
    return "/".join(map(_plain_part, id.split("/")))


def _plain_part(part: str) -> str:
    if _PLAIN.fullmatch(part):
        return part
    letters = unicodedata.normalize("NFKD", part).encode("ascii", "ignore").decode()
    return f"{_NOT_PLAIN.sub('_', letters)[:60]}+{stable_hash(part):016x}"
