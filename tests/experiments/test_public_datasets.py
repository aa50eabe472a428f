"""Downloads, from a server on this machine only."""

import hashlib
import json
import os
import socket
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from owl_core.errors import OwlError
from owl_core.experiments.datasets import PUBLIC, Source
from owl_core.tables import read_table

MAKERS_FILES = os.environ.get("OWL_TEST_DOWNLOADS")
CLINC = json.dumps({"train": [["wake me, at six", "alarm"]], "oos_test": [["how deep is the sea", "oos"]]}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path not in self.server.files:
            self.send_error(404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.files[self.path])


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("OWL_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def small(server):
    server.files["/clinc"] = CLINC
    source = Source(f"{server.url}/clinc", len(CLINC), hashlib.sha256(CLINC).hexdigest())
    return replace(PUBLIC["clinc150"], sources=(source,))


def test_a_download_becomes_a_csv_file_in_the_data_folder(small, tmp_path):
    steps = []
    assert not small.is_downloaded
    path = small.download(lambda *step: steps.append(step))
    assert small.is_downloaded
    assert path == tmp_path / "datasets/clinc150.csv"
    assert path.read_text() == 'text,label,split\n"wake me, at six",alarm,train\nhow deep is the sea,oos,test\n'
    assert steps[-1] == (len(CLINC), len(CLINC))


def test_a_set_is_never_fetched_twice(small, server):
    small.download()
    server.files.clear()
    assert small.dataset().labels == ["alarm"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"/clinc": CLINC.replace(b"six", b"ten")}, "wrong checksum"),
        ({"/clinc": CLINC[:20]}, "wrong checksum"),
        ({}, "can't be downloaded: the server answered 404 Not Found"),
    ],
    ids=["changed", "cut short", "missing"],
)
def test_a_failed_download_leaves_no_file(small, server, files, message):
    server.files = files
    with pytest.raises(OwlError, match=message):
        small.download()
    assert not list(small.path.parent.iterdir())


def test_being_offline_is_explained(small, server):
    server.shutdown()
    server.server_close()
    with pytest.raises(OwlError, match=r"refused.*Check the connection"):
        small.download()


def test_a_server_that_hangs_is_given_up(small, monkeypatch):
    monkeypatch.setattr("owl_core.experiments.datasets._PATIENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        source = replace(small.sources[0], url=f"http://127.0.0.1:{silent.getsockname()[1]}/clinc")
        with pytest.raises(OwlError, match="did not answer in time"):
            replace(small, sources=(source,)).download()
    assert not small.is_downloaded


def test_a_folder_that_cannot_be_written_is_not_blamed_on_the_network(small, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OwlError, match=r"can't be stored in .*TMPDIR"):
        small.sources[0].fetch(tmp_path / "file/folder", lambda: None)


def test_progress_runs_forwards_through_several_files(server):
    sources, steps = [], []
    for name in ("train", "test"):
        server.files[f"/{name}"] = data = b"text,category\n" + f"a text to {name} on,alarm\n".encode() * 6000
        sources.append(Source(f"{server.url}/{name}", len(data), hashlib.sha256(data).hexdigest()))
    replace(PUBLIC["banking77"], sources=tuple(sources)).download(lambda done, total: steps.append(done / total))
    assert steps == sorted(steps)
    assert steps[0] < 0.5 < steps[-1] == 1


@pytest.mark.parametrize("name", PUBLIC)
def test_the_makers_files_match_their_checksums_and_counts(server, name):
    if not MAKERS_FILES:
        pytest.skip("Set OWL_TEST_DOWNLOADS to a folder with the makers' files, each named like banking77-train.csv.")
    sources = []
    for source in PUBLIC[name].sources:
        file = f"{name}-{source.url.rpartition('/')[2]}"
        server.files[f"/{file}"] = Path(MAKERS_FILES, file).read_bytes()
        assert len(server.files[f"/{file}"]) == source.size
        sources.append(replace(source, url=f"{server.url}/{file}"))
    public = replace(PUBLIC[name], sources=tuple(sources))
    assert len(read_table(public.download())) == public.rows
    assert len(set(public.dataset().labels)) == public.classes
