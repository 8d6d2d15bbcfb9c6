"""Downloads and unpacks the corpora that are open to everyone."""

import logging
import re
from pathlib import Path
from urllib.parse import quote

from avsrbench.archives import unzip
from avsrbench.corpora import format_named
from avsrbench.corpora.base import ZenodoRecord
from avsrbench.downloads import cache_folder, download
from avsrbench.errors import UserError

log = logging.getLogger(__name__)

ZENODO_API = "https://zenodo.org/api"


def download_corpus(format: str, root: Path, api: str = ZENODO_API) -> None:
    """Fill `root` with the corpus. After an interruption, a second call does only what is left."""
    kind = format_named(format)
    if kind.zenodo is None:
        raise UserError(f"{kind.title} has no open download. docs/corpora.md says how to get it.")
    address = f"{api.rstrip('/')}/records/{kind.zenodo.number}"
    for name, checksum in _archives(address, kind.zenodo).items():
        receipt = root / ".unpacked" / f"{name}.{checksum}"
        if receipt.exists():
            continue
        cached = cache_folder() / "zenodo" / str(kind.zenodo.number) / checksum / name
        archive = download(f"{address}/files/{quote(name)}/content", cached, f"md5={checksum}")
        log.info("Unpacking %s", name)
        unzip(archive, root)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def _archives(address: str, record: ZenodoRecord) -> dict[str, str]:
    """The MD5 checksum of each file that is needed."""
    import requests

    try:
        response = requests.get(address, timeout=60)
        response.raise_for_status()
        listed = {file["key"]: file["checksum"] for file in response.json()["files"]}
    except (requests.RequestException, KeyError, TypeError) as error:
        raise UserError(f"Could not get the list of files from {address}: {error!r}") from None
    archives = {}
    for name in sorted(name for name in listed if re.fullmatch(record.archives, name)):
        if (checksum := re.fullmatch(r"md5:([0-9a-f]{32})", str(listed[name]))) is None:
            raise UserError(f"{address} gives no MD5 checksum for {name}.")
        archives[name] = checksum[1]
    if not archives:
        raise UserError(f"{address} lists none of the corpus's archives.")
    return archives
