"""Fetches files once per user, and checks them."""

import hashlib
import logging
import os
import re
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlsplit

from filelock import FileLock
from platformdirs import user_cache_path

from avsrbench.errors import UserError
from avsrbench.provenance import digest

log = logging.getLogger(__name__)

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_FILE_SUFFIXES = {".pt", ".pth", ".ckpt", ".bin", ".safetensors", ".txt", ".model", ".json", ".py", ".sh"}


def cache_folder() -> Path:
    return Path(os.environ.get("AVSRBENCH_CACHE") or user_cache_path("avsrbench"))


def is_remote(source: str) -> bool:
    """Whether `source` is an address or a Hugging Face name, and not a path."""
    return is_address(source) or (
        _HUB_NAME.fullmatch(source) is not None
        and Path(source).suffix not in _FILE_SUFFIXES
        and not Path(source).parent.exists()
    )


def obtain(source: str, weights: bool = True) -> Path:
    """The local copy of a path, an address (which may end in `#sha256=...`) or a Hugging Face model."""
    if is_address(source):
        address, checksum = urldefrag(source)
        return download(address, cached_path(source), checksum or None)
    if is_remote(source):
        return _hub_model(source, weights)
    path = Path(source).expanduser()
    if not path.exists():
        raise UserError(f"{path} does not exist.")
    return path


def cached_path(source: str) -> Path:
    """Where the file from this address is kept."""
    name = Path(unquote(urlsplit(source).path)).name or "download"
    return cache_folder() / "files" / digest(source)[:16] / name


def download(address: str, destination: Path, checksum: str | None = None) -> Path:
    """Resume until whole, then check against `checksum` (`sha256=...` or `md5=...`).

    Where none is published, the first download's is kept, and later ones must match it.
    """
    if destination.exists():
        return destination
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial, remembered = (destination.with_name(f"{destination.name}.{suffix}") for suffix in ("part", "checksum"))
    with FileLock(f"{destination}.lock"):
        if destination.exists():
            return destination
        checksum = checksum or (remembered.read_text() if remembered.exists() else "sha256=")
        algorithm, _, expected = checksum.partition("=")
        if algorithm not in ("sha256", "md5"):
            raise UserError(f"{address}: write the checksum as sha256=... or md5=..., not '{checksum}'.")
        _continue_download(address, partial)
        with partial.open("rb") as file:
            found = hashlib.file_digest(file, algorithm).hexdigest()
        if expected and found != expected.lower():
            partial.unlink()
            raise UserError(f"{address} has the {algorithm} checksum {found}, but {expected} was expected.")
        remembered.write_text(f"{algorithm}={found}")
        return partial.replace(destination)


def hub_file(repository: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, name)
    try:
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, name))
    except Exception as error:  # the hub's errors share no base class with those of its HTTP client
        raise UserError(f"Could not get {name} of {repository} from Hugging Face: {_first_line(error)}") from None


def is_address(source: str) -> bool:
    return source.startswith(("https://", "http://"))


def _continue_download(address: str, partial: Path) -> None:
    import requests

    have = partial.stat().st_size if partial.exists() else 0
    log.info("Downloading %s", address)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    try:
        with requests.get(address, headers=headers, stream=True, timeout=60) as response:
            if have and response.status_code == requests.codes.range_not_satisfiable:
                return
            response.raise_for_status()
            with partial.open("ab" if response.status_code == requests.codes.partial_content else "wb") as file:
                file.writelines(response.iter_content(1 << 16))
    except requests.RequestException as error:
        raise UserError(f"Could not download {address}: {error}. Run again to resume.") from None


def _hub_model(name: str, weights: bool) -> Path:
    """The model's settings, tokenizer and one copy of its weights. Once fetched, it needs no network."""
    from huggingface_hub import snapshot_download

    pointer = cache_folder() / "hub" / digest(name, weights)[:16]
    if pointer.exists() and (folder := Path(pointer.read_text())).joinpath("config.json").exists():
        return folder
    log.info("Downloading %s", name)
    try:
        patterns = ["*.json", "*.txt", "*.model", *(["model*.safetensors"] if weights else [])]
        folder = Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns=["*/*", "*fp32*"]))
        if weights and not any(folder.glob("*.safetensors")):
            snapshot_download(name, revision=folder.name, allow_patterns=["pytorch_model*.bin"])
    except Exception as error:  # as in `hub_file`
        raise UserError(f"'{name}' is no local path, and Hugging Face did not give it: {_first_line(error)}") from None
    pointer.parent.mkdir(parents=True, exist_ok=True)
    pointer.write_text(str(folder))
    return folder


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
