"""Requests that are refused before any worker is needed."""

import socket

import pytest

from owl_core import Classifier, OwlError
from owl_core.cluster import predict
from owl_core.utils import environment

pytest.importorskip("distributed", reason="The quick tier may run without the `cluster` extra.")

BATCHES = [["Where is my parcel?"]]


@pytest.fixture
def unused_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:{port}", "pigeon://127.0.0.1:{port}", "127.0.0.1:port", " "])
def test_an_address_without_a_scheduler_is_refused(support, unused_port, monkeypatch, address):
    monkeypatch.setattr("owl_core.cluster.session._SECONDS_TO_CONNECT", 0.2)
    with pytest.raises(OwlError, match="Check that `dask scheduler` is running"):
        next(predict(address.format(port=unused_port), support, BATCHES))


def test_an_empty_workspace_or_a_missing_extra_is_refused(unused_port, monkeypatch):
    with Classifier() as empty:
        with pytest.raises(OwlError, match="no classes"):
            next(predict(f"tcp://127.0.0.1:{unused_port}", empty, BATCHES))
        monkeypatch.setattr(environment, "find_spec", lambda module: None)
        with pytest.raises(OwlError, match=r'pip install "\.\[cluster\]"'):
            next(predict(f"tcp://127.0.0.1:{unused_port}", empty, BATCHES))
