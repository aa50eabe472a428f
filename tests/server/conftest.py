from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from owl_core import Classifier
from owl_core.server import Access, FollowedFile, create_app


@pytest.fixture
def support(support, tmp_path):
    """The demo's classes in a file, as another program has them open."""
    support.save_copy(tmp_path / "served.owl")
    with Classifier.open(tmp_path / "served.owl") as classifier:
        yield classifier


@pytest.fixture
def connect(support):
    """Make a client that calls the service in this process. Nothing listens, whatever the address."""
    with ExitStack() as clients:

        def connect(path=support.path, **access):
            app = create_app(FollowedFile(path), Access(**access))
            return clients.enter_context(TestClient(app, base_url="http://127.0.0.1:8000"))

        yield connect


@pytest.fixture
def client(connect):
    return connect()
