import hashlib
import io
import json
import random
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from avsrbench.corpora.zenodo import download_corpus
from avsrbench.errors import UserError


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


class Records(BaseHTTPRequestHandler):
    """Answers as Zenodo's record API does."""

    def do_GET(self):
        server, start = self.server, int(self.headers.get("Range", "bytes=0-")[6:-1])
        if self.path.endswith("/content"):
            name = self.path.split("/")[-2]
            server.fetched.append((name, start))
            body = server.files[name][start:]
        else:
            name = None
            sums = {name: hashlib.md5(data + server.damage).hexdigest() for name, data in server.files.items()}
            body = json.dumps({"files": [{"key": name, "checksum": f"md5:{sums[name]}"} for name in sums]}).encode()
        self.send_response(404 if not self.path.startswith("/api/records/") else 206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if name in server.interrupted and not start else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def zenodo(tmp_path, monkeypatch):
    monkeypatch.setenv("AVSRBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Records) as server:
        server.files, server.fetched, server.interrupted, server.damage = {}, [], set(), b""
        server.api = f"http://127.0.0.1:{server.server_port}/api"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_interrupted_download_resumes_and_gives_a_readable_corpus(zenodo, tmp_path, listed):
    video, root = random.Random(0).randbytes(400_000), tmp_path / "grid"
    zenodo.files = {
        "s1.zip": zipped({"s1/bbaf2n.mpg": b"one", "__MACOSX/s1/._bbaf2n.mpg": b""}),
        "s2.zip": zipped({"s2/lgia7s.mpg": video}),
        "audio_25k.zip": b"not needed",
    }
    zenodo.interrupted = {"s2.zip"}
    with pytest.raises(UserError, match="Run again to resume"):
        download_corpus("grid", root, zenodo.api)
    download_corpus("grid", root, zenodo.api)
    download_corpus("grid", root, zenodo.api)
    assert [(name, start > 0) for name, start in zenodo.fetched] == [
        ("s1.zip", False),
        ("s2.zip", False),
        ("s2.zip", True),
    ]
    assert [clip.video.read_bytes() for clip in listed("grid", root).values()] == [b"one", video]
    assert not (root / "__MACOSX").exists()


def test_lombard_grid_takes_its_sound_and_both_views(zenodo, tmp_path, listed):
    for kind, suffix in {"audio": "wav", "front": "mov", "side": "mov", "json": "json"}.items():
        zenodo.files[f"lombardgrid_{kind}.zip"] = zipped({f"lombardgrid/{kind}/s2_l_bbaf2n.{suffix}": b""})
    download_corpus("lombard_grid", tmp_path / "lombard", zenodo.api)
    assert [clip.audio.name for clip in listed("lombard_grid", tmp_path / "lombard").values()] == [
        "s2_l_bbaf2n.wav"
    ] * 2
    assert len(zenodo.fetched) == 3


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"s1/bbaf2n.mpg": b"", "../beside.txt": b""}, "would land outside"),
        ({"link/beside.txt": b""}, "would land outside"),
        ({"s1/bbaf2n.mpg": bytes(1_000_000)}, "would grow more than"),
        (None, "Could not unpack"),
    ],
)
def test_an_unsound_archive_writes_nothing(zenodo, tmp_path, monkeypatch, members, message):
    monkeypatch.setattr("avsrbench.limits.SMALL_ARCHIVE_BYTES", 1000)
    root = tmp_path / "place/grid"
    root.mkdir(parents=True)
    (root / "link").symlink_to(root.parent)
    zenodo.files = {"s1.zip": zipped(members) if members else b"no zip"}
    with pytest.raises(UserError, match=message):
        download_corpus("grid", root, zenodo.api)
    assert [*root.parent.iterdir(), *root.iterdir()] == [root, root / "link"]


def test_other_failures_are_explained(zenodo, tmp_path):
    with pytest.raises(UserError, match="LRS3 has no open download"):
        download_corpus("lrs3", tmp_path, zenodo.api)
    with pytest.raises(UserError, match="lists none of the corpus's archives"):
        download_corpus("grid", tmp_path, zenodo.api)
    with pytest.raises(UserError, match=r"Could not get the list of files.*404"):
        download_corpus("grid", tmp_path, f"{zenodo.api}/v0")
    zenodo.files, zenodo.damage = {"s1.zip": zipped({"s1/bbaf2n.mpg": b""})}, b"!"
    with pytest.raises(UserError, match="md5 checksum"):
        download_corpus("grid", tmp_path, zenodo.api)
