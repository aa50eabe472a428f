from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from owl_core.server import Access, create_app


@pytest.fixture
def connect(support):
    """Make a client that calls the service in this process. Nothing listens, whatever the address."""
    with ExitStack() as clients:

        def connect(classifier=support, **access):
            app = create_app(classifier, Access(**access))
            return clients.enter_context(TestClient(app, base_url="http://127.0.0.1:8000"))

        yield connect


@pytest.fixture
def client(connect):
    return connect()
