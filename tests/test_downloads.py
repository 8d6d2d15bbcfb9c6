import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from avsrbench.downloads import is_remote, obtain
from avsrbench.errors import UserError


@pytest.fixture
def address(tmp_path, monkeypatch):
    monkeypatch.setenv("AVSRBENCH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "units.txt").write_text("first")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/units.txt"
        server.shutdown()


def test_a_checksum_is_checked_and_a_file_is_fetched_once(address, tmp_path):
    with pytest.raises(UserError, match="but 00 was expected"):
        obtain(f"{address}#sha256=00")
    source = f"{address}#sha256={hashlib.sha256(b'first').hexdigest()}"
    assert obtain(source).read_text() == "first"
    (tmp_path / "units.txt").unlink()
    assert obtain(source).read_text() == "first"


def test_without_a_checksum_the_first_download_sets_it(address, tmp_path):
    obtain(address).unlink()
    (tmp_path / "units.txt").write_text("second")
    with pytest.raises(UserError, match="was expected"):
        obtain(address)


def test_what_is_absent_is_named(address):
    with pytest.raises(UserError, match="404"):
        obtain(f"{address}.gone")
    with pytest.raises(UserError, match=r"checkpoints/vsr\.pth does not exist"):
        obtain("checkpoints/vsr.pth")


def test_a_mistyped_path_in_a_local_folder_is_not_sent_to_hugging_face(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    assert [is_remote(name) for name in ("openai/whisper-tiny", "mine/whisper", "./a/b")] == [True, False, False]
