"""Downloading an encoder's file, from a hub on this machine only."""

import hashlib
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, file_download

from owl_core import OwlError
from owl_core.encoders.presets import ModelFile, _bar_reporting_to

CONTENTS = bytes(range(256)) * 40
FILE = ModelFile("maker/model", "a" * 40, "model.safetensors", hashlib.sha256(CONTENTS).hexdigest())


class Hub(BaseHTTPRequestHandler):
    """Each download takes the next of `server.stalls`, if there is one, and hangs after that many bytes."""

    def do_HEAD(self):
        if self.server.status is None:
            self.server.closing.wait()
            return
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", FILE.revision)
        self.send_header("ETag", FILE.sha256)
        self.send_header("Content-Length", str(len(CONTENTS)))
        self.end_headers()

    def do_GET(self):
        stall = next(self.server.stalls, None)
        self.do_HEAD()
        self.wfile.write(CONTENTS[:stall])
        if stall is not None:
            self.server.closing.wait()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.delenv("OWL_MODEL_FOLDER", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(file_download, "time", SimpleNamespace(sleep=lambda _: None))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.stalls, server.closing = 200, iter([]), Event()
        url = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DOWNLOAD_TIMEOUT": 0.2,
            "DOWNLOAD_CHUNK_SIZE": 1024,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def assert_fails_with(cause):
    with pytest.raises(OwlError, match=f"{cause}.*OWL_MODEL_FOLDER"):
        FILE.locate()


def test_a_download_that_starts_again_never_runs_backwards_and_is_kept(hub):
    hub.stalls, shares = iter([6000]), []
    assert FILE.locate(progress=lambda done, total: shares.append(done / total)).read_bytes() == CONTENTS
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0.1, 1)
    hub.status = 503
    assert FILE.locate().read_bytes() == CONTENTS


def test_the_bars_for_bytes_received_and_bytes_written_count_as_one():
    steps = []
    bar = _bar_reporting_to(lambda *step: steps.append(step), 100)
    received, written = bar(total=100), bar(total=100)
    for counter, count in [(received, 60), (written, 20), (received, 45), (written, 80)]:
        counter.update(count)
    assert steps == [(60, 100), (60, 100), (100, 100), (100, 100)]


@pytest.mark.parametrize(("status", "words"), [(403, "Forbidden"), (404, "Not Found"), (503, "Service Unavailable")])
def test_a_refusal_is_quoted(hub, status, words):
    hub.status = status
    assert_fails_with(f"the server answered {status} {words}")


def test_a_server_that_never_answers_is_given_up(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.1)
    hub.status = None
    assert_fails_with("did not answer in time")


def test_a_download_that_hangs_is_given_up_and_can_be_tried_again(hub):
    hub.stalls = iter([3000, 0, 0, 0, 0, 0])
    assert_fails_with("did not answer in time")
    assert FILE.locate().read_bytes() == CONTENTS


def test_a_refused_connection_is_named(hub):
    hub.shutdown()
    hub.server_close()
    assert_fails_with("the connection failed .*refused")


def test_having_no_network_is_named(hub, monkeypatch):
    def fail(*_):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    assert_fails_with("there is no network")


def test_offline_mode_is_named(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert_fails_with("offline mode .* Unset HF_HUB_OFFLINE")


def test_an_unusable_cache_is_named(hub, tmp_path):
    (tmp_path / "cache").touch()
    assert_fails_with("the cache .*cache can't be used: .* Set HF_HUB_CACHE")
